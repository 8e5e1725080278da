"""Measure the user's set-up against one that differs from it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..core.cost_estimate import CostEstimate
from ..core.errors import BadInput
from ..core.statistics import MIN_ROUNDS
from ..openclaw.clone import api_keys, config_filter, config_validation, confinement, gateway_copy, plugin_denylist
from ..openclaw.clone.config_validation import Rejection
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import edits
from ..openclaw.errors import ConfigRejected, GatewayStartFailed
from ..openclaw.gateway import provision
from ..openclaw.gateway.provision import Announce
from ..speed.findings.finding import TextRef, line
from ..speed.token_budget import TokenBudget
from . import current_setup
from .change import SetupChange
from .options import ExperimentOptions, ExperimentProgress
from .stopping_rule import StoppingRule
from .survey import Survey, survey
from .trial import Arm, Trial, TrialRunner


@dataclass
class Experiment:
    """One A/B experiment. `prepare` spends no tokens, and `run` does."""

    change: SetupChange
    terms: ExperimentOptions
    a: SourceSetup
    b: SourceSetup
    notes: list[TextRef]
    budget: TokenBudget
    trial: Trial
    # B's release does not accept these parts of the user's config, so B is measured without them.
    rejected: list[Rejection] = field(default_factory=list)
    cost: CostEstimate | None = None

    @property
    def verdict(self) -> str:
        problem = self.trial.problem if self.trial.failed_side == "b" else None
        did_not_start = isinstance(problem, ConfigRejected | GatewayStartFailed)
        return "rejected" if self.rejected and (did_not_start or not self.cost) else _judge_trial(self.trial)

    async def prepare(self, progress: ExperimentProgress) -> None:
        if self.b != self.a:
            progress.stage("validate", version=self.b.installation.version)
            await self._validate_on_copies()
        if not all(rejection.key for rejection in self.rejected):
            return
        progress.stage("survey")
        surveyed = await survey(self.a)
        self.b = self.b.changed(self.change.skill_settings(surveyed.skills))
        self.notes += surveyed.caveats
        self.notes += [line("no_difference")] if self.b == self.a else []
        self._arms = (
            self._build_arm(self.a, surveyed),
            replace(self._build_arm(self.b, surveyed), thinking=self.change.thinking),
        )
        least, most = (
            sum(arm.tokens(rounds) + arm.probe_tokens for arm in self._arms)
            for rounds in (min(MIN_ROUNDS, self.terms.max_rounds), self.terms.max_rounds)
        )
        prices = [price for side in (self.a, self.b) if (price := surveyed.price(side.models[1]))]
        price = sum(prices) / 2 if len(prices) == 2 else None
        self.cost = CostEstimate(least, most, price)

    def _build_arm(self, side: SourceSetup, surveyed: Survey) -> Arm:
        extra_tokens = max(side.release.builtin_chars - self.a.release.builtin_chars, 0) // 4
        preflight = replace(surveyed.checked, prompt_tokens=surveyed.checked.prompt_tokens + extra_tokens)
        return Arm(side, preflight.prompt_tokens, preflight.round_tokens)

    async def _validate_on_copies(self) -> None:
        with gateway_copy.made(self.b) as copy:
            rejections = await config_validation.rejections(copy)
        if rejections:  # A copy lacks the channels' plugins, so some keys fail there on any release.
            with gateway_copy.made(self.a) as copy:
                on_both_sides = await config_validation.rejections(copy)
            rejections = [rejection for rejection in rejections if rejection not in on_both_sides]
        if self.a.programs == "off":  # Only a plugin itself knows its settings.
            rejections = [rejection for rejection in rejections if rejection.key[:1] != ("plugins",)]
        typed_keys = [setting.path for setting in self.change.settings]
        for rejection in rejections:
            is_from_change = rejection.key and (
                any(edits.overlap(rejection.key, key) for key in typed_keys) or self._is_changed(rejection.key)
            )
            if is_from_change or self.b.installation == self.a.installation:
                typed_key = next((key for key in typed_keys if edits.overlap(rejection.key, key)), rejection.key)
                raise _explain_rejection(rejection, typed_key, self.b)
        config_filter.refuse_muted(self.b.user.data, typed_keys, plugin_denylist.silenced(self.b))
        self.rejected = rejections
        self.b = replace(self.b, rejected=tuple(rejection.key for rejection in rejections if rejection.key))

    def _is_changed(self, key: edits.Key) -> bool:
        return edits.at(self.a.user.data, key) is None and edits.at(self.b.user.data, key) is not None

    async def run(self, progress: ExperimentProgress, store: Callable[["Experiment"], object]) -> None:
        """Run the rounds. After each, `store` is given the result that is to remain if the process is killed."""

        def store_trial(trial: Trial) -> None:
            store(replace(self, trial=trial))

        if self.cost:
            runner = TrialRunner(self.terms, self.budget, progress)
            self.trial = await runner.run(*self._arms, _is_decided, store_trial, probes=True)


def _judge_trial(trial: Trial) -> str:
    """Judge a trial. No gain in speed makes up for tests that B keeps failing, but one or two may be chance."""
    return "worse" if trial.tests_lost >= MIN_ROUNDS else trial.verdict


def _is_decided(trial: Trial) -> bool:
    return _judge_trial(trial) != "inconclusive"


def _explain_rejection(rejection: Rejection, typed_key: edits.Key, side: SourceSetup) -> BadInput:
    key, version = edits.spelled(max(typed_key, rejection.key, key=len)), side.installation.version
    if rejection.unknown:
        return BadInput("set_unknown", key=key, version=version)
    if rejection.allowed:
        return BadInput("set_not_allowed", key=key, version=version, allowed=", ".join(rejection.allowed))
    return BadInput("set_invalid", key=key, version=version)


def begin(change: SetupChange, options: ExperimentOptions, announce: Announce) -> Experiment:
    """Fetch the releases, and make every check that needs no gateway."""
    change.described()  # This parses the settings, so that a typo is reported before any download.
    a = current_setup.current(options, announce)
    b = change.applied(replace(a, installation=provision.openclaw(change.openclaw, announce)) if change.openclaw else a)
    if change.openclaw in provision.TAGS:
        if b == a and not change.without_skills:
            raise BadInput("already_latest", version=a.installation.version, tag=change.openclaw)
        change = replace(change, openclaw=b.installation.version)
    for side in (a, b):
        api_keys.lent(side)
        confinement.refuse_unconfined(side)
    notes = current_setup.caveats(a) + (current_setup.untested(b) if b.installation != a.installation else [])
    trial = Trial(StoppingRule(options.max_rounds))
    return Experiment(change, options, a, b, notes, TokenBudget(options.max_tokens), trial)
