"""The result of `tune`."""

import json
import os
import shlex
from pathlib import Path

from ...core import paths
from ...core.json_access import Json
from ...openclaw.config import edits
from ...openclaw.events.messages import strip_model_path
from ...render import units
from ...render.report import Bullets, Item, Items, Prose, Section, Styled, Tone, is_empty
from ...render.text import Translator, join_first, plain
from ...speed.findings.finding import Diagnosis
from ...speed.report.advice import Advisor, translate_ref
from ...speed.report.result_view import list_badges
from ..candidates import Candidate
from ..tune import CandidateResult, Tuning
from . import trial_view
from .experiment_view import ExperimentView

PATCHES = {"apply": "patch.json", "undo": "undo.json"}
_MOST_NAMED = 12
_TONES: dict[str, Tone] = {"kept": "good", "fails_tests": "bad", "failed": "bad", "invalid": "bad"}


def describe_candidate(candidate: Candidate, say: Translator) -> str:
    names = candidate.names
    if candidate.id in ("window", "thinking"):
        return say(f"candidate.{candidate.id}", before=names[0], after=names[1])
    return say(f"candidate.{candidate.id}", count=len(names), names=join_first(names, 3))


class TuneView(ExperimentView):
    kind = "tune"

    def __init__(self, work: Tuning, say: Translator, folder: Path | None = None) -> None:
        super().__init__(work, say, folder)
        self._tuning = work

    @property
    def headline(self) -> str:
        trial = self._tuning.trial
        if self.verdict != "better":
            return self.say(f"tune.{self.verdict}")
        if trial.verdict == "better":
            return self.say("tune.better", percent=trial_view.format_change(trial.score_ratio))
        return self.say("tune.quicker", percent=trial_view.format_change(trial.time_ratio))

    @property
    def badges(self) -> list[str]:
        results = [one.trial.a for one in self._tuning.attempts if one.trial and one.trial.a]
        return super().badges or [badge for result in results[:1] for badge in list_badges(result, self.say)]

    @property
    def sides(self) -> list[str]:
        source = self._tuning.source
        yours = self.say(
            "side.yours" if self.trial else "side.only",
            version=source.installation.version,
            model=strip_model_path(source.models[1]),
        )
        return [yours, self.say("side.kept", count=len(self._tuning.kept))] if self.trial else [yours]

    def _describe_tradeoff(self, candidate: Candidate) -> str:
        unsure = candidate.id in ("mcp", "skills") and not self._tuning.is_usage_known
        text = self.say(f"gives_up.{candidate.id}", names=join_first(candidate.names, _MOST_NAMED))
        return self.say.sentences([text, self.say("gives_up.unsure") if unsure else ""])

    def _describe_measurement(self, tried: CandidateResult) -> str:
        say, trial = self.say, tried.trial
        if tried.outcome == "too_small":
            return say("attempt.too_small", share=units.percent(tried.share or 0))
        if trial and trial.error and tried.outcome == "failed":
            return self._describe_failure(trial.error)
        if not (trial and trial.score_ratio):
            return ""
        return say(
            "attempt.figures",
            score=trial_view.format_change(trial.score_ratio),
            scores=trial_view.format_interval(trial.score_ratio, say),
            time=trial_view.format_change(trial.time_ratio),
            times=trial_view.format_interval(trial.time_ratio, say) or units.UNKNOWN,
            rounds=trial.rounds,
        )

    def _build_item(self, tried: CandidateResult) -> Item:
        lines = [
            self._describe_measurement(tried),
            self._describe_tradeoff(tried.candidate) if tried.outcome == "kept" else "",
        ]
        status = Styled(self.say(f"outcome.{tried.outcome}"), _TONES.get(tried.outcome, "fair"))
        return Item(describe_candidate(tried.candidate, self.say), [*filter(None, lines)], status=status)

    @property
    def commands(self) -> dict[str, str]:
        """Build the commands that apply and undo the patch. They are stored, so they do not name the user's home."""
        if not (self.folder and self._tuning.patch):
            return {}
        where = self._tuning.source.user_config.locations
        chosen = {
            name: os.environ[name]
            for name in ("OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH")
            if os.environ.get(name)
        }
        prefix = (
            "".join(f"{name}={_quote_path(value)} " for name, value in chosen.items())
            if where.config != Path.home() / ".openclaw" / "openclaw.json"
            else ""
        )
        return {
            name: plain(f"{prefix}openclaw config patch --file {_quote_path(str(self.folder / file))}", 4000)
            for name, file in PATCHES.items()
        }

    @property
    def sections(self) -> list[Section]:
        say, tuning, commands = self.say, self._tuning, self.commands
        advice = Advisor(Diagnosis(tuning.advice, []), say).findings
        shown = json.dumps(edits.mask_sensitive(tuning.patch, ()), ensure_ascii=False, separators=(",", ":"))
        patch = [Item(say(f"patch.{name}"), commands=[command]) for name, command in commands.items()]
        patch += [Item(say("patch.content"), [plain(shown, 300)])]
        each = Prose([say("tune.each")] if len(tuning.kept) > 1 else [], "muted")
        by_hand = [Item(one.title, [one.evidence, one.remedy]) for one in advice]
        sections = [
            Section(say("tune.changes"), [each, Items([self._build_item(one) for one in tuning.attempts])]),
            Section(say("patch.title"), [Prose([say("patch.checked")], "muted"), Items(patch)] if tuning.patch else []),
            Section(say("tune.by_hand"), [Items(by_hand)]),
            Section(
                say("tune.passed_over"), [Bullets([translate_ref("passed", line, say) for line in tuning.skip_notes])]
            ),
        ]
        return [section for section in sections if not all(map(is_empty, section.blocks))]

    @property
    def plan(self) -> list[str]:
        titles = [
            f"- {describe_candidate(one.candidate, self.say)}"
            for one in self._tuning.attempts
            if one.outcome == "untried"
        ]
        return [*self.sides, *([self.say("tune.will_try"), *titles] if titles else [])]

    def as_json(self) -> Json:
        """Add the patches, which `result.json` leaves out because they can hold a whole list of the config."""
        return super().as_json() | {"patch": self._tuning.patch, "undo": self._tuning.undo}

    def _own_json(self) -> Json:
        tuning = self._tuning
        changes = [
            {
                "id": one.candidate.id,
                "title": describe_candidate(one.candidate, self.say),
                "names": list(one.candidate.names),
                "outcome": one.outcome,
                "gives_up": self._describe_tradeoff(one.candidate),
                "measured": trial_view.as_json(one.trial) if one.trial and one.trial.rounds else None,
            }
            for one in tuning.attempts
        ]
        return {
            "usage_known": tuning.is_usage_known,
            "changes": changes,
            "commands": self.commands or None,
        }


def _quote_path(path: str) -> str:
    """Quote a path for a shell. A leading ~ stays outside the quotes, so that it is expanded."""
    short = paths.abbreviate_home(Path(path))
    return f"~/{shlex.quote(short[2:])}" if short.startswith("~/") else shlex.quote(path)
