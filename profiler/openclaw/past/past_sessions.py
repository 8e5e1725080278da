"""Read what is new in the past sessions: from the gateway's files where they are available, else through its RPC."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from ...core.json_access import Json, get_count, get_dicts, get_string
from ...llm.usage import Prices
from ..benchmark_marks import BENCHMARK_LABEL
from ..config.config_file import Config
from ..events import claude_log
from ..events.adapters import choose_adapter
from ..events.codex_log import CodexLogs, is_being_written
from ..events.messages import CLAUDE_CODE, CODEX, OWN_RUNTIME, Message, decode_messages
from ..events.past_turns import CallSpending, Job, PastTurn, build_past_turns, detect_job, detect_origin
from ..events.turn_builder import Transcript
from ..releases import Release
from ..rpc import transcripts
from ..rpc.client import Connection
from . import file_reader
from .compactions import PastCompaction, find_compactions
from .gateway_reader import GatewayReader
from .stored_session import Bookmark, FindBookmark, StoredSession

DAY_MS = 86_400_000
_NAMED_BY_ID = re.compile(r"(agent:[^:]+:[0-9a-f-]{36})?")
# Where the files are read, the gateway's list only confirms that they are its own, and names each session's runtime.
_MAX_LISTED_WITH_FILES = 200


@dataclass(frozen=True)
class StoredTokens:
    """A transcript's tokens as the gateway counts them: with a fork's copies, and without what it did not store."""

    # They replace what was counted before from this position on, and from this UTC day on.
    first_position: int = 0
    first_day: int = 0
    counts: Counter[tuple[int, int]] = field(default_factory=Counter)  # By the position of their part, and by day.


@dataclass(frozen=True)
class PastSession:
    id: str
    agent: str
    key: str = field(default="", repr=False)
    updated_at: float = 0
    turns: list[PastTurn] = field(default_factory=list)
    compactions: list[PastCompaction] = field(default_factory=list)
    # Calls of which the gateway gives only the tokens and the cost.
    earlier_calls: list[CallSpending] = field(default_factory=list)
    job: Job | None = None
    damaged: bool = False
    is_benchmark: bool = False
    saves_memories: bool = False
    # When the turns on Claude Code began that have neither an answer nor a log that could be read.
    unrecorded_at: list[float] = field(default_factory=list)
    first_read_at: float = 0
    prices: dict[str, Prices] = field(default_factory=dict)  # By model, as the recorded costs show them.
    source: str = ""
    bookmark: Bookmark | None = None
    stored_tokens: StoredTokens = StoredTokens()
    runtime_sessions: frozenset[str] = frozenset()  # These name Claude Code's logs of the session.


def round_down_to_day(at: float) -> float:
    """Return the start of the UTC day, since the gateway's totals are by whole UTC days."""
    return at - at % DAY_MS


class PastSessionBuilder:
    """Turns a stored session into figures. Without a connection, it has only the files to go by."""

    def __init__(
        self,
        config: Config,
        release: Release,
        changed_since_ms: float,
        is_test: Callable[[str], bool],
        connection: Connection | None = None,
    ) -> None:
        """`is_test` returns whether a text is one of the benchmark's own prompts."""
        self._release, self._is_test, self._connection = release, is_test, connection
        self._listed_day = round_down_to_day(changed_since_ms)
        self._claude_logs = claude_log.ClaudeLogIndex(config.env, self._listed_day)

    async def build(self, agent: str, stored: StoredSession, codex_logs: CodexLogs) -> PastSession:
        with suppress(ValidationError):
            if not stored.damaged:
                return await self._build_session(agent, stored, codex_logs)
        return PastSession(stored.id or stored.key, agent, stored.key, stored.updated_at, damaged=True)

    async def _build_session(self, agent: str, stored: StoredSession, codex_logs: CodexLogs) -> PastSession:
        messages = decode_messages(stored.rows)
        transcript = await self._load_transcript(stored, messages)
        if any(message.runtime == CODEX for message in messages) and not transcript.log.calls:
            while is_being_written(log := codex_logs.read(messages)):
                await asyncio.sleep(0.5)
            transcript = replace(transcript, log=log)
        turns = build_past_turns(stored.key, transcript, stored.attempts, stored.tool_runs)
        priced = (m for m in messages if m.model and not m.answered_by and m.prices.keys() >= {"input", "output"})
        prices: dict[str, Prices] = {}
        for message in priced:
            prices.setdefault(message.model or "", {}).update(message.prices)
        return PastSession(
            stored.id or stored.key,
            agent,
            stored.key,
            stored.updated_at,
            turns,
            [] if any(message.runtime for message in messages) else find_compactions(messages),
            stored.earlier_calls,
            job=detect_job(stored.key),
            is_benchmark=self._is_benchmark(stored, messages),
            saves_memories=stored.saves_memories,
            unrecorded_at=_list_unrecorded_turns(messages, transcript),
            first_read_at=min((message.at for message in messages if message.at), default=stored.updated_at),
            prices=prices,
            source=stored.source,
            bookmark=stored.bookmark,
            stored_tokens=self._count_stored_tokens(stored, messages),
            runtime_sessions=frozenset(transcript.log.sessions),
        )

    def _count_stored_tokens(self, stored: StoredSession, messages: list[Message]) -> StoredTokens:
        counts: Counter[tuple[int, int]] = Counter()
        for number, message in enumerate(messages):
            position = stored.first_position if number < stored.settled_rows else stored.bookmark.position
            counts[position, int((message.at or 0) // DAY_MS)] += message.usage.total
        for spend in stored.earlier_calls:
            counts[0, int(spend.at // DAY_MS)] += spend.usage.total
        return StoredTokens(stored.first_position, int(self._listed_day // DAY_MS) if stored.is_fetched else 0, +counts)

    async def _load_transcript(self, stored: StoredSession, messages: list[Message]) -> Transcript:
        transcript = Transcript(stored.rows, self._release, stored.runtime)
        if stored.runtime != CLAUDE_CODE and not any(message.runtime == CLAUDE_CODE for message in messages):
            return transcript
        log = self._claude_logs.find(stored.workspace, messages)
        if log.calls or not (stored.key and self._connection):
            return replace(transcript, log=log)
        return await transcripts.load_transcript(self._connection, stored.key, stored.rows, stored.runtime)

    def _is_benchmark(self, stored: StoredSession, messages: list[Message]) -> bool:
        """Recognise the benchmark by its label, or else as a subagent (never a chat) whose only task is ours."""
        if BENCHMARK_LABEL.search(f"{stored.label} {stored.key}"):
            return True
        prompts = [message.text for message in messages if message.kind == "user"] or [stored.earlier_first_prompt]
        may_be_subagent = detect_origin(stored.key) == "subagent" or _NAMED_BY_ID.fullmatch(stored.key)
        return bool(may_be_subagent) and len(prompts) <= 2 and all(map(self._is_test, prompts))


class PastSessionReader:
    def __init__(
        self,
        connection: Connection,
        since_ms: float,
        changed_since_ms: float,
        find_bookmark: FindBookmark,
        is_test: Callable[[str], bool],
    ) -> None:
        """Read the sessions in use since `since_ms`, of which all before `changed_since_ms` has been read before."""
        self._connection, self._since_ms = connection, since_ms
        self._find_bookmark = find_bookmark
        self._changed_since_ms = changed_since_ms
        self._gateway = GatewayReader(connection, round_down_to_day(changed_since_ms))
        config = connection.endpoint.config
        self._builder = PastSessionBuilder(config, connection.release, changed_since_ms, is_test, connection)
        self.agents: list[str] = []
        self.total: int | None = None
        self.from_files = True
        self.sources: dict[str, set[str]] = {}  # The transcripts that exist, for each agent whose files were read.

    @property
    def incomplete(self) -> bool:
        return self._gateway.incomplete

    async def read_sessions(self) -> AsyncIterator[PastSession]:
        for entry in get_dicts(await self._connection.call("agents.list"), "agents"):
            agent = get_string(entry, "id")
            self.agents.append(agent)
            codex_logs = CodexLogs(self._connection.endpoint.config.locations.state / "agents" / agent)
            async for stored in self._read_stored(agent, get_string(entry, "agentRuntime", "id") or OWN_RUNTIME):
                yield await self._builder.build(agent, stored, codex_logs)

    async def _read_stored(self, agent: str, runtime: str) -> AsyncIterator[StoredSession]:
        endpoint, in_sqlite = self._connection.endpoint, self._connection.release.stores_in_sqlite
        folder, counted = endpoint.config.locations.state / "agents" / agent, self.total or 0
        if endpoint.has_own_config:
            latest = GatewayReader(self._connection, self._changed_since_ms)
            by_id = {get_string(r, "sessionId"): r for r in await latest.list_sessions(agent, _MAX_LISTED_WITH_FILES)}
            if file_reader.has_sessions(folder, set(by_id), in_sqlite=in_sqlite):
                files = file_reader.SessionFiles(folder, in_sqlite=in_sqlite)
                for session in files.read_changed(self._since_ms, self._find_bookmark):
                    session.runtime = get_string(by_id.get(session.id), "agentRuntime", "id") or runtime
                    self.total = counted + files.changed_count
                    yield session
                    await asyncio.sleep(0)  # The gateway drops a client that does not answer its pings.
                self.sources[agent] = files.sources
                return
        listed = await self._gateway.list_sessions(agent)
        self.from_files &= endpoint.has_own_config and not listed
        self.total = counted + len(listed)
        for row in filter(self._has_changed, listed):
            yield _stamp(await self._gateway.fetch_session(row), row)
        for row in filter(self._has_changed, await self._gateway.list_removed_sessions(agent, listed)):
            yield _stamp(await self._gateway.fetch_removed_session(row), row)

    def _has_changed(self, row: Json) -> bool:
        return bool(row.get("hasActiveRun")) or self._find_bookmark(_get_source(row)) != _make_bookmark(row)


def _get_source(row: Json) -> str:
    return get_string(row, "sessionId") or get_string(row, "key")


def _make_bookmark(row: Json) -> Bookmark:
    return Bookmark(f"{row.get('updatedAt')}/{row.get('totalTokens')}/{bool(row.get('hasActiveRun'))}")


def _stamp(session: StoredSession, row: Json) -> StoredSession:
    """Add what the gateway's list says of a session that was fetched through its RPC."""
    session.source, session.updated_at = _get_source(row), get_count(row, "updatedAt")
    session.bookmark, session.is_fetched = _make_bookmark(row), True
    return session


def _list_unrecorded_turns(messages: list[Message], transcript: Transcript) -> list[float]:
    if choose_adapter(messages, transcript.runtime).name != CLAUDE_CODE:
        return []
    unanswered = claude_log.list_unanswered_turns(messages)
    return [turn.since for turn in unanswered if not transcript.log.between(turn.since, turn.until).calls]
