"""Two set-ups, each on a copy of its own, taking turns until the difference is known or the budget is spent."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from ..core.error_log import log_traceback
from ..core.errors import ClawprofError, Interrupted, Unavailable
from ..core.statistics import RatioEstimate, Verdict
from ..openclaw.clone import gateway_copy
from ..openclaw.clone.source_setup import SourceSetup
from ..speed import rounds
from ..speed.findings.timing import Timing
from ..speed.preflight import PROBE_TURNS, ROUND
from ..speed.results.schema import Result, Sample
from ..speed.scoring.formula import round_scores
from ..speed.terminal_driver import TerminalDriver
from ..speed.token_budget import LimitReached, TokenBudget
from . import stopping_rule
from .options import ExperimentOptions, ExperimentProgress, Side
from .stopping_rule import StoppingRule

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Arm:
    original: SourceSetup
    # Estimates, until it has taken its turns.
    prompt_tokens: float
    round_tokens: float
    thinking: str | None = None

    def tokens(self, rounds: int) -> float:
        """With the three turns that warm it."""
        return 2.5 * self.prompt_tokens + rounds * self.round_tokens

    @property
    def probe_tokens(self) -> float:
        return (PROBE_TURNS + 1) * self.prompt_tokens


@dataclass
class Trial:
    rule: StoppingRule
    # Both hold the same number of whole rounds. They are None until there is one.
    a: Result | None = None
    b: Result | None = None
    # Why it ended undecided: `max_rounds`, `max_tokens`, `interrupted`, `killed` or `failed`.
    stopped: str | None = None
    problem: ClawprofError | None = None
    failed_side: Side | None = None

    @property
    def rounds(self) -> int:
        return len(self.a.rounds) if self.a else 0

    @cached_property
    def score(self) -> RatioEstimate | None:
        return self.rule.test(round_scores(self.a.rounds), round_scores(self.b.rounds)) if self.a and self.b else None

    @property
    def times_ms(self) -> list[list[float]]:
        return [Timing(side).round_times_ms if side else [] for side in (self.a, self.b)]

    @cached_property
    def time(self) -> RatioEstimate | None:
        return self.rule.test(*self.times_ms)

    @property
    def verdict(self) -> Verdict:
        return stopping_rule.verdict(self.score)

    @property
    def time_verdict(self) -> Verdict:
        return stopping_rule.verdict(self.time, higher_is_better=False)

    @property
    def tests_lost(self) -> int:
        """How many fewer B has passed, over all rounds."""
        a, b = (sum(test.passed or 0 for test in side.tests) if side else 0 for side in (self.a, self.b))
        return max(a - b, 0)


class _ArmRun:
    """One side's turns, with what they cost."""

    def __init__(self, side: Side, entrant: Arm, budget: TokenBudget, watcher: ExperimentProgress) -> None:
        self.side, self.entrant, self._budget, self._watcher = side, entrant, budget, watcher
        self._by_round: dict[int, int] = {}
        self._spent_before = 0
        self.copy: gateway_copy.GatewayCopy
        self.turns: rounds.Rounds

    def began(self, test: str, round_number: int) -> None:
        _log.debug("Side %s takes test %s of round %d", self.side.upper(), test, round_number)
        self._spent_before = self._budget.spent
        self._watcher.began(self.side, test, round_number)

    def finished(self, sample: Sample) -> None:
        tokens = self._budget.spent - self._spent_before
        if sample.test in ROUND and sample.round:
            self._by_round[sample.round] = self._by_round.get(sample.round, 0) + tokens
        self._watcher.finished(self.side, sample)

    @property
    def next_round_tokens(self) -> float:
        return fmean(self._by_round.values()) if self._by_round else self.entrant.round_tokens

    def result(self) -> Result:
        result = self.turns.result(None)
        result.notes.append("private_copy")
        return result


class TrialRunner:
    def __init__(self, terms: ExperimentOptions, budget: TokenBudget, watcher: ExperimentProgress) -> None:
        self._terms, self._budget, self._watcher = terms, budget, watcher

    async def run(
        self, a: Arm, b: Arm, decided: Callable[[Trial], bool], keep: Callable[[Trial], object], *, probes: bool
    ) -> Trial:
        """Cancelling this is how it is stopped. Whatever ends it, the rounds that both sides finished are kept.

        After each round, `keep` gets what a kill would leave."""
        self._trial, self._keep = Trial(StoppingRule(self._terms.max_rounds)), keep
        if not self._budget.allows(a.tokens(1) + b.tokens(1)):
            return replace(self._trial, stopped="max_tokens")
        lanes = [_ArmRun("a", a, self._budget, self._watcher), _ArmRun("b", b, self._budget, self._watcher)]
        self._at = lanes[0]
        async with AsyncExitStack() as stack:
            try:
                await self._start(stack, lanes)
                stopped = await self._alternate(lanes, decided)
                await self._conclude(lanes, probes=probes)
                return replace(self._trial, stopped=stopped)
            except asyncio.CancelledError:
                return replace(self._trial, stopped="interrupted", problem=Interrupted("interrupted_early"))
            except LimitReached:
                return replace(self._trial, stopped="max_tokens")
            except ClawprofError as problem:
                log_traceback(problem)
                explained = self._at.copy.explained(problem) if isinstance(problem, Unavailable) else problem
                return replace(self._trial, stopped="failed", problem=explained, failed_side=self._at.side)

    async def _start(self, stack: AsyncExitStack, lanes: list[_ArmRun]) -> None:
        self._watcher.stage("copies")
        for self._at in lanes:
            self._at.copy = stack.enter_context(gateway_copy.made(self._at.entrant.original))
            await stack.enter_async_context(self._at.copy.launched())
        for self._at in lanes:
            await self._at.copy.ready()
        try:
            await self._warm(stack, lanes[1])
        except Unavailable:  # It is B's own fault only if A is spared.
            await self._warm(stack, lanes[0])
            self._at = lanes[1]
            raise
        await self._warm(stack, lanes[0])

    async def _warm(self, stack: AsyncExitStack, lane: _ArmRun) -> None:
        self._at = lane
        plan = replace(self._terms.plan(lane.entrant.thinking), agent=lane.entrant.original.agent)
        lane.turns = await stack.enter_async_context(
            rounds.opened(lane.copy.endpoint, TerminalDriver(), plan, lane, self._budget)
        )
        await lane.turns.warm_up()
        await lane.turns.prime()

    async def _alternate(self, lanes: list[_ArmRun], decided: Callable[[Trial], bool]) -> str | None:
        for number in range(1, self._terms.max_rounds + 1):
            if not self._budget.allows(sum(lane.next_round_tokens for lane in lanes)):
                return "max_tokens"
            for self._at in lanes if number % 2 else reversed(lanes):
                await self._at.turns.round(number)
            self._take_stock(lanes)
            self._keep(replace(self._trial, stopped="killed"))
            self._watcher.standing(number, self._trial.score, self._budget.spent)
            if decided(self._trial):
                return None
        return "max_rounds"

    def _take_stock(self, lanes: list[_ArmRun]) -> None:
        self._trial = Trial(self._trial.rule, lanes[0].result(), lanes[1].result())

    async def _conclude(self, lanes: list[_ArmRun], *, probes: bool) -> None:
        if not self._trial.rounds:
            return
        probing = probes and self._budget.allows(sum(lane.entrant.probe_tokens for lane in lanes))
        for self._at in lanes:
            if self._at.result().gen_tok_s is None:
                raise self._at.turns.unscored()
            if probing:
                await self._at.turns.probe()
            await self._at.turns.read_stages()
        self._take_stock(lanes)
