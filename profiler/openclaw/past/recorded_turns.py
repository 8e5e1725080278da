"""Read past turns with their text from the gateway's files, and rebuild the conversation that each one had."""

import hashlib
import math
import re
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from ...core.errors import Unavailable
from ...core.json_access import get_count, get_string
from ...llm.usage import Prices
from ..benchmark_marks import OUR_COMMAND, is_our_turn
from ..config.config_file import Config
from ..events import claude_log
from ..events.codex_log import CodexLogs
from ..events.messages import CLAUDE_CODE, Message, decode_messages
from ..events.past_turns import YIELD_TOOL, PastTurn, detect_origin, get_requested_tool, group_by_turn, stamp_message
from ..releases import Release
from . import file_reader
from .past_sessions import PastSession, PastSessionBuilder
from .recording import RecordedCall, RecordedMessage, Recording, is_silence
from .stored_session import StoredSession

Obstacle = Literal["image", "unrecorded"]
# The transcript has this in place of a heartbeat's prompt.
_PLACEHOLDER = re.compile(r"(\[[^\]\n]*\] )?\[OpenClaw [a-z ]+\]\s*")
# Of a result that Codex saw, the transcript keeps only the first 10,000 characters.
_CUT_RESULT = re.compile(r"\.\.\.\(OpenClaw truncated Codex native tool output[^\n]*\s*\Z")
_SUMMARY = "The conversation before this point was compacted into this summary:\n\n{}"
_NO_IMAGE = "\n[An image was here.]"
_NO_TEXT = "(no output)"


@dataclass
class _Session:
    folder: Path
    stored: StoredSession
    past: PastSession
    config: Config
    release: Release

    @cached_property
    def _logged(self) -> list[Message]:
        return claude_log.read_conversation(self.past.runtime_sessions, self.config.env)

    @cached_property
    def turns(self) -> list[list[Message]]:
        """Each has its opening first. Where Claude Code ran it, the tool calls of its log come next."""
        groups = group_by_turn([message for message in decode_messages(self.stored.rows) if message.at])
        for group, until in zip(groups, [*(_get_start(group) for group in groups[1:]), math.inf], strict=False):
            group[1:1] = [m for m in self._logged if m.kind != "user" and _get_start(group) <= (m.at or 0) < until]
        return groups

    @cached_property
    def prompts(self) -> list[tuple[float, str]]:
        if self.release.stores_prompt_as_context:
            rows = (row for row in self.stored.rows if row.get("customType") == "openclaw.runtime-context")
            return [(get_count(row, "timestamp"), get_string(row, "content")) for row in rows]
        in_sqlite = self.release.stores_in_sqlite
        submitted = file_reader.read_submitted_prompts(self.folder, self.stored.id, in_sqlite=in_sqlite)
        return submitted + [(message.at or 0, message.text) for message in self._logged if message.kind == "user"]


def _get_start(turn: list[Message]) -> float:
    return turn[0].written_at or turn[0].at or 0


def _convert(messages: list[Message]) -> Iterator[RecordedMessage]:
    """Join each call with its result. Failed replies and calls without a result are left out, as OpenClaw does."""
    results = {m.result.call_id: m for m in messages if m.kind == "tool_result" and m.result}
    for message in messages:
        text = message.text + _NO_IMAGE * message.has_image
        if message.kind == "user" and text.strip():
            yield RecordedMessage(role="user", text=stamp_message(text, message.at or 0))
        elif message.kind == "model" and not message.failed:
            calls = [
                RecordedCall(
                    name=request.name,
                    arguments=request.arguments,
                    result=answer.text + _NO_IMAGE * answer.has_image or _NO_TEXT,
                    failed=bool(answer.result and not answer.result.ok),
                )
                for request in message.requests
                if (answer := results.get(request.id))
            ]
            if calls or text.strip():
                yield RecordedMessage(role="assistant", text=text, calls=calls)


def _find_answer(turn: list[Message]) -> str:
    last = next((m for m in reversed(turn) if m.kind == "model" and not m.failed and (m.text or m.requests)), None)
    return last.text if last and not last.requests else ""


def _rebuild_history(turns: list[list[Message]]) -> list[RecordedMessage]:
    """Apply resets and compactions, and drop the heartbeats that had nothing to say, as OpenClaw does."""
    kept, summary = list[Message](), ""
    for turn in turns:
        is_idle = detect_origin("", turn[0].text) == "heartbeat" and is_silence(_find_answer(turn))
        for message in turn:
            if message.kind in ("reset", "compaction"):
                first = next((n for n, m in enumerate(kept) if m.id and m.id == message.first_kept_id), len(kept))
                kept, summary = kept[first:], message.text if message.kind == "compaction" else ""
            elif not is_idle:
                kept.append(message)
    opening = [RecordedMessage(role="user", text=_SUMMARY.format(summary))] if summary else []
    return [*opening, *_convert(kept)]


@dataclass(frozen=True)
class RecordedTurn:
    past: PastTurn
    _session: _Session = field(repr=False)
    _place: int

    @property
    def _messages(self) -> list[Message]:
        return self._session.turns[self._place]

    @property
    def agent(self) -> str:
        return self._session.past.agent

    @property
    def prices(self) -> dict[str, Prices]:
        return self._session.past.prices

    @property
    def id(self) -> str:
        """A fork's copy of a turn has the same id."""
        content = f"{self.agent} {self.past.at} {self._messages[0].text}"
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:12]

    @property
    def is_benchmark(self) -> bool:
        """Whether it is one of our tests, or a turn in which the agent ran clawprof."""
        arguments = (request.arguments_json for message in self._messages for request in message.requests)
        return self._session.past.is_benchmark or is_our_turn(self._messages[0].text, arguments, OUR_COMMAND)

    @property
    def is_silent(self) -> bool:
        return is_silence(_find_answer(self._messages))

    def _find_request(self) -> str:
        opening = self._messages[0]
        if not _PLACEHOLDER.fullmatch(opening.text):
            return opening.text
        since, until = self.past.at, self.past.at + self.past.turn.end_ms
        sent = (text for at, text in self._session.prompts if since <= at <= until)
        return next((text for text in sent if not _PLACEHOLDER.fullmatch(text)), "")

    def find_obstacle(self) -> Obstacle | None:
        """Return why the turn cannot be replayed."""
        past, requests = self.past, [request for message in self._messages for request in message.requests]
        if any(message.has_image for message in self._messages):
            return "image"
        if any(message.kind == "tool_result" and _CUT_RESULT.search(message.text) for message in self._messages):
            return "unrecorded"
        has_end = _find_answer(self._messages) or YIELD_TOOL in map(get_requested_tool, requests[-1:])
        is_whole = past.has_opening and past.continuation not in ("steering", "restart") and has_end
        # Without Claude Code's log, nothing shows that a turn called tools.
        has_calls = past.turn.runtime != CLAUDE_CODE or self._session.past.runtime_sessions
        return None if is_whole and has_calls and self._find_request().strip() else "unrecorded"

    def rebuild(self) -> Recording:
        own = self._messages[1:]
        first_reply = next((n for n, message in enumerate(own) if message.kind == "model"), 0)
        # A compaction that came before the first reply shaped what the model saw.
        earlier = [*self._session.turns[: self._place], *([m] for m in own[:first_reply] if m.kind == "compaction")]
        return Recording(
            workspace=self._session.stored.workspace,
            history=_rebuild_history(earlier),
            request=stamp_message(self._find_request(), self.past.at),
            steps=[message for message in _convert(own) if message.calls],
            answer=_find_answer(own) or None,
        )


async def read_turns(
    config: Config, release: Release, since_ms: float, is_test: Callable[[str], bool]
) -> AsyncIterator[RecordedTurn]:
    """Yield each turn of the sessions that were in use since `since_ms`."""
    builder = PastSessionBuilder(config, release, since_ms, is_test)
    for folder in filter(file_reader.has_transcripts, sorted(config.locations.state.glob("agents/*"))):
        if not file_reader.has_sessions(folder, set(), in_sqlite=release.stores_in_sqlite, is_live=False):
            raise Unavailable("sessions_unreadable", path=folder, version=release.version)
        files = file_reader.SessionFiles(folder, in_sqlite=release.stores_in_sqlite, is_live=False)
        codex_logs = CodexLogs(folder)
        for stored in files.read_changed(since_ms, lambda _: None):
            session = _Session(folder, stored, await builder.build(folder.name, stored, codex_logs), config, release)
            places = {turn[0].at: place for place, turn in enumerate(session.turns)} if session.past.turns else {}
            for past in session.past.turns:
                yield RecordedTurn(past, session, places[past.at])
