"""The result of `ab`, on the mock or on the user's own model."""

import json
from pathlib import Path

from ...core.cost_estimate import CostEstimate
from ...core.json_access import Json
from ...openclaw.clone.config_validation import Rejection
from ...openclaw.config import edits
from ...render import units
from ...render.cost import describe_cost
from ...render.report import Bullets, Section
from ...render.text import Translator, join_first
from ..ab import MockExperiment, RealExperiment
from . import trial_view
from .comparison_view import ComparisonView
from .experiment_view import ExperimentView, section_lines
from .trial_view import TrialView

_MOST_KEYS, _MOST_CHANGES = 40, 6


class _AbView(ExperimentView):
    kind = "ab"

    def __init__(self, work: MockExperiment | RealExperiment, say: Translator, folder: Path | None = None) -> None:
        super().__init__(work, say, folder)
        self._ab = work

    @property
    def verdict(self) -> str:
        return self._ab.verdict

    @property
    def _also_rejects(self) -> str:
        is_besides = self._ab.rejected and self.verdict != "rejected"
        return self.say("ab.also_rejects", version=self._ab.b.installation.version) if is_besides else ""

    @property
    def sides(self) -> list[str]:
        say, change = self.say, self._ab.change.describe()
        parts = [say(f"ab.with_{key}", value=change[key]) for key in ("openclaw", "model", "thinking") if change[key]]
        settings = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in change["set"].items()]
        parts += [join_first(settings, _MOST_CHANGES)] if settings else []
        parts += [say("ab.without", names=", ".join(names))] if (names := change["without_skills"]) else []
        changed = say("side.changed", changes=say("text.semicolon").join(parts)) if parts else say("side.same")
        return [self._describe_setup("side.yours", self._ab.a), changed]

    def _describe_rejection(self, rejection: Rejection) -> str:
        say, key = self.say, edits.format_key(rejection.key)
        if not rejection.key:
            return say("rejected.whole")
        if rejection.allowed_values:
            return say("rejected.not_allowed", key=key, allowed=", ".join(rejection.allowed_values))
        return say("rejected.unknown" if rejection.is_unknown_key else "rejected.invalid", key=key)

    @property
    def _rejections(self) -> Section:
        lines = [self._describe_rejection(rejection) for rejection in self._ab.rejected[:_MOST_KEYS]]
        lines += [self.say("rejected.unusable" if self.verdict == "rejected" else "rejected.left_out")] if lines else []
        return Section(self.say("rejected.title", version=self._ab.b.installation.version), [Bullets(lines)])

    @property
    def plan(self) -> list[str]:
        return [*self.sides, *section_lines(self._rejections)]

    def _describe_change(self) -> Json:
        rejected = [{"key": edits.format_key(one.key), "unknown": one.is_unknown_key} for one in self._ab.rejected]
        return {"change": self._ab.change.describe(), "rejected": rejected}


class MockAbView(_AbView):
    def __init__(self, work: MockExperiment, say: Translator, folder: Path | None = None) -> None:
        super().__init__(work, say, folder)
        self._unseen, self._is_mixed = work.unseen_owners, work.outcome.is_mixed
        self._comparison = ComparisonView(work.outcome, work.prediction, say)

    @property
    def headline(self) -> str:
        if self._unseen and self.verdict != "rejected":
            return self.say("ab.unseen", names=", ".join(name for _, name in self._unseen))
        key = {"same": "mock_same", "inconclusive": "mixed" if self._is_mixed else "mock_inconclusive"}
        version = self._ab.b.installation.version
        return self.say(f"ab.{key.get(self.verdict, self.verdict)}", version=version) + self._also_rejects

    @property
    def result_lines(self) -> list[str]:
        return self._comparison.lines

    @property
    def sections(self) -> list[Section]:
        return [self._rejections, *self._comparison.build_sections(self.say("behaviour.confirm_ab"))]

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self._comparison.notes]

    def _own_json(self) -> Json:
        return self._comparison.as_json() | self._describe_change()


class RealAbView(_AbView):
    def __init__(self, work: RealExperiment, say: Translator, folder: Path | None = None) -> None:
        super().__init__(work, say, folder)
        self._real, trial = work, work.outcome
        self._trial = TrialView(trial, trial.a, trial.b, say) if trial.a and trial.b else None

    @property
    def headline(self) -> str:
        verdict, trial = self.verdict, self._real.outcome
        fails = self.say("ab.but_fails") if trial.tests_lost and verdict in ("better", "same") else ""
        if verdict == "worse" and trial.verdict != "worse":
            fails = self.say("ab.since_it_fails")
        return self.say(f"ab.{verdict}", version=self._ab.b.installation.version) + fails + self._also_rejects

    @property
    def cost_lines(self) -> list[str]:
        say, cost, limits = self.say, self._real.cost, self._real.limits
        if cost is None:
            return []
        limit, needed = limits.max_tokens, round(cost.least_tokens, -4)
        capped = CostEstimate(min(needed, limit), min(round(cost.most_tokens, -4), limit), cost.usd_per_million)
        ends = say("cost.limits", rounds=limits.max_rounds, tokens=units.whole(limit))
        too_low = [say("cost.short", tokens=units.whole(needed))] if cost.least_tokens > limit else []
        reason = say("ab.real_asked" if limits.is_asked_for else "ab.real_needed")
        return [say.sentences([reason, describe_cost(capped, say), ends]), *too_low]

    @property
    def has_result(self) -> bool:
        return bool(self._real.budget.spent)

    @property
    def badges(self) -> list[str]:
        return self._trial.badges if self._trial else []

    @property
    def scores(self) -> list[str] | None:
        return self._trial.scores if self._trial else None

    @property
    def result_lines(self) -> list[str]:
        return [self._trial.simulated_side, *self._trial.lines, self._trial.cause] if self._trial else []

    @property
    def spending(self) -> str:
        budget, count = self._real.budget, self._real.outcome.rounds
        rounds = self.say("trial.rounds", rounds=count) if count else ""
        key = "trial.spent" if budget.spent_source == "measured" else "trial.spent_roughly"
        spent = self.say(key if budget.spent else "trial.free", tokens=units.whole(budget.spent))
        return self.say.sentences([rounds, spent])

    @property
    def sections(self) -> list[Section]:
        return [self._rejections, *(self._trial.sections() if self._trial else [])]

    def _describe_limit(self, limit: str) -> str:
        limits = self._real.limits
        return self.say(f"stopped.{limit}", rounds=limits.max_rounds, tokens=units.whole(limits.max_tokens))

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *(self._trial.failures + self._trial.notes if self._trial else [])]

    @property
    def files_to_store(self) -> dict[str, Json | None]:
        trial = self._real.outcome
        return {"a.json": trial.a.to_json(), "b.json": trial.b.to_json()} if trial.a and trial.b else {}

    def _own_json(self) -> Json:
        work, cost = self._real, self._real.cost
        results = [side for side in (work.outcome.a, work.outcome.b) if side]
        return {
            "on_mock": False,
            **trial_view.as_json(work.outcome),
            "simulated": any(result.model.simulated for result in results) if results else None,
            "partial": any(result.is_partial for result in results) if results else None,
            "tokens": work.budget.spent,
            "tokens_source": work.budget.spent_source,
            "expected_tokens": cost and [round(cost.least_tokens), round(cost.most_tokens)],
            "comparison": self._trial and self._trial.comparison_json(),
            "measured": None,
            "prediction": None,
            **self._describe_change(),
        }

    def as_json(self) -> Json:
        metrics = {side: self.path(f"{side}.json") for side in trial_view.SIDES}
        return super().as_json() | {"metrics_files": metrics if self.folder and self._trial else None}
