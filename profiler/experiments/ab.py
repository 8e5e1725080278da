"""Measure the user's set-up against one that differs from it, on the mock or on their own model."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..core.cost_estimate import CostEstimate
from ..core.errors import BadInput
from ..core.statistics import MIN_ROUNDS
from ..openclaw.clone import api_keys, confinement
from ..openclaw.clone.config_validation import Rejection
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.errors import ConfigRejected, GatewayStartFailed
from ..openclaw.gateway import provision
from ..openclaw.gateway.provision import Announce
from ..speed.findings.finding import TextRef, text_ref
from ..speed.token_budget import TokenBudget
from . import change_validation, current_setup, recent_use
from .change import SetupChange
from .mock.comparison import Comparison, Question, compare_on_mock
from .mock.prompt_text import Owner
from .mock.snapshot import Survey
from .options import ExperimentOptions, ExperimentProgress, RealModelOptions
from .prediction import Prediction, predict_change
from .stopping_rule import StoppingRule
from .survey import run_survey
from .trial import Arm, Trial, TrialRunner


@dataclass
class _Experiment:
    change: SetupChange
    options: ExperimentOptions
    a: SourceSetup
    b: SourceSetup
    notes: list[TextRef]
    # B's release does not accept these parts of the user's config, so B is measured without them.
    rejected: list[Rejection] = field(default_factory=list, kw_only=True)

    @property
    def can_run(self) -> bool:
        return all(rejection.key for rejection in self.rejected)

    def _is_rejected(self, outcome: Trial | Comparison) -> bool:
        did_not_start = outcome.failed_side == "b" and isinstance(outcome.error, ConfigRejected | GatewayStartFailed)
        return bool(self.rejected) and (did_not_start or not self.can_run)

    async def _validate(self, progress: ExperimentProgress) -> None:
        if self.b != self.a:
            progress.on_stage("validate", version=self.b.installation.version)
            self.rejected = await change_validation.find_rejections(self.change, self.a, self.b)
            self.b = replace(self.b, rejected_keys=tuple(rejection.key for rejection in self.rejected if rejection.key))

    async def _survey(self, progress: ExperimentProgress) -> Survey:
        progress.on_stage("survey")
        surveyed = await run_survey(self.a)
        self.b = self.b.with_settings(self.change.build_skill_settings(surveyed.skills))
        return surveyed


@dataclass
class MockExperiment(_Experiment):
    """An A/B experiment that spends no tokens."""

    outcome: Comparison = field(default_factory=Comparison)
    prediction: Prediction | None = None
    began: float = field(default_factory=time.monotonic)

    @property
    def unseen_owners(self) -> list[Owner]:
        """The plugins and servers that the change is about, and that a copy could not measure."""
        a, b = (side.survey.unmeasured.keys() if side else set() for side in (self.outcome.a, self.outcome.b))
        named = {step for setting in self.change.settings for step in setting.path}
        return sorted(owner for owner in {*a, *b} if owner[1] in named or (owner in a) != (owner in b))

    @property
    def verdict(self) -> str:
        if self._is_rejected(self.outcome):
            return "rejected"
        return "inconclusive" if self.unseen_owners else self.outcome.verdict

    async def prepare(self, progress: ExperimentProgress) -> None:
        await self._validate(progress)
        if self.can_run and self.change.without_skills:
            await self._survey(progress)
        self.notes += [text_ref("no_difference")] if self.b == self.a else []

    async def run(self, progress: ExperimentProgress, _store: object) -> None:
        usage = await recent_use.read_recent_use(self.a)
        self.outcome = await compare_on_mock(self.a, self.b, progress, Question(self.began + self.options.max_seconds))
        self.prediction = None if self.unseen_owners else predict_change(self.a, usage, self.outcome)


@dataclass
class RealExperiment(_Experiment):
    """An A/B experiment on the user's own model. `prepare` spends no tokens, and `run` does."""

    limits: RealModelOptions
    budget: TokenBudget
    outcome: Trial
    cost: CostEstimate | None = None

    @property
    def verdict(self) -> str:
        return "rejected" if self._is_rejected(self.outcome) else _judge_trial(self.outcome)

    async def prepare(self, progress: ExperimentProgress) -> None:
        await self._validate(progress)
        if not self.can_run:
            return
        surveyed = await self._survey(progress)
        servers = [name for kind, name in surveyed.unmeasured if kind == "mcp"]
        self.notes += [text_ref("unmeasured_not_started", names=", ".join(servers))] if servers else []
        self.notes += [text_ref("no_difference")] if self.b == self.a else []
        self._arms = (
            self._build_arm(self.a, surveyed),
            replace(self._build_arm(self.b, surveyed), thinking=self.change.thinking),
        )
        least, most = (
            sum(arm.estimate_tokens(rounds) + arm.probe_tokens for arm in self._arms)
            for rounds in (min(MIN_ROUNDS, self.limits.max_rounds), self.limits.max_rounds)
        )
        prices = [found["input"] for side in (self.a, self.b) if (found := side.look_up_prices(side.models[1]))]
        self.cost = CostEstimate(least, most, sum(prices) / 2 if len(prices) == 2 else None)

    def _build_arm(self, side: SourceSetup, surveyed: Survey) -> Arm:
        extra_tokens = max(side.release.builtin_chars - self.a.release.builtin_chars, 0) // 4
        preflight = replace(surveyed.preflight, prompt_tokens=surveyed.preflight.prompt_tokens + extra_tokens)
        return Arm(side, preflight.prompt_tokens, preflight.round_tokens)

    async def run(self, progress: ExperimentProgress, store: Callable[["RealExperiment"], object]) -> None:
        """Run the rounds. After each, `store` is given the result that is to remain if the process is killed."""

        def store_trial(trial: Trial) -> None:
            store(replace(self, outcome=trial))

        self.outcome = await TrialRunner(self.limits, self.budget, progress).run(*self._arms, _is_decided, store_trial)


def _judge_trial(trial: Trial) -> str:
    """Judge a trial. No gain in speed makes up for tests that B keeps failing, but one or two may be chance."""
    return "worse" if trial.tests_lost >= MIN_ROUNDS else trial.verdict


def _is_decided(trial: Trial) -> bool:
    return _judge_trial(trial) != "inconclusive"


def set_up_experiment(
    change: SetupChange, options: ExperimentOptions, announce: Announce
) -> MockExperiment | RealExperiment:
    """Fetch the releases, and make every check that needs no gateway."""
    change.describe()  # This parses the settings, so that a typo is reported before any download.
    limits = options.real if options.real and (options.real.is_asked_for or change.is_about_model) else None
    a = current_setup.load_and_install(options, announce, on_mock=limits is None)
    b = change.apply(
        replace(a, installation=provision.install_openclaw(change.openclaw, announce)) if change.openclaw else a
    )
    if change.openclaw in provision.NPM_TAGS:
        if b == a and not change.without_skills:
            raise BadInput("already_latest", version=a.installation.version, tag=change.openclaw)
        change = replace(change, openclaw=b.installation.version)
    for side in (a, b):
        confinement.require_confinement(side)
    notes = current_setup.list_caveats(a, on_mock=limits is None)
    notes += current_setup.warn_if_untested(b) if b.installation != a.installation else []
    if limits is None:
        return MockExperiment(change, options, a, b, notes)
    for side in (a, b):
        api_keys.read_stored_keys(side)
    budget, trial = TokenBudget(limits.max_tokens), Trial(StoppingRule(limits.max_rounds))
    return RealExperiment(change, options, a, b, notes, limits, budget, trial)
