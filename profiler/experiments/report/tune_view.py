"""The result of `tune`."""

import json
import os
import shlex
from pathlib import Path

from ...core import paths
from ...core.json_access import Json
from ...openclaw.config import edits
from ...render import units
from ...render.report import Bullets, Item, Items, Prose, Section, Styled, Tone
from ...render.text import Translator, join_first, plain
from ...speed.findings.finding import Diagnosis
from ...speed.report.advice import Advisor, translate_ref
from ..candidates import Candidate
from ..tune import CandidateResult, Tuning
from .comparison_view import ComparisonView
from .experiment_view import ExperimentView

PATCHES = {"apply": "patch.json", "undo": "undo.json"}
_MOST_NAMED = 12
_TONES: dict[str, Tone] = {"kept": "good", "failed": "bad", "invalid": "bad"}


def describe_candidate(candidate: Candidate, say: Translator) -> str:
    names = candidate.names
    if candidate.id in ("window", "thinking"):
        return say(f"candidate.{candidate.id}", before=say.of("thinking", names[0]), after=say.of("thinking", names[1]))
    return say(f"candidate.{candidate.id}", count=len(names), names=join_first(names, 3))


class TuneView(ExperimentView):
    kind = "tune"

    def __init__(self, work: Tuning, say: Translator, folder: Path | None = None) -> None:
        super().__init__(work, say, folder)
        self._tuning, self._comparison = work, ComparisonView(work.outcome, work.prediction, say)

    @property
    def verdict(self) -> str:
        return self._tuning.verdict

    @property
    def headline(self) -> str:
        is_too_small = self.verdict == "nothing_to_gain" and self._tuning.kept
        return self.say("tune.too_small" if is_too_small else f"tune.{self.verdict}")

    @property
    def sides(self) -> list[str]:
        if not self._tuning.outcome.a:
            return [self._describe_setup("side.only", self._tuning.source)]
        kept = self.say("side.kept")
        return [self._describe_setup("side.yours", self._tuning.source), kept]

    @property
    def result_lines(self) -> list[str]:
        return self._comparison.lines

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self._comparison.notes]

    @property
    def files_to_store(self) -> dict[str, Json | None]:
        return {PATCHES["undo"]: self._tuning.undo, PATCHES["apply"]: self._tuning.patch}

    def _describe_tradeoff(self, candidate: Candidate) -> str:
        return self.say(f"gives_up.{candidate.id}", names=join_first(candidate.names, _MOST_NAMED))

    def _describe_saving(self, tried: CandidateResult) -> str:
        tokens, ms = tried.saved_tokens, tried.saved_start_ms
        lines = [self.say("attempt.tokens", tokens=units.whole(tokens))] if tokens and tried.outcome == "kept" else []
        return self.say.sentences(lines + ([self.say("attempt.start", time=units.duration(ms))] if ms else []))

    def _build_item(self, tried: CandidateResult) -> Item:
        candidate, commands = tried.candidate, []
        lines = [self._describe_saving(tried), self._describe_tradeoff(candidate) if tried.outcome == "kept" else ""]
        if tried.outcome == "needs_model":
            lines = [self._describe_tradeoff(candidate), self.say("attempt.needs_model")]
            typed = (f"--set={edits.format_key(one.path)}={json.dumps(one.value)}" for one in candidate.settings)
            commands = [shlex.join(["clawprof", "ab", *typed])]
        status = Styled(self.say(f"outcome.{tried.outcome}"), _TONES.get(tried.outcome, "fair"))
        return Item(describe_candidate(candidate, self.say), [*filter(None, lines)], commands, status)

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
        confirm = (
            say("behaviour.confirm_tune", path=paths.abbreviate_home(self.folder / PATCHES["apply"]))
            if commands and self.folder
            else ""
        )
        return [
            Section(say("tune.changes"), [each, Items([self._build_item(one) for one in tuning.attempts])]),
            Section(say("patch.title"), [Prose([say("patch.checked")], "muted"), Items(patch)] if tuning.patch else []),
            *self._comparison.build_sections(confirm),
            Section(say("tune.by_hand"), [Items(by_hand)]),
            Section(
                say("tune.passed_over"), [Bullets([translate_ref("passed", line, say) for line in tuning.skip_notes])]
            ),
        ]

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
                "measured": None
                if one.saved_tokens is None
                else {"saved_tokens": one.saved_tokens, "saved_start_ms": round(one.saved_start_ms)},
            }
            for one in tuning.attempts
        ]
        return self._comparison.as_json() | {
            "usage_known": tuning.is_usage_known,
            "changes": changes,
            "commands": self.commands or None,
        }


def _quote_path(path: str) -> str:
    """Quote a path for a shell. A leading ~ stays outside the quotes, so that it is expanded."""
    short = paths.abbreviate_home(Path(path))
    return f"~/{shlex.quote(short[2:])}" if short.startswith("~/") else shlex.quote(path)
