"""What shared code may ask of a kind of suite. `AgentSuite` and `DirectSuite` answer most of it.

Reports and the board import a suite's module too, so that module imports whatever is slow inside its methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterable
from contextlib import AbstractContextManager, AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from ..core.errors import BadInput, ClawprofError
from ..core.json_access import Json
from ..core.record import Record
from .accuracy_statistics import Weights
from .cluster.worker_messages import RemoteWorker
from .run_folder import RunFolder
from .run_options import SuiteOptions
from .run_plan import Options, RunPlan, RunRequest, Wording
from .selection import TaskSet
from .task import Snapshots

if TYPE_CHECKING:
    from ..render.progress import Progress
    from .report.check_view import CheckView
    from .report.suite_view import SuiteView
    from .summary import Summary

T = TypeVar("T")


class Runner(Protocol):
    def __call__(self, work: Coroutine[Any, Any, T], /) -> T: ...


@dataclass(frozen=True)
class Console:
    """A suite reaches the user through this while a command works."""

    say: Wording
    tell: Callable[[str], None]
    announce_download: Callable[[str], None]
    show_progress: Callable[[str], AbstractContextManager["Progress"]]
    # Both cancel the work when the user stops the command. The first returns the error, and the second raises it.
    try_run: Callable[[Coroutine[Any, Any, None]], ClawprofError | None]
    run: Runner
    require_consent: Callable[[str], None]  # It is given the suite's name, and raises unless the user agrees.


@dataclass(frozen=True)
class Preparation:
    lines: list[str]
    content: Json  # `--json` prints this.


class Suite(ABC, Generic[Options]):
    options_type: type[SuiteOptions] = SuiteOptions
    weights = Weights()
    # Reports add the score that all-or-nothing checks would give.
    has_strict_score = False
    # The catalogue has a line `category.NAME` for each category.
    translates_categories = False
    # The board marks runs whose `origin.version` differs from the others'.
    compares_task_versions = False
    # The board leaves this dataset's name out of a ranking's title.
    default_dataset: str | None = None
    # These are a key and a group of keys in the catalogue: what the score can be compared with, and the board's titles.
    comparability_key = "suite.comparability.unofficial"
    board_titles = "board.by"

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def load_tasks(self, options: Options, announce: Callable[[str], None]) -> TaskSet:
        """Load every task. Call `announce` before a download."""

    @abstractmethod
    def open_plan(self, request: RunRequest[Options]) -> AbstractContextManager[RunPlan]:
        """Settle, or refuse, all that can be settled before the run spends a token."""

    def prepare(self, options: Options, console: Console) -> Preparation:
        """Download or verify what the suite needs, for `suite prepare`."""
        return Preparation([console.say("suite.nothing_to_fetch", suite=self.name)], {"fetched": False})

    def check(self, options: Options, seeds: int, console: Console) -> "CheckView":
        """Validate the graders or the labels without a model, for `suite check`."""
        raise BadInput("check_unsupported", suite=self.name)

    def regrade(self, folder: RunFolder, given: Options, console: Console) -> ClawprofError | None:
        """Grade a stored run again, and return what ended that early. The caller holds the folder's lock."""
        raise BadInput("grade_unsupported", suite=self.name)

    def import_replies(self, path: Path, options: Options) -> RunFolder:
        """Make a run of the replies that another program got, for `suite grade --replies`."""
        raise BadInput("grade_what")

    async def start_remote_worker(self, setup: Json, snapshots: Snapshots, stack: AsyncExitStack) -> RemoteWorker:
        """Start work on a cluster's machine. `setup` comes from the plan's `create_messages`."""
        raise BadInput("option_misplaced", option="--scheduler", suite=self.name)

    def find_departures(self, summary: "Summary") -> list[str]:
        """Return the reasons why the score cannot be set beside official ones."""
        return ["own_tasks"]

    def find_known_faults(self, task_ids: Iterable[str]) -> dict[str, list[str]]:
        """Return the tasks that have each known fault. The catalogue has a line `fault.NAME` for each."""
        return {}

    def summarize(self, summary: "Summary") -> Record | None:
        """Return the keys that `bench-report.json` has for this suite alone."""
        return None

    def score_parts(self, summary: "Summary") -> dict[str, float | None]:
        """Return the parts of the score that the board shows, each as a share."""
        return {}

    def compute_own_interval(self, summary: "Summary") -> tuple[float, float] | None:
        """Return the score's 95% interval as shares, if the suite's is not the usual one across tasks."""
        return None

    def import_view(self) -> "type[SuiteView]":
        """Return the class that words a run for the terminal, the page and the agent."""
        from .report.suite_view import SuiteView

        return SuiteView
