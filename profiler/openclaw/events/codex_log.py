"""Read Codex's own logs, which have what OpenClaw lacks: each call's usage, its retries and its compactions."""

import json
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from ...core.json_access import Json, get_count, get_dict, get_number, get_string
from ...llm.errors import classify
from ...llm.usage import TokenUsage
from .messages import CODEX, Message, parse_iso_timestamp
from .runtime import RuntimeCall, RuntimeLog

_RELEVANT_LINE = re.compile(rb'"(token_usage_record|UserMessage|ContextCompaction|\w+_call_output)"')
_STATUS = re.compile(r"method=POST url=\S+/responses status=(\d{3})")
_PAUSE = re.compile(r"retrying sampling request \(\S+ in (\d+(?:\.\d+)?)(m?)s")
# Codex writes its log of requests in batches, up to this long after the fact.
_WRITE_DELAY_MS = 12_000
# Codex logs a second line for a refused request once it has run out of quick retries.
_SAME_FAILURE_MS = 100


@dataclass(frozen=True)
class _Step:
    at: float
    kind: Literal["ready", "accepted", "failed", "answered", "compacted"]
    usage: TokenUsage | None = None
    status: int | None = None
    began: float = 0


class CodexLogs:
    """The logs that Codex keeps in one agent's folder."""

    def __init__(self, agent_folder: Path) -> None:
        self._home = agent_folder / "agent" / "codex-home"

    @cached_property
    def _rollouts(self) -> dict[str, Path]:
        return {path.stem[-36:]: path for path in self._home.glob("sessions/*/*/*/rollout-*.jsonl")}

    def read(self, messages: list[Message]) -> RuntimeLog:
        """Read the threads that the messages name. A log that is gone or remote gives no calls."""
        log = RuntimeLog(runtime=CODEX)
        for thread in {message.runtime_session for message in messages if message.runtime == CODEX} - {""}:
            with suppress(OSError, KeyError):
                steps = [*_read_rollout(self._rollouts[thread]), *self._read_requests(thread)]
                log.extend(_build_log(sorted(steps, key=lambda step: step.at)))
        return log

    def _read_requests(self, thread: str) -> Iterator[_Step]:
        query = """
            SELECT ts * 1000 + ts_nanos / 1000000, feedback_log_body FROM logs WHERE thread_id = ?
                AND (target = 'codex_http_client::client' OR feedback_log_body LIKE '%retrying sampling request%')"""
        for path in self._home.glob("logs_*.sqlite"):
            with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                for at, text in database.execute(query, (thread,)).fetchall():
                    if found := _STATUS.search(text or ""):
                        yield _Step(at, "failed" if int(found[1]) >= 400 else "accepted", status=int(found[1]))
                    elif pause := _PAUSE.search(text or ""):
                        yield _Step(at, "failed")
                        yield _Step(at + float(pause[1]) * (1 if pause[2] else 1000), "accepted")


def is_being_written(log: RuntimeLog) -> bool:
    """Return whether a call was answered just now after retries whose end the log does not have yet."""
    recent = (call for call in log.calls if 0 <= time.time() * 1000 - (call.end or 0) < _WRITE_DELAY_MS)
    return any(call.start_certainty == "unknown" for call in recent)


def _read_rollout(path: Path) -> Iterator[_Step]:
    with path.open("rb") as file:
        for line in filter(_RELEVANT_LINE.search, file):
            with suppress(ValueError):  # The last line may be half written.
                if step := _decode_step(get_dict(json.loads(line))):
                    yield step


def _decode_step(entry: Json) -> _Step | None:
    at, payload = parse_iso_timestamp(entry, "timestamp"), get_dict(entry, "payload")
    item = get_string(payload, "item", "type") if payload.get("type") == "item_completed" else ""
    if at is None:
        return None
    if entry.get("type") == "token_usage_record":
        names = ("input", "cached_input", "cache_write_input", "output", "reasoning_output")
        prompt, read, written, output, reasoning = (get_count(payload, "usage", f"{name}_tokens") for name in names)
        return _Step(at, "answered", TokenUsage(max(prompt - read - written, 0), read, written, output, reasoning))
    if item == "ContextCompaction":
        return _Step(at, "compacted", began=get_number(payload, "started_at_ms") or at)
    return _Step(at, "ready") if item == "UserMessage" or get_string(payload, "type").endswith("_call_output") else None


def _build_log(steps: list[_Step]) -> RuntimeLog:
    """Build the calls. Each begins with the step before it, and a retry when the provider accepted it."""
    log, start, is_retry = RuntimeLog(runtime=CODEX), None, False
    for step in steps:
        if step.kind == "accepted" and not is_retry:
            continue
        if step.kind == "compacted":
            log.compactions.append((step.began, step.at))
            log.calls[:] = [call for call in log.calls if (call.end or 0) <= step.began]  # They wrote the summary.
        elif start and step.usage:
            certainty: Literal["unknown", "inferred"] = "unknown" if is_retry else "inferred"
            log.calls.append(RuntimeCall(start, step.at, certainty, usage=step.usage, is_fully_visible=False))
        elif start and step.kind == "failed" and (step.status or not is_retry or step.at - start > _SAME_FAILURE_MS):
            log.calls.append(RuntimeCall(start, step.at, "inferred", failure=classify("", step.status)))
        start, is_retry = step.at, step.kind == "failed"
    return log
