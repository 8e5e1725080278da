"""Find the requests that a provider's library sent again. On 2026.7.1-2 only the gateway's log shows them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from ...core.json_access import get_dict, get_string
from ...core.turn import ModelCall, Turn
from ...llm.errors import classify
from ..events.messages import parse_iso_timestamp

Key = TypeVar("Key")
_FETCH = re.compile(r"\[model-fetch\] (start|response|error) provider=\S+ api=\S+ model=\S+(?: status=(\d{3}))?")
# A call is stamped a little before its first request is sent.
_MAX_SEND_DELAY_MS, _CLOCK_SLACK_MS = 1000, 50


@dataclass
class _Request:
    start: float
    failed_at: float | None = None
    status: int | None = None


@dataclass(frozen=True)
class RetriedCall:
    failures: list[_Request]
    resent_at: float

    @property
    def start(self) -> float:
        return self.failures[0].start

    def add_to_its_turn(self, turns: Mapping[Key, tuple[float, Turn]]) -> Key | None:
        """Change the turn whose call began with the first request, unless it has the failures. Each has its start."""
        delays = [
            (self.start - began - call.start_ms, key, number)
            for key, (began, turn) in turns.items()
            for number, call in enumerate(turn.calls)
            if call.failed or self.resent_at <= began + call.first_output_ms + _CLOCK_SLACK_MS
        ]
        near = [found for found in delays if -_CLOCK_SLACK_MS <= found[0] <= _MAX_SEND_DELAY_MS]
        if not near:
            return None
        _, key, number = min(near, key=lambda found: abs(found[0]))
        began, turn = turns[key]
        if turn.calls[number].failed:
            return None
        self._insert(turn, began, number)
        return key

    def _insert(self, turn: Turn, began: float, number: int) -> None:
        """Put the failed requests before the turn's call, which then begins with the request that was answered."""
        call, failed = turn.calls[number], list[ModelCall]()
        for request in self.failures:
            start_ms = max(round(request.start - began), call.start_ms) if failed else call.start_ms
            end_ms = max(round((request.failed_at or 0) - began), start_ms)
            kind = classify("", request.status).kind if request.status else "connection"
            failed.append(
                ModelCall(
                    model=call.model,
                    failed=True,
                    error=kind,
                    http_status=request.status,
                    start_ms=start_ms,
                    end_ms=end_ms,
                )
            )
        call.start_ms = min(max(round(self.resent_at - began), call.start_ms), call.first_output_ms)
        turn.calls = [*turn.calls[:number], *failed, *turn.calls[number:]]
        turn.marks = list(dict.fromkeys([*turn.marks, "retried"]))


def parse_retried_calls(lines: list[str]) -> Iterator[RetriedCall]:
    """The log names no session, but a turn's requests share a span id."""
    by_span: dict[str, list[_Request]] = defaultdict(list)
    for line in lines:
        if found := _FETCH.search(line):
            with suppress(ValueError):
                entry = get_dict(json.loads(line))
                if not ((at := parse_iso_timestamp(entry, "time")) and (span := get_string(entry, "spanId"))):
                    continue
                requests, status = by_span[span], int(found[2]) if found[2] else None
                if found[1] == "start":
                    requests.append(_Request(at))
                elif requests and (status is None or status >= 400):
                    requests[-1].failed_at, requests[-1].status = at, status
    for requests in by_span.values():
        failures: list[_Request] = []
        for request in requests:
            if request.failed_at:
                failures.append(request)
            elif failures:
                yield RetriedCall(failures, request.start)
                failures = []
