"""Set up an experiment and store its outcome, whether it runs in a terminal or detached."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...core import writing
from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json
from ...experiments import ab, deep_look, folder, tune
from ...experiments.change import SetupChange
from ...experiments.options import ExperimentOptions, RealModelOptions
from ...experiments.report.ab_view import MockAbView, RealAbView
from ...experiments.report.deep_view import DeepView
from ...experiments.report.experiment_view import ExperimentView, Work
from ...experiments.report.tune_view import PATCHES, TuneView
from ...openclaw.gateway.provision import Announce
from ...render import html
from ...render.text import Translator


@dataclass(frozen=True)
class ExperimentRequest:
    kind: Literal["ab", "tune", "deep"]
    options: ExperimentOptions
    change: SetupChange = field(default_factory=SetupChange)  # Only `ab` has one.

    @classmethod
    def from_json(cls, values: Json) -> "ExperimentRequest":
        """Read back what `asdict` gave to a detached job."""
        real = values["options"]["real"]
        options = ExperimentOptions(**values["options"] | {"real": real and RealModelOptions(**real)})
        return cls(values["kind"], options, SetupChange(**values["change"]))

    def set_up(self, announce: Announce) -> Work:
        if not self.options.dry_run:
            folder.check_writable()
        if self.kind == "ab":
            return ab.set_up_experiment(self.change, self.options, announce)
        return (tune.set_up_tuning if self.kind == "tune" else deep_look.set_up_deep_look)(self.options, announce)


def build_view(work: Work, say: Translator, folder: Path | None = None) -> ExperimentView:
    match work:
        case ab.MockExperiment():
            return MockAbView(work, say, folder)
        case ab.RealExperiment():
            return RealAbView(work, say, folder)
        case tune.Tuning():
            return TuneView(work, say, folder)
    return DeepView(work, say, folder)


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
        """Write the result. If that fails, still return it to be shown, since it took minutes or tokens."""
        view = build_view(work, self._say)
        if view.problem and not view.has_result:
            raise view.problem
        try:
            self._folder = self._folder or folder.create_folder(view.kind)
            stored = self._write(work, self._folder)
        except BadInput as problem:
            return StoredExperiment(view, view.problem or problem)
        return StoredExperiment(stored, view.problem)

    def _write(self, work: Work, folder: Path) -> ExperimentView:
        view = build_view(work, self._say, folder)
        for name, content in (view.files_to_store | {"result.json": view.build_stored_json()}).items():
            if content:
                writing.write_atomically(folder / name, writing.format_json(content), private=name in PATCHES.values())
        writing.write_atomically(folder / "report.html", html.render_page(view.build_report(), self._say))
        return view
