"""Hold the provider's count of a prompt against our own, and against its counts of the run's other prompts."""

from dataclasses import dataclass
from itertools import pairwise

from ...core.turn import ModelCall
from ..results.prompt_breakdown import PromptFault

# Tokenizers and chat templates differ from our count by no more than this.
_LEAST_RATIO, _MOST_RATIO = 0.65, 1.75
# Another runtime sends some of what OpenClaw lists in a shorter form, and adds any amount of its own.
_LEAST_RATIO_ELSEWHERE = 0.4
# Two prompts must differ by this much for the difference of their counts to say anything.
_LEAST_STEP_TOKENS = 500


@dataclass(frozen=True)
class SessionCounts:
    """One session's successive calls, and our count of its first prompt."""

    calls: list[ModelCall]
    own: int

    @property
    def reported(self) -> int:
        return self.calls[0].prompt_tokens or 0

    @property
    def ratio(self) -> float:
        return self.reported / max(self.own, 1)


@dataclass(frozen=True)
class CountVerdict:
    fault: PromptFault | None
    # The provider's tokens for one of ours, where its counts can be trusted that far.
    scale: float | None
    witness: SessionCounts | None = None  # The session that shows the fault.


def stays_the_same(sessions: list[list[ModelCall]]) -> int | None:
    """The count at which a prompt stopped growing. Each call of a session adds to the one before."""
    for calls in sessions:
        for earlier, later in pairwise(call.prompt_tokens for call in calls):
            if earlier and earlier == later:
                return earlier
    return None


def counts_cache_twice(session: SessionCounts) -> bool:
    """Some relays report the whole prompt as fresh input, and its cached part once more."""
    call = session.calls[0]
    fresh_is_whole = _LEAST_RATIO < (call.input_tokens or 0) / max(session.own, 1) < _MOST_RATIO
    return (
        fresh_is_whole
        and 0.7 * (call.input_tokens or 0)
        < call.cache_read_tokens + call.cache_write_tokens
        <= (call.input_tokens or 0)
        and session.ratio > _MOST_RATIO
    )


def judge(
    chat: SessionCounts | None, children: list[SessionCounts], ceiling: int | None, *, own_runtime: bool
) -> CountVerdict:
    """`ceiling` is from `stays_the_same`. The last of `children` is an ordinary subagent."""
    sessions = [session for session in (*children, chat) if session and session.reported]
    if not sessions:
        return CountVerdict(None, None)
    largest, least = sessions[-1], _LEAST_RATIO if own_runtime else _LEAST_RATIO_ELSEWHERE
    steps = [(a, b) for a, b in pairwise(sessions) if b.own - a.own >= _LEAST_STEP_TOKENS]
    ceiling = ceiling or next((a.reported for a, b in steps if a.reported == b.reported), None)
    whole = [s for s in sessions if s.reported != ceiling and least <= s.ratio <= _MOST_RATIO]
    scale = whole[-1].ratio if whole and own_runtime else None
    if ceiling and ceiling < largest.own * (scale or 1):
        return CountVerdict("cut", scale, largest)
    if ceiling or largest.ratio < least:
        return CountVerdict("too_low" if largest.ratio < 1 else "too_high", scale, largest)
    if not own_runtime:
        return CountVerdict(None, None)
    if doubled := next(filter(counts_cache_twice, reversed(sessions)), None):
        return CountVerdict("cache_twice", scale, doubled)
    if whole:  # A chat's prompt may be larger than we can see, since hooks add to it.
        return CountVerdict(None, scale)
    if steps and (steps[-1][1].reported - steps[-1][0].reported) / (steps[-1][1].own - steps[-1][0].own) > _MOST_RATIO:
        return CountVerdict("too_high", None, largest)
    return CountVerdict("unexplained", None, largest)
