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
from ..speed.findings.finding import TextRef, text_ref
from ..speed.token_budget import TokenBudget
from . import current_setup
from .change import SetupChange
from .options import ExperimentOptions, ExperimentProgress
from .stopping_rule import StoppingRule
from .survey import Survey, run_survey
from .trial import Arm, Trial, TrialRunner


@dataclass
class Experiment:
    """One A/B experiment. `prepare` spends no tokens, and `run` does."""

    change: SetupChange
    options: ExperimentOptions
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
        problem = self.trial.error if self.trial.failed_side == "b" else None
        did_not_start = isinstance(problem, ConfigRejected | GatewayStartFailed)
        return "rejected" if self.rejected and (did_not_start or not self.cost) else _judge_trial(self.trial)

    async def prepare(self, progress: ExperimentProgress) -> None:
        if self.b != self.a:
            progress.on_stage("validate", version=self.b.installation.version)
            await self._validate_on_copies()
        if not all(rejection.key for rejection in self.rejected):
            return
        progress.on_stage("survey")
        surveyed = await run_survey(self.a)
        self.b = self.b.with_settings(self.change.build_skill_settings(surveyed.skills))
        self.notes += surveyed.caveats
        self.notes += [text_ref("no_difference")] if self.b == self.a else []
        self._arms = (
            self._build_arm(self.a, surveyed),
            replace(self._build_arm(self.b, surveyed), thinking=self.change.thinking),
        )
        least, most = (
            sum(arm.estimate_tokens(rounds) + arm.probe_tokens for arm in self._arms)
            for rounds in (min(MIN_ROUNDS, self.options.max_rounds), self.options.max_rounds)
        )
        prices = [price for side in (self.a, self.b) if (price := surveyed.get_input_price(side.models[1]))]
        price = sum(prices) / 2 if len(prices) == 2 else None
        self.cost = CostEstimate(least, most, price)

    def _build_arm(self, side: SourceSetup, surveyed: Survey) -> Arm:
        extra_tokens = max(side.release.builtin_chars - self.a.release.builtin_chars, 0) // 4
        preflight = replace(surveyed.preflight, prompt_tokens=surveyed.preflight.prompt_tokens + extra_tokens)
        return Arm(side, preflight.prompt_tokens, preflight.round_tokens)

    async def _validate_on_copies(self) -> None:
        with gateway_copy.create_copy(self.b) as copy:
            rejections = await config_validation.find_rejected_keys(copy)
        if rejections:  # A copy lacks the channels' plugins, so some keys fail there on any release.
            with gateway_copy.create_copy(self.a) as copy:
                on_both_sides = await config_validation.find_rejected_keys(copy)
            rejections = [rejection for rejection in rejections if rejection not in on_both_sides]
        if self.a.programs == "off":  # Only a plugin itself knows its settings.
            rejections = [rejection for rejection in rejections if rejection.key[:1] != ("plugins",)]
        typed_keys = [setting.path for setting in self.change.settings]
        for rejection in rejections:
            is_from_change = rejection.key and (
                any(edits.keys_overlap(rejection.key, key) for key in typed_keys) or self._is_changed(rejection.key)
            )
            if is_from_change or self.b.installation == self.a.installation:
                typed_key = next((key for key in typed_keys if edits.keys_overlap(rejection.key, key)), rejection.key)
                raise _explain_rejection(rejection, typed_key, self.b)
        config_filter.reject_filtered_keys(
            self.b.user_config.data, typed_keys, plugin_denylist.find_denied_plugins(self.b)
        )
        self.rejected = rejections
        self.b = replace(self.b, rejected_keys=tuple(rejection.key for rejection in rejections if rejection.key))

    def _is_changed(self, key: edits.Key) -> bool:
        return (
            edits.get_value(self.a.user_config.data, key) is None
            and edits.get_value(self.b.user_config.data, key) is not None
        )

    async def run(self, progress: ExperimentProgress, store: Callable[["Experiment"], object]) -> None:
        """Run the rounds. After each, `store` is given the result that is to remain if the process is killed."""

        def store_trial(trial: Trial) -> None:
            store(replace(self, trial=trial))

        if self.cost:
            runner = TrialRunner(self.options, self.budget, progress)
            self.trial = await runner.run(*self._arms, _is_decided, store_trial, probes=True)


def _judge_trial(trial: Trial) -> str:
    """Judge a trial. No gain in speed makes up for tests that B keeps failing, but one or two may be chance."""
    return "worse" if trial.tests_lost >= MIN_ROUNDS else trial.verdict


def _is_decided(trial: Trial) -> bool:
    return _judge_trial(trial) != "inconclusive"


def _explain_rejection(rejection: Rejection, typed_key: edits.Key, side: SourceSetup) -> BadInput:
    key, version = edits.format_key(max(typed_key, rejection.key, key=len)), side.installation.version
    if rejection.is_unknown_key:
        return BadInput("set_unknown", key=key, version=version)
    if rejection.allowed_values:
        return BadInput("set_not_allowed", key=key, version=version, allowed=", ".join(rejection.allowed_values))
    return BadInput("set_invalid", key=key, version=version)


def set_up_experiment(change: SetupChange, options: ExperimentOptions, announce: Announce) -> Experiment:
    """Fetch the releases, and make every check that needs no gateway."""
    change.describe()  # This parses the settings, so that a typo is reported before any download.
    a = current_setup.load_and_install(options, announce)
    b = change.apply(
        replace(a, installation=provision.install_openclaw(change.openclaw, announce)) if change.openclaw else a
    )
    if change.openclaw in provision.NPM_TAGS:
        if b == a and not change.without_skills:
            raise BadInput("already_latest", version=a.installation.version, tag=change.openclaw)
        change = replace(change, openclaw=b.installation.version)
    for side in (a, b):
        api_keys.read_stored_keys(side)
        confinement.require_confinement(side)
    notes = current_setup.list_caveats(a) + (
        current_setup.warn_if_untested(b) if b.installation != a.installation else []
    )
    trial = Trial(StoppingRule(options.max_rounds))
    return Experiment(change, options, a, b, notes, TokenBudget(options.max_tokens), trial)
