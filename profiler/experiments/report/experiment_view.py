"""What the results of `ab` and `tune` have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from ... import VERSION
from ...core.cost_estimate import CostEstimate
from ...core.errors import ClawprofError, ModelFailed
from ...core.json_access import Json
from ...render import units
from ...render.cost import describe_cost
from ...render.report import Bullets, Graphic, Header, Items, PageSettings, PerOutput, Prose, Report, Section
from ...render.text import Translator
from ...speed.report.advice import translate_ref
from ..ab import Experiment
from ..folder import SCHEMA_VERSION
from ..options import ExperimentOptions
from ..tune import Tuning
from . import trial_view
from .trial_view import TrialView


def _cost_lines(cost: CostEstimate, options: ExperimentOptions, say: Translator) -> list[str]:
    limit, needed = options.max_tokens, round(cost.least_tokens, -4)
    capped = CostEstimate(min(needed, limit), min(round(cost.most_tokens, -4), limit), cost.usd_per_million)
    limits = say("cost.limits", rounds=options.max_rounds, tokens=units.whole(limit))
    too_low = [say("cost.short", tokens=units.whole(needed))] if cost.least_tokens > limit else []
    return [say.sentences([describe_cost(capped, say), limits]), *too_low]


def section_lines(section: Section) -> Iterator[str]:
    """Write a section as lines for a chat."""
    yield section.title
    for block in section.blocks:
        if isinstance(block, Prose):
            yield from block.lines
        elif isinstance(block, Bullets):
            yield from (f"- {line}" for line in block.lines)
        elif isinstance(block, Items):
            for item in block.items:
                yield " ".join([f"- {item.heading}", *item.lines[:2], *(f"`{command}`" for command in item.commands)])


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
        """Describe A and B, in one line each."""

    @property
    @abstractmethod
    def sections(self) -> list[Section]: ...

    @property
    @abstractmethod
    def plan(self) -> list[str]:
        """Describe what is about to be tried."""

    @abstractmethod
    def _own_json(self) -> Json: ...

    @property
    def verdict(self) -> str:
        return self._work.verdict

    @property
    def problem(self) -> ClawprofError | None:
        """Return the error that fails the command. A release that cannot run the set-up is a finding, not an error."""
        return None if self.verdict == "rejected" else self._work.trial.error

    @property
    def badges(self) -> list[str]:
        return self.trial.badges if self.trial else []

    @property
    def result_lines(self) -> list[str]:
        return self.trial.lines if self.trial else []

    @property
    def spending(self) -> str:
        spent, trial = self._work.budget.spent, self._work.trial
        rounds = self.say("trial.rounds", rounds=trial.rounds) if trial.rounds else ""
        key = "trial.spent" if self._work.budget.spent_source == "measured" else "trial.spent_roughly"
        return self.say.sentences([rounds, self.say(key if spent else "trial.free", tokens=units.whole(spent))])

    @property
    def caveats(self) -> list[str]:
        return [translate_ref("copy", line, self.say) for line in self._work.notes]

    @property
    def notes(self) -> list[str]:
        say, trial, options = self.say, self._work.trial, self._work.options
        limits = {"rounds": options.max_rounds, "tokens": units.whole(options.max_tokens)}
        notes = [say(f"stopped.{trial.stopped}", **limits)] if trial.stopped in ("max_rounds", "max_tokens") else []
        if trial.error and trial.failed_side:
            notes.append(
                say("stopped.failed", side=trial.failed_side.upper(), reason=self._describe_failure(trial.error))
            )
        notes += [say(f"stopped.{trial.stopped}")] if trial.stopped in ("interrupted", "killed") else []
        return [*notes, *self.caveats, *(self.trial.failures + self.trial.notes if self.trial else [])]

    def _describe_failure(self, problem: ClawprofError) -> str:
        """Explain a failure. A gateway's own words may hold a path or a value, so they stay out of a stored file."""
        return self.say.problem(problem) if isinstance(problem, ModelFailed) else self.say("stopped.see_error")

    def path(self, name: str) -> str | None:
        return str(self.folder / name) if self.folder else None

    @property
    def files(self) -> list[str]:
        return [self.say("file.report", path=self.path("report.html"))] if self.folder else []

    def proposal_lines(self) -> list[str]:
        """Describe the plan, its caveats and its cost, before a token is spent."""
        work = self._work
        return [*self.plan, *self.caveats, *(_cost_lines(work.cost, work.options, self.say) if work.cost else [])]

    def build_stored_json(self) -> Json:
        """Build the content of `result.json`."""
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
        return self.build_stored_json() | {"metrics_files": metrics, "report_file": self.path("report.html")}

    def build_report(self) -> Report:
        trial = self.trial
        sides = PerOutput(
            [Graphic("experiment.html", "sides", (self.sides, trial and trial.scores))], [Prose(self.sides, "muted")]
        )
        verdict = [Prose(self.result_lines), Prose([trial.cause], "strong")] if trial else []
        blocks = (sides, Prose([self.spending], "muted"))
        return Report(
            Header(self.say(f"{self.kind}.title"), self.headline, self.badges, blocks, verdict=verdict),
            [*self.sections, *(trial.sections() if trial else [])],
            self.as_json(),
            notes=self.notes,
            files=self.files,
            page=PageSettings(["experiment.css"]),
        )

    def chat_lines(self) -> list[str]:
        """Summarise the result for a chat, with the most important lines first."""
        lines = [" ".join([self.headline, *(f"[{badge}]" for badge in self.badges)]), *self.sides, *self.result_lines]
        lines += [self.trial.cause] if self.trial else []
        lines += [line for section in self.sections for line in section_lines(section)]
        return list(filter(None, [*lines, *self.notes, self.spending]))
