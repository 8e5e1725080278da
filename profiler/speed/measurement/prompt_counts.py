"""Check the provider's count of a prompt against our own, and against its counts of the run's other prompts."""

from dataclasses import dataclass
from itertools import pairwise

from ...core.turn import ModelCall
from ..results.prompt_breakdown import PromptFault

# Tokenizers and chat templates differ from our count by no more than this.
_MIN_RATIO, _MAX_RATIO = 0.65, 1.75
# Another runtime sends some of what OpenClaw lists in a shorter form, and adds any amount of its own.
_MIN_RATIO_OTHER_RUNTIME = 0.4
# Two prompts must differ by this much for the difference of their counts to say anything.
_MIN_STEP_TOKENS = 500


@dataclass(frozen=True)
class SessionCounts:
    """One session's successive calls, and our count of its first prompt."""

    calls: list[ModelCall]
    own_count: int

    @property
    def reported_count(self) -> int:
        return self.calls[0].prompt_tokens or 0

    @property
    def ratio(self) -> float:
        return self.reported_count / max(self.own_count, 1)


@dataclass(frozen=True)
class CountVerdict:
    fault: PromptFault | None
    # The provider's tokens per token of ours, if its counts are reliable enough to tell.
    scale: float | None
    faulty_session: SessionCounts | None = None  # The session that shows the fault.


def find_ceiling(sessions: list[list[ModelCall]]) -> int | None:
    """Return the count at which a session's prompt stopped growing, although each call adds to the one before."""
    for calls in sessions:
        for earlier, later in pairwise(call.prompt_tokens for call in calls):
            if earlier and earlier == later:
                return earlier
    return None


def is_cache_counted_twice(session: SessionCounts) -> bool:
    """Say whether a relay reports the whole prompt as fresh input, and its cached part once more."""
    call = session.calls[0]
    fresh_is_whole = _MIN_RATIO < (call.input_tokens or 0) / max(session.own_count, 1) < _MAX_RATIO
    return (
        fresh_is_whole
        and 0.7 * (call.input_tokens or 0)
        < call.cache_read_tokens + call.cache_write_tokens
        <= (call.input_tokens or 0)
        and session.ratio > _MAX_RATIO
    )


def judge_counts(
    chat: SessionCounts | None, subagents: list[SessionCounts], ceiling: int | None, *, own_runtime: bool
) -> CountVerdict:
    """Decide whether the provider's prompt counts can be trusted.

    `ceiling` comes from `find_ceiling`. The last of `subagents` is an ordinary subagent.
    """
    sessions = [session for session in (*subagents, chat) if session and session.reported_count]
    if not sessions:
        return CountVerdict(None, None)
    largest, min_ratio = sessions[-1], _MIN_RATIO if own_runtime else _MIN_RATIO_OTHER_RUNTIME
    steps = [(a, b) for a, b in pairwise(sessions) if b.own_count - a.own_count >= _MIN_STEP_TOKENS]
    ceiling = ceiling or next((a.reported_count for a, b in steps if a.reported_count == b.reported_count), None)
    plausible = [s for s in sessions if s.reported_count != ceiling and min_ratio <= s.ratio <= _MAX_RATIO]
    scale = plausible[-1].ratio if plausible and own_runtime else None
    if ceiling and ceiling < largest.own_count * (scale or 1):
        return CountVerdict("cut", scale, largest)
    if ceiling or largest.ratio < min_ratio:
        return CountVerdict("too_low" if largest.ratio < 1 else "too_high", scale, largest)
    if not own_runtime:
        return CountVerdict(None, None)
    if doubled := next(filter(is_cache_counted_twice, reversed(sessions)), None):
        return CountVerdict("cache_twice", scale, doubled)
    if plausible:  # A chat's prompt may be larger than we can see, since hooks add to it.
        return CountVerdict(None, scale)
    if (
        steps
        and (steps[-1][1].reported_count - steps[-1][0].reported_count)
        / (steps[-1][1].own_count - steps[-1][0].own_count)
        > _MAX_RATIO
    ):
        return CountVerdict("too_high", None, largest)
    return CountVerdict("unexplained", None, largest)
