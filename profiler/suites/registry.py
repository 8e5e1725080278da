"""The suites: those that have a name, and any folder of the user's own tasks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core import folders
from ..openclaw.gateway.provision import Announce
from .agent.agent_suite import AgentTaskSet
from .pinchbench import loading as pinchbench
from .run_options import SuiteOptions, name_of
from .seeded import loading as seeded
from .task import Snapshots


@contextmanager
def opened(asked: SuiteOptions, announce: Announce) -> Iterator[tuple[AgentTaskSet, Snapshots]]:
    """Any but cua, whose tasks are a dataset's."""
    name = name_of(asked.suite)
    asked.refuse_misplaced(name)
    with folders.temporary("clawprof-tasks-") as folder:
        snapshots = Snapshots(folder)
        if name == "pinchbench":
            yield pinchbench.load(asked.bench_root, snapshots, announce), snapshots
        else:
            yield seeded.load(seeded.ZH if name == "zh" else Path(asked.suite), snapshots), snapshots
