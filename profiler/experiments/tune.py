"""Try each candidate on top of those kept so far, then measure all that were kept against the user's set-up."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from ..core.cost_estimate import CostEstimate
from ..core.errors import ClawprofError, Interrupted, ModelAccountFailed, WriteFailed
from ..core.json_access import Json
from ..core.statistics import BAND, MIN_ROUNDS
from ..openclaw.clone import api_keys, config_validation, confinement, gateway_copy
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import edits
from ..openclaw.config.setting import Setting
from ..openclaw.gateway.provision import Announce
from ..speed.findings.diagnose import diagnose
from ..speed.findings.finding import Finding, TextRef, text_ref
from ..speed.results.prompt_breakdown import PromptBreakdown
from ..speed.results.schema import Result
from ..speed.token_budget import TokenBudget
from . import candidates, current_setup, recent_use
from .candidates import MIN_CUT_SHARE, Candidate
from .options import ExperimentOptions, ExperimentProgress
from .stopping_rule import StoppingRule
from .survey import run_survey
from .trial import Arm, Trial, TrialRunner

_log = logging.getLogger(__name__)

Outcome = Literal["kept", "no_gain", "unclear", "fails_tests", "failed", "too_small", "invalid", "secret", "untried"]
# These errors say nothing about a candidate, and the next candidate would meet them too.
_FATAL_ERRORS = (WriteFailed, ModelAccountFailed)
_PROMPT_FILE_FINDINGS = ("large_file", "truncated_file")


def is_gain(trial: Trial) -> bool:
    """Say whether B is better. Reasoning counts as output, so less of it can halve the wait at the same score."""
    quicker = trial.time_verdict == "better" and trial.score_ratio is not None and trial.score_ratio.ratio >= 1 - BAND
    return trial.verdict == "better" or quicker


def _is_no_gain(trial: Trial) -> bool:
    score, time = trial.score_ratio, trial.time_ratio
    within_band = score is not None and score.high <= 1 + BAND and (time is None or time.low >= 1 - BAND)
    return trial.verdict == "worse" or within_band


def _is_decided(trial: Trial) -> bool:
    return judge_trial(trial) != "unclear"


def judge_trial(trial: Trial) -> Outcome:
    if trial.stopped == "failed" and trial.failed_side == "b":
        return "failed"
    if not trial.rounds:
        return "untried"
    if trial.tests_lost >= MIN_ROUNDS:  # One or two may be chance, which more rounds can even out.
        return "fails_tests"
    return "kept" if is_gain(trial) and not trial.tests_lost else "no_gain" if _is_no_gain(trial) else "unclear"


@dataclass
class CandidateResult:
    candidate: Candidate
    outcome: Outcome = "untried"
    share: float | None = None  # The largest share of the prompt that it could cut.
    trial: Trial | None = None


@dataclass
class Tuning:
    """One run of `tune`. `prepare` spends no tokens, and `run` does."""

    options: ExperimentOptions
    source: SourceSetup
    notes: list[TextRef]
    budget: TokenBudget
    # This measures the kept changes together against the user's set-up. Before that, it holds only why work stopped.
    trial: Trial
    attempts: list[CandidateResult] = field(default_factory=list)
    skip_notes: list[TextRef] = field(default_factory=list)
    # Only an edit of a prompt file could fix these findings.
    advice: list[Finding] = field(default_factory=list)
    is_usage_known: bool = False
    cost: CostEstimate | None = None
    patch: Json | None = None
    undo: Json | None = None

    @property
    def kept(self) -> list[CandidateResult]:
        return [attempt for attempt in self.attempts if attempt.outcome == "kept"]

    @property
    def verdict(self) -> str:
        if self.patch:
            return "better"
        undecided = any(attempt.outcome not in ("no_gain", "fails_tests", "too_small") for attempt in self.attempts)
        return "inconclusive" if undecided else "nothing_to_gain"

    async def prepare(self, progress: ExperimentProgress) -> None:
        progress.on_stage("usage", days=recent_use.DAYS)
        usage = await recent_use.read_recent_use(self.source.user_config, may_pair=not self.options.dry_run)
        progress.on_stage("survey")
        self._survey = surveyed = await run_survey(self.source)
        proposed = candidates.propose_candidates(self.source, surveyed, usage)
        self.is_usage_known, self.notes = usage.is_known, [*usage.notes, *self.notes, *surveyed.caveats]
        self.skip_notes = [item for item in proposed if isinstance(item, TextRef)]
        self.attempts = [CandidateResult(item) for item in proposed if isinstance(item, Candidate)]
        without_rounds = Result(
            system=surveyed.preflight.system, setup=surveyed.preflight.setup, context=surveyed.breakdown
        )
        self.advice = [finding for finding in diagnose(without_rounds).findings if finding.id in _PROMPT_FILE_FINDINGS]
        for attempt in self.attempts:
            self._screen(attempt, surveyed.breakdown)
        if any(attempt.outcome == "untried" for attempt in self.attempts):
            arm = self._build_arm(self.source, surveyed.breakdown)
            least = 2 * arm.estimate_tokens(min(MIN_ROUNDS, self.options.max_rounds))
            most = 2 * (len(self.attempts) + 1) * arm.estimate_tokens(self.options.max_rounds)
            price = surveyed.get_input_price(self.source.models[1])
            self.cost = CostEstimate(least, most, price)

    def _screen(self, attempt: CandidateResult, breakdown: PromptBreakdown) -> None:
        """Rule out a candidate that cuts too little or whose patch holds a secret, or else mark it `untried`."""
        attempt.share = attempt.candidate.compute_cut_share(breakdown)
        if attempt.share is not None and attempt.share < MIN_CUT_SHARE:
            attempt.outcome = "too_small"
        elif edits.contains_secret(list(self._build_patches(attempt.candidate.build_settings(self.source)))):
            attempt.outcome = "secret"
        else:
            attempt.outcome = "untried"

    def _build_patches(self, settings: list[Setting]) -> tuple[Json, Json]:
        return edits.build_patches(self.source.user_config.raw_data, settings)

    def _build_arm(self, source: SourceSetup, breakdown: PromptBreakdown) -> Arm:
        preflight = replace(self._survey.preflight, prompt_tokens=breakdown.total_tokens)
        return Arm(source, preflight.prompt_tokens, preflight.round_tokens)

    async def _validate_on_copy(self, settings: list[Setting]) -> bool:
        with gateway_copy.create_copy(self.source) as copy:
            return await config_validation.try_patches(copy, *self._build_patches(settings))

    async def run(self, progress: ExperimentProgress, store: Callable[["Tuning"], object]) -> None:
        """Try the candidates, until done or cancelled.

        After each round, `store` is given the result that is to remain if the process is killed.
        """
        self._store = store
        try:
            await self._run(progress)
        except asyncio.CancelledError:
            self.trial = replace(self.trial, stopped="interrupted", error=Interrupted("interrupted_early"))
        except ClawprofError as problem:
            self.trial = replace(self.trial, stopped="failed", error=problem)

    def _store_progress(self, attempt: CandidateResult | None, trial: Trial) -> None:
        """Store the state so far. `attempt` is None during the last measurement, of all kept changes together."""
        attempts = [replace(a, trial=trial, outcome="unclear") if a is attempt else a for a in self.attempts]
        self._store(replace(self, attempts=attempts, trial=replace(self.trial, stopped="killed") if attempt else trial))

    async def _run(self, progress: ExperimentProgress) -> None:
        runner, settings = TrialRunner(self.options, self.budget, progress), list[Setting]()
        breakdown = self._survey.breakdown
        base = best = self._build_arm(self.source, breakdown)
        for number, attempt in enumerate(self.attempts, 1):
            self._screen(attempt, breakdown)
            if attempt.outcome != "untried":
                continue
            progress.on_stage("candidate", number=number, count=len(self.attempts), candidate=attempt.candidate)
            tried = [*settings, *attempt.candidate.build_settings(best.source)]
            if not await self._validate_on_copy(tried):
                attempt.outcome = "invalid"
                continue
            # The last measurement needs tokens for one round more than the minimum.
            self.budget.reserved = base.estimate_tokens(MIN_ROUNDS + 1) + best.estimate_tokens(MIN_ROUNDS + 1)
            candidate_arm = replace(best, source=self.source.with_settings(tried))
            attempt.trial = trial = await runner.run(
                best, candidate_arm, _is_decided, partial(self._store_progress, attempt), probes=False
            )
            attempt.outcome = judge_trial(trial)
            _log.debug("Candidate %d after %d rounds: %s", number, trial.rounds, attempt.outcome)
            if trial.error and (trial.failed_side != "b" or isinstance(trial.error, _FATAL_ERRORS)):
                attempt.outcome = "unclear" if trial.rounds else "untried"
                self.trial = replace(self.trial, stopped=trial.stopped, error=trial.error)
                return
            if attempt.outcome == "kept" and trial.b:
                settings, breakdown = tried, trial.b.context or breakdown
                best = self._build_arm(candidate_arm.source, breakdown)
            elif attempt.outcome in ("unclear", "untried"):
                self.trial.stopped = trial.stopped
        if settings:
            # These rounds are new, because those on which a change was picked overstate its gain.
            progress.on_stage("together", count=len(self.kept))
            self.budget.reserved = 0
            self.trial = await runner.run(base, best, _is_decided, partial(self._store_progress, None), probes=False)
            if judge_trial(self.trial) == "kept":
                self.patch, self.undo = self._build_patches(settings)
                self.notes += [text_ref("includes")] if self.source.user_config.has_includes else []


def set_up_tuning(options: ExperimentOptions, announce: Announce) -> Tuning:
    source = current_setup.load_and_install(options, announce)
    api_keys.read_stored_keys(source)
    confinement.require_confinement(source)
    trial = Trial(StoppingRule(options.max_rounds))
    return Tuning(options, source, current_setup.list_caveats(source), TokenBudget(options.max_tokens), trial)
