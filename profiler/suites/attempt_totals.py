"""Compute an attempt's status, time and tokens from its turns."""

from collections import Counter
from collections.abc import Callable, Iterable

from ..core import paths
from ..core.errors import BadInput, ClawprofError, WriteFailed
from ..core.json_access import Json, get_string
from ..core.turn import UNTIMED, Turn
from ..openclaw.events.messages import Message, decode_messages
from ..openclaw.events.turn_builder import Observation
from .run_format import Attempt, AttemptUsage, Status

# These are the provider's doing. A model that overflows its context, or ends without a reply, has had its try.
_PROVIDER_FAULTS = {"auth", "billing", "rate_limit", "server", "unknown", "connection", "stalled"}


def _shorten(detail: str | None) -> str | None:
    return paths.abbreviate_home_in_text(detail)[:300] if detail else None


def disqualify(attempt: Attempt, status: Status, reason: str, detail: str | None = None) -> None:
    attempt.status, attempt.reason, attempt.detail, attempt.gradable = status, reason, _shorten(detail), False


def skip(attempt: Attempt, problem: BadInput, explain: Callable[[ClawprofError], str]) -> None:
    """Skip a task for a fault of its own. A run's folder that cannot be written is no such fault."""
    if isinstance(problem, WriteFailed):
        raise problem
    disqualify(attempt, "skipped", problem.key, explain(problem))


def conclude(attempt: Attempt, last: Observation) -> None:
    turn = last.turn
    said = next((text for m in reversed(last.messages) if (text := get_string(m, "errorMessage"))), last.failure)
    if turn.outcome == "error" and (turn.error in _PROVIDER_FAULTS or not turn.calls):
        disqualify(attempt, "error", f"model_{turn.error}", said or None)
    elif turn.outcome == "error":
        attempt.status, attempt.reason, attempt.detail = "error", f"model_{turn.error}", _shorten(said)
    elif turn.outcome == "timeout" and not turn.answered_calls and len(turn.calls) > 1:  # It spent the time on retries.
        disqualify(attempt, "error", "model_retries", said or None)
    else:
        attempt.status = turn.outcome


def total(usages: Iterable[AttemptUsage]) -> AttemptUsage:
    """A sum that lacks one of its terms is unknown."""
    used = [usage for usage in usages if usage.requests]

    def add(name: str) -> float | None:
        values = [getattr(usage, name) for usage in used]
        return None if None in values or not values else sum(values)

    sums = {name: add(name) for name in ("input_tokens", "output_tokens", "cost_usd")}
    sums |= {name: add(name) or 0 for name in ("requests", "cache_read_tokens", "cache_write_tokens")}
    return AttemptUsage.model_validate(sums | {"cost_usd": sums["cost_usd"] and round(sums["cost_usd"], 8)})


def _get_usage(message: Message) -> AttemptUsage:
    """OpenClaw stores zeros where the provider sent no counts."""
    if not (usage := message.usage).total:
        return AttemptUsage(requests=1)
    return AttemptUsage(
        requests=1,
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cost_usd=usage.usd,
    )


def add_up(attempt: Attempt, turns: list[Turn], messages: list[Json]) -> None:
    time_ms: Counter[str] = Counter()
    for turn in turns:
        time_ms.update({phase: round(ms) for phase, ms in turn.sum_by_phase().items() if ms})
    attempt.time_ms = None if any(UNTIMED in turn.marks for turn in turns) else dict(time_ms)
    attempt.usage = total(
        _get_usage(m) for m in decode_messages(messages) if m.kind == "model" and (m.usage.total or not m.failed)
    )
    attempt.tool_calls = sum(len(turn.real_tools) for turn in turns)
    attempt.retries = sum(call.failed for turn in turns for call in turn.calls[:-1])
