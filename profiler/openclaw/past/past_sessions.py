"""Read every past session once: from the gateway's files where they are available, else through its RPC."""

import re
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from pydantic import ValidationError

from ...core.json_access import Json, get_dicts, get_string
from ..config.pricing import PriceBook
from ..config.suggested_settings import SettingSuggester
from ..events import claude_log
from ..events.adapters import choose_adapter
from ..events.messages import CLAUDE_CODE, OWN_RUNTIME, Message, decode_messages
from ..events.past_turns import CallSpending, PastTurn, build_past_turns, detect_origin
from ..events.turn_builder import Transcript
from ..heartbeat_record import Heartbeat
from ..rpc import facts, heartbeat, transcripts
from ..rpc.client import Connection
from ..rpc.turn_request import BENCHMARK_LABEL
from . import file_reader
from .compactions import PastCompaction, find_compactions
from .gateway_reader import GatewayReader
from .stored_session import StoredSession

_DAY_MS = 86_400_000
_NAMED_BY_ID = re.compile(r"(agent:[^:]+:[0-9a-f-]{36})?")


@dataclass(frozen=True)
class Inventory:
    """The gateway's current heartbeat, skills and prices, and the settings that it accepts."""

    suggester: SettingSuggester
    heartbeat: Heartbeat | None
    skill_folders: dict[str, str]
    prices: PriceBook | None = None


@dataclass(frozen=True)
class PastSession:
    turns: list[PastTurn] = field(default_factory=list)
    compactions: list[PastCompaction] = field(default_factory=list)
    # Calls of which the gateway gives only the tokens and the cost.
    earlier_calls: list[CallSpending] = field(default_factory=list)
    damaged: bool = False
    is_benchmark: bool = False
    unrecorded_turns: int = 0  # Turns on Claude Code that have neither an answer nor a log that could be read.


async def fetch_inventory(connection: Connection, agent: str | None) -> Inventory:
    agent, _ = await facts.find_agent(connection, agent)
    skill_status = await connection.call_or_empty("skills.status", {"agentId": agent})
    config, status = await facts.fetch_config(connection), await connection.call_or_empty("status")
    listed = get_dicts(await connection.call_or_empty("sessions.list", {"agentId": agent, "limit": 50}), "sessions")
    skills = facts.list_visible_skills(skill_status)
    return Inventory(
        SettingSuggester(connection.release, tuple(await facts.confirm_settings(connection))),
        await heartbeat.fetch_heartbeat(connection, agent, config, status, listed, time.time() * 1000),
        {
            get_string(s, "name"): PurePosixPath(get_string(s, "filePath").replace("\\", "/")).parent.name
            for s in skills
        },
        facts.build_price_book(connection, config, skill_status),
    )


class PastSessionReader:
    def __init__(
        self, connection: Connection, agent: str | None, since_ms: float, is_test: Callable[[str], bool]
    ) -> None:
        """`is_test` returns whether a text is one of the benchmark's own prompts."""
        self._connection, self._agent, self._since_ms, self._is_test = connection, agent, since_ms, is_test
        # The gateway's totals are by UTC day, so reading starts with the day in which the period does.
        self._read_from_ms = since_ms - since_ms % _DAY_MS
        self._gateway = GatewayReader(connection, self._read_from_ms)
        self._claude_logs = claude_log.ClaudeLogIndex(connection.endpoint.config.env, self._read_from_ms)
        self._agents: list[str] = []
        self._seen: set[int] = set()
        self._read_ids: set[str] = set()
        self._stored_tokens = 0  # As the gateway counts: with a fork's copies, and without what it did not store.
        self.total: int | None = None
        self.from_files = True

    @property
    def incomplete(self) -> bool:
        return self._gateway.incomplete

    async def read_sessions(self) -> AsyncIterator[PastSession]:
        agent_list = get_dicts(await self._connection.call("agents.list"), "agents")
        self._agents = [self._agent] if self._agent else [get_string(row, "id") for row in agent_list]
        runtimes = {get_string(row, "id"): get_string(row, "agentRuntime", "id") for row in agent_list}
        listings = {agent: await self._gateway.list_sessions(agent) for agent in self._agents}
        self.total = sum(map(len, listings.values()))
        for agent, listed in listings.items():
            async for stored in self._read_stored(agent, listed, runtimes.get(agent, OWN_RUNTIME)):
                try:
                    yield await self._build_session(stored)
                except ValidationError:
                    yield PastSession(damaged=True)
        runs = await self._gateway.fetch_cron_runs(self._agents)
        for spend in (spend for session_id, spend in runs.items() if session_id not in self._read_ids):
            self._stored_tokens += spend.usage.total
            yield PastSession(earlier_calls=[spend] if spend.at >= self._since_ms else [])

    async def fetch_unaccounted_tokens(self) -> int | None:
        """Return how far the gateway's token totals exceed what was read, or None if it gave no totals."""
        totals = [await self._gateway.fetch_total_tokens(agent) for agent in self._agents]
        return None if None in totals else max(sum(filter(None, totals)) - self._stored_tokens, 0)

    async def _read_stored(self, agent: str, listed: list[Json], runtime: str) -> AsyncIterator[StoredSession]:
        endpoint, in_sqlite = self._connection.endpoint, self._connection.release.stores_in_sqlite
        folder, by_id = (
            endpoint.config.locations.state / "agents" / agent,
            {get_string(r, "sessionId"): r for r in listed},
        )
        if endpoint.has_own_config and file_reader.has_sessions(folder, set(by_id), in_sqlite=in_sqlite):
            for session in (file_reader.read_sqlite_sessions if in_sqlite else file_reader.read_jsonl_sessions)(
                folder, self._read_from_ms
            ):
                row = by_id.get(session.id, {})
                session.label = session.label or get_string(row, "label")
                session.runtime = get_string(row, "agentRuntime", "id") or runtime
                yield session
            return
        self.from_files &= not listed
        for row in listed:
            yield await self._gateway.fetch_session(row)
        for row in await self._gateway.list_removed_sessions(agent, listed):
            yield await self._gateway.fetch_removed_session(row)

    async def _build_session(self, stored: StoredSession) -> PastSession:
        if stored.damaged:
            return PastSession(damaged=True)
        self._read_ids.add(stored.id)
        messages = decode_messages(stored.rows)
        self._stored_tokens += sum(m.usage.total for m in messages if (m.at or 0) >= self._read_from_ms)
        self._stored_tokens += sum(spend.usage.total for spend in stored.earlier_calls)
        transcript = await self._load_transcript(stored, messages)
        turns = build_past_turns(stored.key, transcript, stored.attempts)
        own_compactions = [] if any(message.runtime for message in messages) else find_compactions(messages)
        # A fork holds a copy of all that came before it.
        calls = (spend for past in turns for spend in past.spends)
        earlier = [spend for spend in stored.earlier_calls if self._is_new(spend.at, spend.usage.total)]
        self._seen.update(hash((spend.at, spend.usage.total)) for spend in calls)
        return PastSession(
            [past for past in turns if self._is_new(past.at, _fingerprint_turn(past))],
            [compaction for compaction in own_compactions if self._is_new(compaction.at, -1)],
            earlier,
            is_benchmark=self._is_benchmark(stored, messages),
            unrecorded_turns=self._count_unrecorded_turns(messages, transcript),
        )

    def _count_unrecorded_turns(self, messages: list[Message], transcript: Transcript) -> int:
        if choose_adapter(messages, transcript.runtime).name != CLAUDE_CODE:
            return 0
        return sum(
            not transcript.log.between(turn.since, turn.until).calls and turn.since >= self._since_ms
            for turn in claude_log.list_unanswered_turns(messages)
        )

    def _is_new(self, at: float, detail: float) -> bool:
        known = len(self._seen)
        self._seen.add(hash((at, detail)))
        return len(self._seen) > known and at >= self._since_ms

    async def _load_transcript(self, stored: StoredSession, messages: list[Message]) -> Transcript:
        transcript = Transcript(stored.rows, self._connection.release, stored.runtime)
        if stored.runtime != CLAUDE_CODE and not any(message.runtime == CLAUDE_CODE for message in messages):
            return transcript
        log = self._claude_logs.find(stored.workspace, messages)
        if log.calls or not stored.key:
            return replace(transcript, log=log)
        return await transcripts.load_transcript(self._connection, stored.key, stored.rows, stored.runtime)

    def _is_benchmark(self, stored: StoredSession, messages: list[Message]) -> bool:
        """Recognise the benchmark by its label, or else as a subagent (never a chat) whose only task is ours."""
        if BENCHMARK_LABEL.search(f"{stored.label} {stored.key}"):
            return True
        prompts = [message.text for message in messages if message.kind == "user"] or [stored.earlier_first_prompt]
        may_be_subagent = detect_origin(stored.key) == "subagent" or _NAMED_BY_ID.fullmatch(stored.key)
        return bool(may_be_subagent) and len(prompts) <= 2 and all(map(self._is_test, prompts))


def _fingerprint_turn(past: PastTurn) -> float:
    """Return a value that tells two turns of one millisecond apart. It ignores failed attempts, which a fork lacks."""
    return -2 - next((call.start_ms for call in past.turn.answered_calls if call.output_tokens), 0)
