"""Set up an experiment and store its outcome, whether it runs in a terminal or detached."""

from dataclasses import asdict, dataclass
from pathlib import Path

from ...core import writing
from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json
from ...experiments import ab, folder, tune
from ...experiments.change import SetupChange
from ...experiments.options import ExperimentOptions
from ...experiments.report.ab_view import AbView
from ...experiments.report.experiment_view import ExperimentView
from ...experiments.report.tune_view import PATCHES, TuneView
from ...openclaw.gateway.provision import Announce
from ...render import html
from ...render.text import Translator

Work = ab.Experiment | tune.Tuning


@dataclass(frozen=True)
class ExperimentRequest:
    options: ExperimentOptions
    change: SetupChange | None  # `ab` has one, and `tune` does not.

    @classmethod
    def from_json(cls, values: Json) -> "ExperimentRequest":
        change = SetupChange(**values["change"]) if "change" in values else None
        return cls(ExperimentOptions(**values["terms"]), change)

    def to_json(self) -> Json:
        """Return the values that a detached job reads back with `from_json`."""
        change = {"change": asdict(self.change)} if self.change else {}
        return change | {"terms": asdict(self.options)}

    def set_up(self, announce: Announce) -> Work:
        if not self.options.dry_run:
            folder.check_writable()
        if self.change:
            return ab.set_up_experiment(self.change, self.options, announce)
        return tune.set_up_tuning(self.options, announce)


def build_view(work: Work, say: Translator, folder: Path | None = None) -> ExperimentView:
    return AbView(work, say, folder) if isinstance(work, ab.Experiment) else TuneView(work, say, folder)


@dataclass(frozen=True)
class StoredExperiment:
    view: ExperimentView
    problem: ClawprofError | None


class ExperimentStore:
    """Writes an experiment's folder, and creates it only when there is something to put into it."""

    def __init__(self, say: Translator) -> None:
        self._say = say
        self._folder: Path | None = None

    def store(self, work: Work) -> StoredExperiment:
        """Write the result. If that fails, still return it to be shown, since its tokens are spent."""
        view = build_view(work, self._say)
        if view.problem and not work.budget.spent:
            raise view.problem
        try:
            self._folder = self._folder or folder.create_folder(view.kind)
            stored = self._write(work, self._folder)
        except BadInput as problem:
            return StoredExperiment(view, view.problem or problem)
        return StoredExperiment(stored, view.problem)

    def _write(self, work: Work, folder: Path) -> ExperimentView:
        view = build_view(work, self._say, folder)
        files = {"a.json": work.trial.a and work.trial.a.to_json(), "b.json": work.trial.b and work.trial.b.to_json()}
        if isinstance(work, tune.Tuning):
            files |= {PATCHES["undo"]: work.undo, PATCHES["apply"]: work.patch}
        for name, content in (files | {"result.json": view.build_stored_json()}).items():
            if content:
                writing.write_atomically(folder / name, writing.format_json(content), private=name in PATCHES.values())
        writing.write_atomically(folder / "report.html", html.render_page(view.build_report(), self._say))
        return view
