"""What `ab` and `tune` do, whether in a terminal or detached: begin, and store the outcome."""

from dataclasses import dataclass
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


def begin(values: Json, announce: Announce) -> Work:
    """`values` has the `terms`, and for `ab` the `change`."""
    terms = ExperimentOptions(**values["terms"])
    if not terms.dry_run:
        folder.check_writable()
    return (
        ab.set_up_experiment(SetupChange(**values["change"]), terms, announce)
        if "change" in values
        else tune.set_up_tuning(terms, announce)
    )


def view_of(work: Work, say: Translator, folder: Path | None = None) -> ExperimentView:
    return AbView(work, say, folder) if isinstance(work, ab.Experiment) else TuneView(work, say, folder)


@dataclass(frozen=True)
class StoredExperiment:
    view: ExperimentView
    problem: ClawprofError | None


class ExperimentStore:
    """An experiment's folder, which is made when there is first something to put into it."""

    def __init__(self, say: Translator) -> None:
        self._say = say
        self._folder: Path | None = None

    def store(self, work: Work) -> StoredExperiment:
        """The tokens are spent, so a result that cannot be written is still shown."""
        view = view_of(work, self._say)
        if view.problem and not work.budget.spent:
            raise view.problem
        try:
            self._folder = self._folder or folder.create_folder(view.kind)
            stored = self._write(work, self._folder)
        except BadInput as problem:
            return StoredExperiment(view, view.problem or problem)
        return StoredExperiment(stored, view.problem)

    def _write(self, work: Work, folder: Path) -> ExperimentView:
        view = view_of(work, self._say, folder)
        files = {"a.json": work.trial.a and work.trial.a.to_json(), "b.json": work.trial.b and work.trial.b.to_json()}
        if isinstance(work, tune.Tuning):
            files |= {PATCHES["undo"]: work.undo, PATCHES["apply"]: work.patch}
        for name, content in (files | {"result.json": view.content()}).items():
            if content:
                writing.write_atomically(folder / name, writing.format_json(content), private=name in PATCHES.values())
        writing.write_atomically(folder / "report.html", html.render_page(view.build_report(), self._say))
        return view
