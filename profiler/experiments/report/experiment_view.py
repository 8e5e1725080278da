"""What the results of `ab`, `tune` and `doctor --deep` have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from ... import VERSION
from ...core.errors import ClawprofError, ModelFailed
from ...core.json_access import Json
from ...openclaw.clone.source_setup import SourceSetup
from ...openclaw.events.messages import strip_model_path
from ...render.report import Bullets, Graphic, Header, Items, PageSettings, PerOutput, Prose, Report, Section, is_empty
from ...render.text import Translator
from ...speed.report.advice import translate_ref
from ..ab import MockExperiment, RealExperiment
from ..deep_look import DeepLook
from ..folder import SCHEMA_VERSION
from ..tune import Tuning

Work = MockExperiment | RealExperiment | Tuning | DeepLook


def section_lines(section: Section) -> Iterator[str]:
    """Write a section as lines for a chat. Its tables are left to the report."""
    lines: list[str] = []
    for block in section.blocks:
        if isinstance(block, Prose) and block.tone != "muted":
            lines += block.lines
        elif isinstance(block, Bullets):
            lines += (f"- {line}" for line in block.lines)
        elif isinstance(block, Items):
            for item in block.items:
                commands = (f"`{command}`" for command in item.commands)
                body = " ".join([*item.lines[:2], *commands])
                lines.append(" · ".join(filter(None, (f"- {item.heading}", body))))
    if any(lines):
        yield from (section.title, *lines)


class ExperimentView(ABC):
    kind: str

    def __init__(self, work: Work, say: Translator, folder: Path | None = None) -> None:
        """Without a `folder`, nothing has been stored."""
        self._work, self.say, self.folder = work, say, folder

    @property
    @abstractmethod
    def verdict(self) -> str | None: ...

    @property
    @abstractmethod
    def headline(self) -> str: ...

    @property
    @abstractmethod
    def sides(self) -> list[str]:
        """Describe the set-ups, in one line each."""

    @property
    @abstractmethod
    def sections(self) -> list[Section]: ...

    @abstractmethod
    def _own_json(self) -> Json: ...

    def _describe_setup(self, key: str, source: SourceSetup) -> str:
        return self.say(key, version=source.installation.version, model=strip_model_path(source.models[0]))

    @property
    def plan(self) -> list[str]:
        """Describe what is about to be tried."""
        return self.sides

    @property
    def cost_lines(self) -> list[str]:
        return [self.say("mock.free")]

    @property
    def problem(self) -> ClawprofError | None:
        """Return the error that fails the command. A release that cannot run the set-up is a finding, not an error."""
        return None if self.verdict == "rejected" else self._work.outcome.error

    @property
    def has_result(self) -> bool:
        """Whether there is anything to store, even after a problem."""
        return False

    @property
    def badges(self) -> list[str]:
        return [self.say("mock.badge")]

    @property
    def scores(self) -> list[str] | None:
        return None

    @property
    def result_lines(self) -> list[str]:
        return []

    @property
    def spending(self) -> str:
        return self.say("mock.spent")

    @property
    def files_to_store(self) -> dict[str, Json | None]:
        return {}

    @property
    def caveats(self) -> list[str]:
        return [translate_ref("copy", line, self.say) for line in self._work.notes]

    def _describe_limit(self, limit: str) -> str:
        return self.say(f"stopped.{limit}", seconds=self._work.options.max_seconds)

    @property
    def notes(self) -> list[str]:
        say, outcome = self.say, self._work.outcome
        notes = [self._describe_limit(outcome.stopped)] if outcome.stopped and outcome.stopped != "failed" else []
        if outcome.error and outcome.failed_side:
            reason = self._describe_failure(outcome.error)
            notes.append(say("stopped.failed", side=outcome.failed_side.upper(), reason=reason))
        return [*notes, *self.caveats]

    def _describe_failure(self, problem: ClawprofError) -> str:
        """Explain a failure. A gateway's own words may hold a path or a value, so they stay out of a stored file."""
        return self.say.problem(problem) if isinstance(problem, ModelFailed) else self.say("stopped.see_error")

    def path(self, name: str) -> str | None:
        return str(self.folder / name) if self.folder else None

    @property
    def files(self) -> list[str]:
        return [self.say("file.report", path=self.path("report.html"))] if self.folder else []

    def proposal_lines(self) -> list[str]:
        """Describe the plan, its caveats and its cost, before any of it is run."""
        return [*self.plan, *self.caveats, *self.cost_lines]

    def build_stored_json(self) -> Json:
        """Build the content of `result.json`."""
        return {
            "schema_version": SCHEMA_VERSION,
            "clawprof_version": VERSION,
            "kind": self.kind,
            "verdict": self.verdict,
            "headline": self.headline,
            "stopped": self._work.outcome.stopped,
            **self._own_json(),
            "notes": self.notes,
        }

    def as_json(self) -> Json:
        return self.build_stored_json() | {"metrics_files": None, "report_file": self.path("report.html")}

    def _list_filled_sections(self) -> list[Section]:
        return [section for section in self.sections if not all(map(is_empty, section.blocks))]

    def build_report(self) -> Report:
        sides = PerOutput(
            [Graphic("experiment.html", "sides", (self.sides, self.scores))], [Prose(self.sides, "muted")]
        )
        blocks = (sides, Prose([self.spending], "muted"))
        verdict = [Prose(self.result_lines)] if self.result_lines else []
        return Report(
            Header(self.say(f"{self.kind}.title"), self.headline, self.badges, blocks, verdict=verdict),
            self._list_filled_sections(),
            self.as_json(),
            notes=self.notes,
            files=self.files,
            page=PageSettings(["experiment.css"]),
        )

    def chat_lines(self) -> list[str]:
        """Summarise the result for a chat, with the most important lines first."""
        lines = [" ".join([self.headline, *(f"[{badge}]" for badge in self.badges)]), *self.sides, *self.result_lines]
        lines += [line for section in self._list_filled_sections() for line in section_lines(section)]
        return list(filter(None, [*lines, *self.notes, self.spending]))
