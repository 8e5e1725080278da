"""What a run settles before it starts: its folder, its record, and what is left to do."""

import glob
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Generic, Protocol, TypeVar

from .. import VERSION
from ..core import paths
from ..core.errors import BadInput, ClawprofError
from ..llm.usage import Prices
from ..openclaw.config.config_file import Config
from .budget import SuiteBudget
from .cluster.worker_messages import WorkerMessages
from .engine import Explain, Grade, WorkerPool
from .estimate import Estimate
from .run_folder import RunFolder
from .run_format import Origin, Row, SuiteRun, SuiteSetup
from .run_options import RawOptions, SuiteOptions
from .selection import TaskSet
from .task import Task

Options = TypeVar("Options", bound=SuiteOptions)
# Each is a task and the number of the sample.
PendingAttempts = list[tuple[Task, int]]


class Wording(Protocol):
    """This gives the lines of the text catalogue in the user's language."""

    def __call__(self, key: str, /, **values: object) -> str: ...
    def problem(self, problem: ClawprofError) -> str: ...


@dataclass(frozen=True)
class RunRequest(Generic[Options]):
    """A suite plans one model's run from this."""

    options: Options  # Those that were not given come from the run that is resumed.
    folder: RunFolder
    earlier: SuiteRun | None
    user: Config
    budget: SuiteBudget
    announce: Callable[[str], None]

    def select_tasks(self, known: TaskSet) -> list[Task]:
        """Return the tasks of the resumed run, and then those that the options choose."""
        ids = [task.id for task in self.earlier.tasks] if self.earlier else []
        tasks = [*(known.tasks[name] for name in ids if name in known.tasks), *known.select(self.options)]
        return list({task.id: task for task in tasks}.values())

    def continue_run(self, now: SuiteRun) -> SuiteRun:
        """A resumed run may grow by tasks and samples. Whatever bears on a score has to stay as it was."""
        if (earlier := self.earlier) is None:
            return now
        if now.setup.my_agent and not earlier.setup.my_agent:
            raise BadInput("resume_without_agent")
        if changed := now.list_changed_parts(earlier):
            raise BadInput("resume_agent_changed", names=", ".join(changed))
        for name in SuiteSetup.model_fields:
            was, wanted = getattr(earlier.setup, name), getattr(now.setup, name)
            if was != wanted and not (name == "network" and was is None):  # Release 1.0.0 did not record it.
                raise BadInput("resume_differs", key=name, was=was, now=wanted)
        planned = {task.id: task for task in earlier.tasks}
        for task in now.tasks:
            # A task that could not be loaded has no attempt yet, and may have been mended.
            if task.id in planned and planned[task.id].digest not in (None, task.digest):
                raise BadInput("resume_task_changed", task=task.id)
        earlier.origin.official &= now.origin.official
        tasks, samples = list((planned | {t.id: t for t in now.tasks}).values()), max(earlier.samples, now.samples)
        return earlier.model_copy(update={"tasks": tasks, "options": now.options, "samples": samples, "stopped": None})


@dataclass(frozen=True)
class Fallback:
    """The plan does without something because of `problem`, unless the user agrees to the `changes` of its options."""

    problem: ClawprofError
    question_key: str
    changes: RawOptions


@dataclass(frozen=True)
class RunPlan(ABC):
    default_parallel: ClassVar[int] = 1

    options: SuiteOptions
    folder: RunFolder
    budget: SuiteBudget
    run: SuiteRun
    tasks: list[Task]
    grade: Grade
    prices: Prices | None
    reply_tokens: int  # No reply of the model's is longer.
    fallback: Fallback | None = field(default=None, kw_only=True)
    # This line of the catalogue says what the user has to agree to before the run starts.
    consent_key: str | None = field(default=None, kw_only=True)

    @abstractmethod
    def estimate(self, tasks: list[Task]) -> Estimate:
        """Estimate the cost of one attempt at each of `tasks`, which may repeat."""

    @abstractmethod
    def open_workers(self, explain: Explain) -> AbstractAsyncContextManager[WorkerPool]:
        """Start up to `most_at_once` workers on this machine."""

    def create_messages(self) -> WorkerMessages:
        """Return what a cluster's workers are sent. They pass it to the suite's `start_remote_worker`."""
        raise BadInput("option_misplaced", option="--scheduler", suite=self.run.suite)

    def describe(self, say: Wording) -> str:
        """Say what is measured. The line comes before the estimate."""
        return say("suite.subject", model=self.run.setup.model)

    def list_warnings(self, say: Wording) -> list[str]:
        """Return the lines that follow the estimate."""
        return []

    def save(self) -> None:
        self.folder.save(self.run)

    def discard(self) -> None:
        """Undo `save`, so that a command that failed at the start can be put right and given again."""
        self.folder.discard()

    @property
    def most_at_once(self) -> int:
        """Unless `--parallel` is given, a cluster makes as many attempts at once as its workers have threads."""
        options = self.options
        usual = sys.maxsize if options.scheduler else self.default_parallel
        workers = options.parallel if "parallel" in options.model_fields_set else usual
        return min(workers, options.max_requests or sys.maxsize)

    def find_pending(self) -> PendingAttempts:
        """List every task once before any twice, so that a run that is cut short still covers them."""
        retry, rows = self.options.retry_errors, self.folder.rows().values()
        done = {row.slot for row in rows if row.gradable or not (retry or row.cut_short or self._was_redone(row))}
        return [(t, n) for n in range(1, self.run.samples + 1) for t in self.tasks if (t.id, n) not in done]

    def _was_redone(self, row: Row) -> bool:
        stored = self.folder.attempt(*row.slot).attempt()
        return stored is not None and stored.started_at != row.started_at

    def estimate_pending(self, pending: PendingAttempts) -> Estimate:
        return self.estimate([task for task, _ in pending if not task.skip_reason])


def build_record(suite: str, options: SuiteOptions, setup: SuiteSetup, origin: Origin, tasks: list[Task]) -> SuiteRun:
    return SuiteRun(
        clawprof=VERSION,
        suite=suite,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        setup=setup,
        origin=origin,
        samples=options.samples,
        options=options.to_stored(),
        tasks=[task.to_record() for task in tasks],
    )


def get_output(options: SuiteOptions) -> Path:
    return options.output or paths.get_home_dir() / "suites"


def read_stored_runs(suite: str, options: SuiteOptions, prefix: str = "") -> list[tuple[RunFolder, SuiteRun]]:
    """Return the suite's runs, the latest first."""
    paths = sorted(get_output(options).glob(f"{glob.escape(prefix)}*/run.json"), key=os.path.getmtime, reverse=True)
    runs: list[tuple[RunFolder, SuiteRun]] = []
    for folder in (RunFolder(path.parent) for path in paths):
        try:
            runs.append((folder, folder.run()))
        except BadInput:
            if not runs:  # It may be the very run that is meant.
                raise
    return sorted((pair for pair in runs if pair[1].suite == suite), key=lambda pair: pair[1].started, reverse=True)


def make_run_name(suite: str) -> str:
    return f"{suite}_{datetime.now():%Y%m%d_%H%M%S}"


def choose_folder(suite: str, options: SuiteOptions) -> RunFolder:
    output, resuming = get_output(options), options.resume or options.retry_errors
    if resuming and not options.run_name:
        if runs := read_stored_runs(suite, options):
            return runs[0][0]
        raise BadInput("nothing_to_resume", path=output)
    folder = RunFolder(output / (options.run_name or make_run_name(suite)))
    while not options.run_name and os.path.lexists(folder.path):  # Another run began in the same second.
        folder = RunFolder(output / f"{make_run_name(suite)}_{datetime.now():%f}")
    used = os.path.isdir(folder.path) and any(name != ".lock" for name in os.listdir(folder.path))
    if used and not (resuming and folder.exists):
        raise BadInput("run_exists", path=folder.path)
    return folder
