"""Work out where a run's time went."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median, median_low

from ...core.statistics import median_of_known
from ...core.turn import PHASES, ModelCall, Phase, Stage, Turn
from ...openclaw.events.messages import OWN_RUNTIME
from ..results.schema import BARE, CHAT, CONTROL, FOLLOW_UP, GENERATION, TESTS, WARM_UP, Result

# Providers do not cache a shorter prompt.
_CACHEABLE_TOKENS = 2048


@dataclass(frozen=True)
class CacheUse:
    """How many of the prompt tokens that repeated the previous call's came from the provider's cache."""

    calls: int
    repeated_tokens: int
    read_tokens: int

    @property
    def share(self) -> float | None:
        return self.read_tokens / self.repeated_tokens if self.repeated_tokens else None

    def __add__(self, other: "CacheUse") -> "CacheUse":
        return CacheUse(
            self.calls + other.calls, self.repeated_tokens + other.repeated_tokens, self.read_tokens + other.read_tokens
        )


def compute_cache_use(pairs: Iterable[tuple[ModelCall, ModelCall]]) -> CacheUse:
    total = CacheUse(0, 0, 0)
    for earlier, later in pairs:
        repeated = min(earlier.prompt_tokens or 0, later.prompt_tokens or 0)
        if repeated >= _CACHEABLE_TOKENS and (earlier.model, earlier.answered_by) == (later.model, later.answered_by):
            total += CacheUse(1, repeated, min(later.cache_read_tokens, repeated))
    return total


def pair_successive_calls(turn: Turn) -> list[tuple[ModelCall, ModelCall]]:
    return list(pairwise(turn.answered_calls))


class Timing:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.turns = [
            sample.timed_turn
            for sample in result.samples
            if sample.test in TESTS
            and sample.round <= len(result.rounds)
            and sample.timed_turn
            and sample.timed_turn.answered_calls
        ]
        self.calls = [call for turn in self.turns for call in turn.answered_calls]

    @cached_property
    def _ms_by_round(self) -> dict[int, float]:
        """Return the duration of each round in which every test that ran gave timings."""
        ran = [sample for sample in self.result.samples if sample.test in TESTS and sample.status != "skipped"]
        rounds = {n: [s.timed_turn for s in ran if s.round == n] for n in range(1, len(self.result.rounds) + 1)}
        return {n: sum(t.runtime_ms for t in turns if t) for n, turns in rounds.items() if turns and all(turns)}

    @property
    def round_times_ms(self) -> list[float]:
        return list(self._ms_by_round.values())

    def pick_median_turn(self, test: str) -> Turn | None:
        """A failed turn is picked only if none gave timings."""
        samples = [sample for sample in self.result.samples if sample.test == test]
        turns = [s.timed_turn for s in samples if s.timed_turn] or [s.turn for s in samples if s.turn]
        return sorted(turns, key=lambda turn: turn.runtime_ms)[(len(turns) - 1) // 2] if turns else None

    @cached_property
    def shown_turns(self) -> dict[str, Turn]:
        """Return the turn that a report shows of each test. They are all of the median round, if any round is whole."""
        times = self._ms_by_round
        number = next((n for n in times if times[n] == median_low(times.values())), None)
        of_round = {sample.test: sample.timed_turn for sample in self.result.samples if sample.round == number}
        return {t: turn for t in (*TESTS, CONTROL) if (turn := of_round.get(t) or self.pick_median_turn(t))}

    @property
    def shown_ms_by_phase(self) -> dict[Phase, float]:
        """Split the time of the six tests in `shown_turns`."""
        splits = [turn.sum_by_phase() for test, turn in self.shown_turns.items() if test != CONTROL]
        return {phase: sum(split[phase] for split in splits) for phase in PHASES}

    def mean_per_round(self, amount: Callable[[Turn], float]) -> float:
        """Total `amount` over each scored round's turns, and return the mean."""
        return sum(map(amount, self.turns)) / max(len(self.result.rounds), 1)

    @cached_property
    def ms_by_phase(self) -> dict[Phase, float]:
        """Return the milliseconds that a mean round spends in each phase. They add up to its runtime."""
        splits = [turn.sum_by_phase() for turn in self.turns]
        return {phase: sum(split[phase] for split in splits) / max(len(self.result.rounds), 1) for phase in PHASES}

    def compute_probe_median(self, test: str, measure: Callable[[Turn], float | None]) -> float | None:
        return median_of_known(map(measure, self.result.select_turns(test)))

    @property
    def bare_ms(self) -> float | None:
        """Each of several upper bounds holds, so the lowest is the best."""
        calls = [turn.answered_calls[0] for turn in self.result.select_turns(BARE)]
        times = [call.end_ms - call.start_ms for call in calls]
        return min(times) if self.is_bare_upper_bound else median_of_known(times)

    @property
    def can_time_bare(self) -> bool:
        return self.result.model.runtime in (None, OWN_RUNTIME)

    @property
    def is_bare_upper_bound(self) -> bool:
        return any({"unsplit", "request_inferred"} & set(turn.marks) for turn in self.result.select_turns(BARE))

    @property
    def chat_ms(self) -> float | None:
        return self.compute_probe_median(CHAT, lambda turn: turn.runtime_ms)

    @property
    def cold_wait_ms(self) -> float | None:
        """Return how much longer the model took on the run's first turn than on the same request later."""
        first = next((sample.turn for sample in self.result.samples if sample.test == WARM_UP), None)
        warm = self.compute_probe_median(CHAT, lambda turn: turn.sum_by_phase()["wait"])
        same_model = first and {call.model for call in first.answered_calls} == {
            t.answered_calls[0].model for t in self.result.select_turns(CHAT)
        }
        return (
            first.sum_by_phase()["wait"] - warm
            if first and same_model and warm is not None and self.has_request_times
            else None
        )

    def find_slowest_stage(self, *tests: str) -> Stage | None:
        """Return the stage that was slowest in the most turns, if the log names one for at least half of them."""
        turns = self.result.select_turns(*tests)
        stages = [turn.slowest_stage for turn in turns if turn.slowest_stage]
        if not stages or len(stages) < len(turns) / 2:
            return None
        name = Counter(stage.name for stage in stages).most_common(1)[0][0]
        return Stage(name=name, ms=median(stage.ms for stage in stages if stage.name == name))

    @cached_property
    def cache_within_turns(self) -> CacheUse:
        return compute_cache_use(pair for turn in self.turns for pair in pair_successive_calls(turn))

    @cached_property
    def cache_across_turns(self) -> CacheUse:
        pairs = zip(self.result.select_turns(CHAT)[-1:], self.result.select_turns(FOLLOW_UP), strict=False)
        return compute_cache_use((first.answered_calls[-1], second.answered_calls[0]) for first, second in pairs)

    @property
    def is_cache_reported(self) -> bool:
        turns = (sample.turn for sample in self.result.samples if sample.turn)
        return any(call.cache_read_tokens or call.cache_write_tokens for turn in turns for call in turn.calls)

    @property
    def has_request_times(self) -> bool:
        """Say whether the wait for the model can be told apart from the time before the request was sent."""
        return not any("request_unknown" in turn.marks for turn in self.turns)

    @property
    def is_streamed(self) -> bool:
        """Say whether Test 1's reply was seen to stream."""
        generation_calls = (turn.answered_calls[-1] for turn in self.result.select_turns(GENERATION))
        return self.result.decode_tok_s is not None or any(call.shown and call.shown.tok_s for call in generation_calls)

    def compute_median_wait_ms(self, calls: Iterable[ModelCall]) -> float | None:
        """Return the median wait for the first token, without any time spent on hidden reasoning."""
        return median_of_known(call.wait_ms - call.hidden_ms for call in calls if call.wait_ms is not None)
