"""What the results of `ab` and `tune` have in common. The terminal, the page and the agent's summary show this."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from ... import VERSION
from ...core.errors import ClawprofError
from ...core.json_access import Json
from ...render import units
from ...render.text import Translator
from ...speed.report.advice import worded
from ..ab import Experiment
from ..folder import SCHEMA_VERSION
from ..options import ExperimentCost
from ..tune import Tuning
from . import trial_view
from .trial_view import TrialView


@dataclass(frozen=True)
class Item:
    title: str
    status: str = ""  # As the page colours it.
    word: str = ""
    lines: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    title: str
    items: list[Item] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def cost_lines(cost: ExperimentCost, say: Translator) -> list[str]:
    least, most = (min(round(tokens, -4), cost.limit) for tokens in (cost.least_tokens, cost.most_tokens))
    tokens, usd = ("cost.tokens", "cost.usd") if least < most else ("cost.tokens_one", "cost.usd_one")
    lines = [say(tokens, least=units.whole(least), most=units.whole(most))]
    if price := cost.usd_per_million:
        lines.append(say(usd, least=units.dollars(least * price / 1e6), most=units.dollars(most * price / 1e6)))
    lines.append(say("cost.limits", rounds=cost.max_rounds, tokens=units.whole(cost.limit)))
    short = (
        [say("cost.short", tokens=units.whole(round(cost.least_tokens, -4)))] if cost.least_tokens > cost.limit else []
    )
    return [say.sentences(lines), *short]


class ExperimentView(ABC):
    kind: str

    def __init__(self, work: Experiment | Tuning, say: Translator, folder: Path | None = None) -> None:
        """Without a `folder`, nothing has been stored."""
        self._work, self.say, self.folder, trial = work, say, folder, work.trial
        self.trial = TrialView(trial, trial.a, trial.b, say) if trial.a and trial.b else None

    @property
    @abstractmethod
    def headline(self) -> str: ...

    @property
    @abstractmethod
    def sides(self) -> list[str]:
        """What A and B are."""

    @property
    @abstractmethod
    def sections(self) -> list[Section]: ...

    @property
    @abstractmethod
    def plan(self) -> list[str]:
        """What is about to be tried."""

    @abstractmethod
    def _own_json(self) -> Json: ...

    @property
    def verdict(self) -> str:
        return self._work.verdict

    @property
    def problem(self) -> ClawprofError | None:
        """One that makes the command fail. A release that cannot run the set-up is a finding."""
        return None if self.verdict == "rejected" else self._work.trial.problem

    @property
    def badges(self) -> list[str]:
        return self.trial.badges if self.trial else []

    @property
    def lead(self) -> list[str]:
        return self.trial.lines if self.trial else []

    @property
    def spending(self) -> str:
        spent, trial = self._work.budget.spent, self._work.trial
        rounds = self.say("trial.rounds", rounds=trial.rounds) if trial.rounds else ""
        key = "trial.spent" if self._work.budget.spent_source == "measured" else "trial.spent_roughly"
        return self.say.sentences([rounds, self.say(key if spent else "trial.free", tokens=units.whole(spent))])

    @property
    def caveats(self) -> list[str]:
        return [worded("copy", line, self.say) for line in self._work.notes]

    @property
    def notes(self) -> list[str]:
        say, trial, terms = self.say, self._work.trial, self._work.terms
        limits = {"rounds": terms.max_rounds, "tokens": units.whole(terms.max_tokens)}
        notes = [say(f"stopped.{trial.stopped}", **limits)] if trial.stopped in ("max_rounds", "max_tokens") else []
        if trial.problem and trial.failed_side:
            notes.append(say("stopped.failed", side=trial.failed_side.upper(), reason=self._reason(trial.problem)))
        notes += [say(f"stopped.{trial.stopped}")] if trial.stopped in ("interrupted", "killed") else []
        return [*notes, *self.caveats, *(self.trial.failures + self.trial.notes if self.trial else [])]

    def _reason(self, problem: ClawprofError) -> str:
        """A gateway's own words may hold a path or a value, and stay out of a stored file."""
        return self.say.problem(problem) if problem.key.startswith("model_") else self.say("stopped.see_error")

    def path(self, name: str) -> str | None:
        return str(self.folder / name) if self.folder else None

    @property
    def files(self) -> list[str]:
        return [self.say("file.report", path=self.path("report.html"))] if self.folder else []

    def proposal(self) -> list[str]:
        """All that is known before a token is spent."""
        return [*self.plan, *self.caveats, *(cost_lines(self._work.cost, self.say) if self._work.cost else [])]

    def content(self) -> Json:
        """What `result.json` holds."""
        work, trial, cost = self._work, self.trial, self._work.cost
        results = [side for side in (work.trial.a, work.trial.b) if side]
        return {
            "schema_version": SCHEMA_VERSION,
            "clawprof_version": VERSION,
            "kind": self.kind,
            "verdict": self.verdict,
            "headline": self.headline,
            **trial_view.as_json(work.trial),
            "confidence": work.trial.rule.confidence,
            "simulated": any(result.model.simulated for result in results) if results else None,
            "partial": any(result.is_partial for result in results) if results else None,
            "tokens": work.budget.spent,
            "tokens_source": work.budget.spent_source,
            "expected_tokens": cost and [round(cost.least_tokens), round(cost.most_tokens)],
            **self._own_json(),
            "comparison": trial and trial.comparison_json(),
            "notes": self.notes,
        }

    def as_json(self) -> Json:
        measured = self.folder and self.trial
        metrics = {side: self.path(f"{side}.json") for side in trial_view.SIDES} if measured else None
        return self.content() | {"metrics_files": metrics, "report_file": self.path("report.html")}

    def chat_lines(self) -> list[str]:
        """The most important first."""
        lines = [" ".join([self.headline, *(f"[{badge}]" for badge in self.badges)]), *self.sides, *self.lead]
        lines += [self.trial.cause] if self.trial else []
        for section in self.sections:
            lines += [section.title, *section.lines]
            for item in section.items:
                heading = " · ".join(filter(None, (item.title, item.word)))
                lines += [" ".join([f"- {heading}", *item.lines[:2], *(f"`{command}`" for command in item.commands)])]
        return list(filter(None, [*lines, *self.notes, self.spending]))
