"""Run two set-ups in turns, each on its own copy, until the difference is known or the budget is spent."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from ..core.error_log import log_traceback
from ..core.errors import ClawprofError, Interrupted, Unavailable, WriteFailed
from ..core.statistics import RatioEstimate, Verdict
from ..openclaw.clone import gateway_copy
from ..openclaw.clone.source_setup import SourceSetup
from ..speed import rounds
from ..speed.findings.timing import Timing
from ..speed.preflight import PROBE_TURNS, ROUND_TESTS
from ..speed.results.schema import Result, Sample
from ..speed.scoring.formula import compute_round_scores
from ..speed.terminal_driver import TerminalDriver
from ..speed.token_budget import LimitReached, TokenBudget
from . import stopping_rule
from .options import ExperimentProgress, RealModelOptions, Side, make_plan
from .stopping_rule import StoppingRule

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Arm:
    source: SourceSetup
    # These are estimates, used until the arm has run.
    prompt_tokens: float
    round_tokens: float
    thinking: str | None = None

    def estimate_tokens(self, rounds: int) -> float:
        """Estimate the tokens of this many rounds, plus the three warm-up turns."""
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
    error: ClawprofError | None = None
    failed_side: Side | None = None

    @property
    def rounds(self) -> int:
        return len(self.a.rounds) if self.a else 0

    @cached_property
    def score_ratio(self) -> RatioEstimate | None:
        return (
            self.rule.estimate_ratio(compute_round_scores(self.a.rounds), compute_round_scores(self.b.rounds))
            if self.a and self.b
            else None
        )

    @property
    def times_ms(self) -> list[list[float]]:
        return [Timing(side).round_times_ms if side else [] for side in (self.a, self.b)]

    @cached_property
    def time_ratio(self) -> RatioEstimate | None:
        return self.rule.estimate_ratio(*self.times_ms)

    @property
    def verdict(self) -> Verdict:
        return stopping_rule.judge_change(self.score_ratio)

    @property
    def time_verdict(self) -> Verdict:
        return stopping_rule.judge_change(self.time_ratio, higher_is_better=False)

    @property
    def tests_lost(self) -> int:
        """Return how many fewer tests B has passed than A, over all rounds."""
        a, b = (sum(test.passed or 0 for test in side.tests) if side else 0 for side in (self.a, self.b))
        return max(a - b, 0)


class _ArmRun:
    """One side's gateway copy and rounds, with the tokens that they have cost."""

    def __init__(self, side: Side, arm: Arm, budget: TokenBudget, progress: ExperimentProgress) -> None:
        self.side, self.arm, self._budget, self._progress = side, arm, budget, progress
        self._tokens_by_round: dict[int, int] = {}
        self._spent_before = 0
        self.copy: gateway_copy.GatewayCopy
        self.turns: rounds.Rounds

    def on_test_start(self, test: str, round_number: int) -> None:
        _log.debug("Side %s takes test %s of round %d", self.side.upper(), test, round_number)
        self._spent_before = self._budget.spent
        self._progress.on_test_start(self.side, test, round_number)

    def on_test_end(self, sample: Sample) -> None:
        tokens = self._budget.spent - self._spent_before
        if sample.test in ROUND_TESTS and sample.round:
            self._tokens_by_round[sample.round] = self._tokens_by_round.get(sample.round, 0) + tokens
        self._progress.on_test_end(self.side, sample)

    @property
    def next_round_tokens(self) -> float:
        return fmean(self._tokens_by_round.values()) if self._tokens_by_round else self.arm.round_tokens

    def result(self) -> Result:
        result = self.turns.build_result(None)
        result.notes.append("private_copy")
        return result


class TrialRunner:
    def __init__(self, options: RealModelOptions, budget: TokenBudget, progress: ExperimentProgress) -> None:
        self._options, self._budget, self._progress = options, budget, progress

    async def run(self, a: Arm, b: Arm, is_decided: Callable[[Trial], bool], store: Callable[[Trial], object]) -> Trial:
        """Run a trial until it ends or the task is cancelled, keeping the rounds that both sides finished.

        After each round, `store` is given the result that is to remain if the process is killed.
        """
        self._trial, self._store = Trial(StoppingRule(self._options.max_rounds)), store
        if not self._budget.allows(a.estimate_tokens(1) + b.estimate_tokens(1)):
            return replace(self._trial, stopped="max_tokens")
        runs = [_ArmRun("a", a, self._budget, self._progress), _ArmRun("b", b, self._budget, self._progress)]
        self._active = runs[0]  # An error is attributed to the side that was last active.
        async with AsyncExitStack() as stack:
            try:
                await self._start_copies(stack, runs)
                stopped = await self._run_rounds(runs, is_decided)
                await self._finish(runs)
                return replace(self._trial, stopped=stopped)
            except asyncio.CancelledError:
                return replace(self._trial, stopped="interrupted", error=Interrupted("interrupted_early"))
            except LimitReached:
                return replace(self._trial, stopped="max_tokens")
            except ClawprofError as problem:
                log_traceback(problem)
                if isinstance(problem, WriteFailed):  # A full disk says nothing about either side.
                    return replace(self._trial, stopped="failed", error=problem)
                explained = self._active.copy.explain_failure(problem) if isinstance(problem, Unavailable) else problem
                return replace(self._trial, stopped="failed", error=explained, failed_side=self._active.side)

    async def _start_copies(self, stack: AsyncExitStack, runs: list[_ArmRun]) -> None:
        self._progress.on_stage("copies")
        for run in runs:
            self._active = run
            run.copy = stack.enter_context(gateway_copy.create_copy(run.arm.source))
            await stack.enter_async_context(run.copy.launch())
        for run in runs:
            self._active = run
            await run.copy.wait_until_ready()
        try:
            await self._connect_and_warm_up(stack, runs[1])
        except Unavailable:  # B is to blame only if A does not fail too.
            await self._connect_and_warm_up(stack, runs[0])
            self._active = runs[1]
            raise
        await self._connect_and_warm_up(stack, runs[0])

    async def _connect_and_warm_up(self, stack: AsyncExitStack, run: _ArmRun) -> None:
        self._active = run
        plan = make_plan(self._options, run.arm.source.agent, run.arm.thinking)
        run.turns = await stack.enter_async_context(
            rounds.open_rounds(run.copy.endpoint, TerminalDriver(), plan, run, self._budget)
        )
        await run.turns.warm_up()
        await run.turns.prime_cache()

    async def _run_rounds(self, runs: list[_ArmRun], is_decided: Callable[[Trial], bool]) -> str | None:
        for number in range(1, self._options.max_rounds + 1):
            if not self._budget.allows(sum(run.next_round_tokens for run in runs)):
                return "max_tokens"
            for position, test in enumerate(ROUND_TESTS):
                for run in runs if (number + position) % 2 else reversed(runs):
                    self._active = run
                    await run.turns.run_and_record(test, number)
            self._update_trial(runs)
            self._store(replace(self._trial, stopped="killed"))
            self._progress.on_round_end(number, self._trial.score_ratio, self._budget.spent)
            if is_decided(self._trial):
                return None
        return "max_rounds"

    def _update_trial(self, runs: list[_ArmRun]) -> None:
        self._trial = Trial(self._trial.rule, runs[0].result(), runs[1].result())

    async def _finish(self, runs: list[_ArmRun]) -> None:
        if not self._trial.rounds:
            return
        probing = self._budget.allows(sum(run.arm.probe_tokens for run in runs))
        for run in runs:
            self._active = run
            if run.result().gen_tok_s is None:
                raise run.turns.explain_missing_score()
            if probing:
                await run.turns.run_probes()
            await run.turns.read_gateway_log()
        self._update_trial(runs)
