"""The base of suites whose tasks an agent does on a private, confined gateway. A subclass supplies `read_tasks`."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ...core import folders
from ...core.errors import ClawprofError
from ...core.json_access import Json
from ...openclaw.gateway.provision import refuse_windows
from ..cluster.worker_messages import RemoteWorker
from ..engine import Grade
from ..run_folder import RunFolder
from ..run_options import RawOptions, SuiteOptions
from ..run_plan import RunPlan, RunRequest
from ..selection import TaskSet
from ..suite import Console, Suite
from ..task import Snapshots, Task
from .options import AgentOptions

if TYPE_CHECKING:
    from .graders import Graders
    from .judge import Judge

Options = TypeVar("Options", bound=AgentOptions)


@dataclass(frozen=True)
class AgentTaskSet(TaskSet):
    build_grader: "Callable[[Graders, Judge, int], Grade]"  # The last argument is the seed.
    judge: "Judge"
    # In a suite with a seed, this gives the tasks their prompts and files.
    draw: "Callable[[list[Task], Graders, int], list[Task]] | None" = None
    # The run stores these beside the options that were given, so that it finds the same tasks again.
    implied_options: RawOptions = field(default_factory=dict)
    dataset: str | None = None  # This names a set of tasks that the board ranks apart from the suite's usual one.


class AgentSuite(Suite[Options]):
    options_type: type[SuiteOptions] = AgentOptions

    @abstractmethod
    def read_tasks(self, options: Options, snapshots: Snapshots, announce: Callable[[str], None]) -> AgentTaskSet:
        """Read every task, and add its files to `snapshots`."""

    def provide_programs(self, names: set[str], announce: Callable[[str], None]) -> dict[str, Path]:
        """Find or download the programs that tasks need. Those that cannot be had are left out."""
        return {}

    @contextmanager
    def open_tasks(self, options: Options, announce: Callable[[str], None]) -> Iterator[tuple[AgentTaskSet, Snapshots]]:
        with folders.make_temporary_folder("clawprof-tasks-") as folder:
            snapshots = Snapshots(folder)
            yield self.read_tasks(options, snapshots, announce), snapshots

    def load_tasks(self, options: Options, announce: Callable[[str], None]) -> AgentTaskSet:
        with self.open_tasks(options, announce) as (tasks, _):
            return tasks

    @contextmanager
    def open_plan(self, request: RunRequest[Options]) -> Iterator[RunPlan]:
        refuse_windows()
        from . import agent_plan
        from .sandbox import bubblewrap

        if not request.options.no_sandbox:  # The tasks may take a download, so this is checked first.
            bubblewrap.set_up_confinement(wanted=True)
        with self.open_tasks(request.options, request.announce) as (tasks, snapshots):
            yield agent_plan.build_plan(self, request, tasks, snapshots)

    def regrade(self, folder: RunFolder, given: Options, console: Console) -> ClawprofError | None:
        refuse_windows()
        from . import agent_regrading

        options = given.fill_from(folder.run().options)
        with self.open_tasks(options, console.announce_download) as (tasks, snapshots):
            return agent_regrading.regrade(folder, tasks, snapshots, options, given, console)

    async def start_remote_worker(self, setup: Json, snapshots: Snapshots, stack: AsyncExitStack) -> RemoteWorker:
        from . import remote_agent

        return await remote_agent.start_worker(self, setup, snapshots, stack)
