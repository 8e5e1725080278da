"""What really moved between two runs, whether or not the score did."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Literal

from ...core import statistics
from ...core.turn import Turn
from ..results.schema import CHAT, TESTS, Result

Name = Literal["failures", "prep", "model_wait", "decode", "tools", "context"]

_UNCONFIRMED_BAND = 0.5
_LEAST_MS = 100
# These rest on few turns, and wander further by chance.
_LEAST_MS_OF = {"chat_prep_ms": 500, "tool_total_ms": 500}


@dataclass(frozen=True)
class Movement:
    name: Name
    measure: str  # A metric's key, or `tool_total_ms`: all tools of a round.
    before: float
    after: float
    counts: bool
    seconds: float  # By how much a round grew.

    @property
    def steady(self) -> bool:
        """Not to count is not to have stayed the same."""
        return abs(self.after - self.before) <= statistics.BAND * self.before or _slight(
            self.measure, self.before, self.after
        )


def _slight(measure: str, was: float, now: float) -> bool:
    return measure.endswith("_ms") and abs(now - was) <= _LEAST_MS_OF.get(measure, _LEAST_MS)


def _a_round(result: Result, amount: Callable[[Turn], float]) -> list[float]:
    totals: dict[int, float] = {}
    for sample in result.samples:
        if sample.test in TESTS and sample.timed:
            totals[sample.round] = totals.get(sample.round, 0) + amount(sample.timed)
    return list(totals.values())[: len(result.rounds)]


def _values(result: Result, measure: str) -> tuple[float | None, list[float]]:
    if measure != "tool_total_ms":
        return result.value(measure), result.by_round(measure)
    rounds = _a_round(result, lambda turn: turn.split()["tool"])
    return median(rounds) if rounds else None, rounds


def _same_work(before: Result, after: Result) -> bool:
    return [(t.status, t.tool_calls) for t in before.tests] == [(t.status, t.tool_calls) for t in after.tests]


def movements(before: Result, after: Result, test: statistics.Test = statistics.change) -> list[Movement]:
    def usual(amount: Callable[[Turn], float], otherwise: float) -> float:
        return median(_a_round(after, amount) or _a_round(before, amount) or [otherwise])

    calls, output = usual(lambda turn: len(turn.answered), 14), usual(lambda turn: turn.output_tokens, 350)
    # Each measure, and the seconds that a round spends at a given value of it.
    measures: list[tuple[Name, str, Callable[[float], float]]] = [
        ("failures", "recovery_rate", lambda _: 0),
        ("prep", "prep_ms", lambda ms: len(TESTS) * ms / 1000),
        ("model_wait", "model_wait_ms", lambda ms: calls * ms / 1000),
        ("decode", "decode_tok_s", lambda speed: output / speed if speed else 0),
        ("tools", "tool_exec_ms", lambda ms: 2 * ms / 1000),
        ("context", "initial_ctx_tokens", lambda _: 0),
    ]
    if before.turns(CHAT) and after.turns(CHAT):  # The skill's figure is of one turn, which is too few.
        measures.append(("prep", "chat_prep_ms", lambda ms: ms / 1000))
    # One round's tool time holds the first use of each tool, which is slow on a gateway that has just started.
    if min(len(before.rounds), len(after.rounds)) >= statistics.MIN_ROUNDS and _same_work(before, after):
        measures.append(("tools", "tool_total_ms", lambda ms: ms / 1000))
    found = []
    for name, measure, seconds in measures:
        (was, old_rounds), (now, new_rounds) = _values(before, measure), _values(after, measure)
        if was is not None and now is not None:
            counts = _counts(measure, was, now, test(old_rounds, new_rounds))
            found.append(Movement(name, measure, was, now, counts, seconds(now) - seconds(was)))
    return found


def _counts(measure: str, was: float, now: float, change: statistics.RatioEstimate | None) -> bool:
    if _slight(measure, was, now):
        return False
    if measure == "recovery_rate" and now < was * (1 - statistics.BAND):  # A count, which needs no test.
        return True
    if change:
        return change.significant
    # A speed that halves has doubled the time of each token.
    base = min(was, now) if measure == "decode_tok_s" else was
    return abs(now - was) > _UNCONFIRMED_BAND * base


def cause(moved: list[Movement]) -> Movement | None:
    counted = [movement for movement in moved if movement.counts]
    by_name = {movement.name: movement for movement in counted}
    if "failures" in by_name:
        return by_name["failures"]
    timed = max((m for m in counted if m.name != "context"), key=lambda m: abs(m.seconds), default=None)
    if timed is None or timed.name == "model_wait":  # A larger prompt takes the model longer to read.
        return by_name.get("context", timed)
    # Where the search alone explains the tools' change, it is the better name for it.
    search = next((m for m in counted if m.measure == "tool_exec_ms"), None)
    return search if timed.name == "tools" and search and abs(search.seconds) > abs(timed.seconds) / 2 else timed
