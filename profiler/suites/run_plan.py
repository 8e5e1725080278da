"""What every suite's run settles first: its folder, and what is left to do there."""

import glob
import os
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..core import paths
from ..core.errors import BadInput
from ..core.json_access import Json
from . import run_options
from .budget import SuiteBudget
from .engine import Grade
from .run_folder import RunFolder
from .run_format import Row, SuiteRun, SuiteSetup
from .run_options import SuiteOptions
from .selection import TaskSet
from .task import Task

_SCREENS_AT_ONCE = 4


@dataclass(frozen=True)
class RunPlan:
    options: SuiteOptions
    folder: RunFolder
    run: SuiteRun
    tasks: list[Task]
    grade: Grade
    budget: SuiteBudget

    @property
    def most_at_once(self) -> int:
        """A cluster has as many lanes as its workers have threads, unless `--parallel` is given."""
        asked = self.options
        usual = sys.maxsize if asked.scheduler else _SCREENS_AT_ONCE if self.run.suite == "cua" else 1
        return min(asked.parallel if "parallel" in asked.model_fields_set else usual, asked.max_requests or sys.maxsize)

    def save(self) -> None:
        self.folder.save(self.run)

    def wanted(self, done: dict[tuple[str, int], Row]) -> list[tuple[Task, int]]:
        """Every task once before any twice, so that a run that is cut short still covers them."""
        again = self.options.retry_errors
        kept = {slot for slot, row in done.items() if row.gradable or not (again or row.cut_short or self._redone(row))}
        return [(t, n) for n in range(1, self.run.samples + 1) for t in self.tasks if (t.id, n) not in kept]

    def _redone(self, row: Row) -> bool:
        stored = self.folder.attempt(*row.slot).attempt()
        return stored is not None and stored.started_at != row.started_at


def output_of(asked: SuiteOptions) -> Path:
    return asked.output or paths.home() / "suites"


def stored_runs(asked: SuiteOptions, prefix: str = "") -> list[tuple[RunFolder, SuiteRun]]:
    """Of the same suite, the latest first."""
    paths = sorted(output_of(asked).glob(f"{glob.escape(prefix)}*/run.json"), key=os.path.getmtime, reverse=True)
    runs: list[tuple[RunFolder, SuiteRun]] = []
    for folder in (RunFolder(path.parent) for path in paths):
        try:
            runs.append((folder, folder.run()))
        except BadInput:
            if not runs:  # It may be the very run that is meant.
                raise
    own = [(folder, run) for folder, run in runs if run.suite == run_options.name_of(asked.suite)]
    return sorted(own, key=lambda pair: pair[1].started, reverse=True)


def new_name(suite: str) -> str:
    return f"{suite}_{datetime.now():%Y%m%d_%H%M%S}"


def folder_for(asked: SuiteOptions) -> RunFolder:
    output, suite = output_of(asked), run_options.name_of(asked.suite)
    resuming = asked.resume or asked.retry_errors
    if resuming and not asked.run_name:
        if own := stored_runs(asked):
            return own[0][0]
        raise BadInput("nothing_to_resume", path=output)
    folder = RunFolder(output / (asked.run_name or new_name(suite)))
    while not asked.run_name and os.path.lexists(folder.path):  # Another began in the same second.
        folder = RunFolder(output / f"{new_name(suite)}_{datetime.now():%f}")
    used = os.path.isdir(folder.path) and any(name != ".lock" for name in os.listdir(folder.path))
    if used and not (resuming and folder.exists):
        raise BadInput("run_exists", path=folder.path)
    return folder


def begun(values: Json) -> tuple[SuiteOptions, RunFolder, SuiteRun | None]:
    """The options, over those of the run that is resumed, if one is."""
    asked = run_options.checked(values)
    folder = folder_for(asked)
    if not folder.exists:
        return asked, folder, None
    earlier = folder.run()
    if earlier.suite != (name := run_options.name_of(asked.suite)):
        raise BadInput("other_suite", path=folder.path, found=earlier.suite, wanted=name)
    kept = earlier.setup.model_dump(include={"openclaw", "model"}, exclude_none=True) | earlier.options
    return run_options.resumed(kept, values), folder, earlier


def with_earlier(chosen: list[Task], known: TaskSet, earlier: SuiteRun | None) -> list[Task]:
    before = [known.tasks[task.id] for task in (earlier.tasks if earlier else ()) if task.id in known.tasks]
    return list({task.id: task for task in [*before, *chosen]}.values())


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def continued(earlier: SuiteRun | None, now: SuiteRun) -> SuiteRun:
    """It may grow by tasks and samples. Whatever bears on a score stays as it was."""
    if earlier is None:
        return now
    for name in SuiteSetup.model_fields:
        was, wanted = getattr(earlier.setup, name), getattr(now.setup, name)
        if was != wanted and not (name == "network" and was is None):  # Release 1.0.0 did not record it.
            raise BadInput("resume_differs", key=name, was=was, now=wanted)
    planned = {task.id: task for task in earlier.tasks}
    for task in now.tasks:
        # One that could not be loaded has no attempt yet, and may have been mended.
        if task.id in planned and planned[task.id].digest not in (None, task.digest):
            raise BadInput("resume_task_changed", task=task.id)
    grown: Json = {"tasks": list((planned | {t.id: t for t in now.tasks}).values()), "options": now.options}
    earlier.origin.official &= now.origin.official
    return earlier.model_copy(update=grown | {"samples": max(earlier.samples, now.samples), "stopped": None})
