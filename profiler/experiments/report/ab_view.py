"""The result of `ab`."""

import json
from pathlib import Path

from ...core.json_access import Json
from ...openclaw.clone.config_validation import Rejection
from ...openclaw.config import edits
from ...openclaw.events.messages import strip_model_path
from ...render.report import Bullets, Section
from ...render.text import Translator
from ..ab import Experiment
from .experiment_view import ExperimentView, section_lines

_MOST_KEYS = 40


class AbView(ExperimentView):
    kind = "ab"

    def __init__(self, work: Experiment, say: Translator, folder: Path | None = None) -> None:
        super().__init__(work, say, folder)
        self._ab = work

    @property
    def headline(self) -> str:
        verdict, version = self.verdict, self._ab.b.installation.version
        rejects = self.say("ab.also_rejects", version=version) if self._ab.rejected and verdict != "rejected" else ""
        fails = self.say("ab.but_fails") if self._ab.trial.tests_lost and verdict in ("better", "same") else ""
        if verdict == "worse" and self._ab.trial.verdict != "worse":
            fails = self.say("ab.since_it_fails")
        return self.say(f"ab.{verdict}", version=version) + fails + rejects

    @property
    def sides(self) -> list[str]:
        say, change, a = self.say, self._ab.change.describe(), self._ab.a
        parts = [say(f"ab.with_{key}", value=change[key]) for key in ("openclaw", "model", "thinking") if change[key]]
        parts += [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in change["set"].items()]
        parts += [say("ab.without", names=", ".join(names))] if (names := change["without_skills"]) else []
        return [
            say("side.yours", version=a.installation.version, model=strip_model_path(a.models[1])),
            say("side.changed", changes=say("text.semicolon").join(parts)) if parts else say("side.same"),
        ]

    def _describe_rejection(self, rejection: Rejection) -> str:
        say, key = self.say, edits.format_key(rejection.key)
        if not rejection.key:
            return say("rejected.whole")
        if rejection.allowed_values:
            return say("rejected.not_allowed", key=key, allowed=", ".join(rejection.allowed_values))
        return say("rejected.unknown" if rejection.is_unknown_key else "rejected.invalid", key=key)

    @property
    def sections(self) -> list[Section]:
        if not self._ab.rejected:
            return []
        lines = [self._describe_rejection(rejection) for rejection in self._ab.rejected[:_MOST_KEYS]]
        lines.append(self.say("rejected.unusable" if self.verdict == "rejected" else "rejected.left_out"))
        return [Section(self.say("rejected.title", version=self._ab.b.installation.version), [Bullets(lines)])]

    @property
    def plan(self) -> list[str]:
        return [*self.sides, *(line for section in self.sections for line in section_lines(section))]

    def _own_json(self) -> Json:
        rejected = [{"key": edits.format_key(one.key), "unknown": one.is_unknown_key} for one in self._ab.rejected]
        return {"change": self._ab.change.describe(), "rejected": rejected}
