"""Find what really changed between two runs, whether or not the score did."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Literal

from ...core import statistics
from ...core.turn import Turn
from ..results.schema import CHAT, TESTS, Result

CauseName = Literal["failures", "prep", "model_wait", "decode", "tools", "context"]

_UNCONFIRMED_BAND = 0.5
_MIN_CHANGE_MS = 100
# These measures come from few turns, so they vary more by chance.
_MIN_CHANGE_MS_BY_MEASURE = {"chat_prep_ms": 500, "tool_total_ms": 500}


@dataclass(frozen=True)
class MeasureChange:
    name: CauseName
    measure: str  # A metric's key, or `tool_total_ms`: all tools of a round.
    before: float
    after: float
    is_significant: bool
    seconds: float  # How much longer a round became.

    @property
    def verdict(self) -> statistics.Verdict:
        return "better" if (self.after > self.before) == (self.name in ("failures", "decode")) else "worse"

    @property
    def is_steady(self) -> bool:
        """Say whether the measure stayed the same, which is stricter than having no significant change."""
        return abs(self.after - self.before) <= statistics.BAND * self.before or _is_negligible(
            self.measure, self.before, self.after
        )


def _is_negligible(measure: str, old: float, new: float) -> bool:
    return measure.endswith("_ms") and abs(new - old) <= _MIN_CHANGE_MS_BY_MEASURE.get(measure, _MIN_CHANGE_MS)


def _sum_by_round(result: Result, amount: Callable[[Turn], float]) -> list[float]:
    totals: dict[int, float] = {}
    for sample in result.samples:
        if sample.test in TESTS and sample.timed_turn:
            totals[sample.round] = totals.get(sample.round, 0) + amount(sample.timed_turn)
    return list(totals.values())[: len(result.rounds)]


def _get_overall_and_rounds(result: Result, measure: str) -> tuple[float | None, list[float]]:
    if measure != "tool_total_ms":
        return result.get_value(measure), result.get_round_values(measure)
    rounds = _sum_by_round(result, lambda turn: turn.sum_by_phase()["tool"])
    return median(rounds) if rounds else None, rounds


def _did_same_work(before: Result, after: Result) -> bool:
    return [(t.status, t.tool_calls) for t in before.tests] == [(t.status, t.tool_calls) for t in after.tests]


def compute_changes(
    before: Result, after: Result, test: statistics.RatioTest = statistics.estimate_ratio
) -> list[MeasureChange]:
    def median_per_round(amount: Callable[[Turn], float], default: float) -> float:
        return median(_sum_by_round(after, amount) or _sum_by_round(before, amount) or [default])

    calls = median_per_round(lambda turn: len(turn.answered_calls), 14)
    output = median_per_round(lambda turn: turn.output_tokens, 350)
    # Each measure, and the seconds that a round spends at a given value of it.
    measures: list[tuple[CauseName, str, Callable[[float], float]]] = [
        ("failures", "recovery_rate", lambda _: 0),
        ("prep", "prep_ms", lambda ms: len(TESTS) * ms / 1000),
        ("model_wait", "model_wait_ms", lambda ms: calls * ms / 1000),
        ("decode", "decode_tok_s", lambda speed: output / speed if speed else 0),
        ("tools", "tool_exec_ms", lambda ms: 2 * ms / 1000),
        ("context", "initial_ctx_tokens", lambda _: 0),
    ]
    if before.select_turns(CHAT) and after.select_turns(
        CHAT
    ):  # The skill measures only one chat turn, which is too few.
        measures.append(("prep", "chat_prep_ms", lambda ms: ms / 1000))
    # One round's tool time holds the first use of each tool, which is slow on a gateway that has just started.
    if min(len(before.rounds), len(after.rounds)) >= statistics.MIN_ROUNDS and _did_same_work(before, after):
        measures.append(("tools", "tool_total_ms", lambda ms: ms / 1000))
    changes = []
    for name, measure, seconds in measures:
        old, old_rounds = _get_overall_and_rounds(before, measure)
        new, new_rounds = _get_overall_and_rounds(after, measure)
        if old is not None and new is not None:
            is_significant = _is_significant(measure, old, new, test(old_rounds, new_rounds))
            changes.append(MeasureChange(name, measure, old, new, is_significant, seconds(new) - seconds(old)))
    return changes


def _is_significant(measure: str, old: float, new: float, change: statistics.RatioEstimate | None) -> bool:
    if _is_negligible(measure, old, new):
        return False
    if measure == "recovery_rate" and new < old * (1 - statistics.BAND):  # It is a count, so it needs no test.
        return True
    if measure == "initial_ctx_tokens":  # So is this.
        return abs(new - old) > statistics.BAND * old
    if change:
        return change.significant
    # A speed that halves has doubled the time of each token.
    base = min(old, new) if measure == "decode_tok_s" else old
    return abs(new - old) > _UNCONFIRMED_BAND * base


def find_cause(changes: list[MeasureChange]) -> MeasureChange | None:
    significant = [movement for movement in changes if movement.is_significant]
    by_name = {movement.name: movement for movement in significant}
    if "failures" in by_name:
        return by_name["failures"]
    largest = max((m for m in significant if m.name != "context"), key=lambda m: abs(m.seconds), default=None)
    if largest is None or largest.name == "model_wait":  # A larger prompt takes the model longer to read.
        return by_name.get("context", largest)
    # If the search alone explains the change in tool time, name the search as the cause.
    search = next((m for m in significant if m.measure == "tool_exec_ms"), None)
    return search if largest.name == "tools" and search and abs(search.seconds) > abs(largest.seconds) / 2 else largest
