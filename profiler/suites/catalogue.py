"""The suites: those that have a name, and any folder of the user's own tasks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base import folders
from ..openclaw.provision import Announce
from .options import Options, name_of
from .pinchbench import loading as pinchbench
from .seeded import loading as seeded
from .suite import Suite
from .task import Snapshots


@contextmanager
def opened(asked: Options, announce: Announce) -> Iterator[tuple[Suite, Snapshots]]:
    """Any but cua, whose tasks are a dataset's."""
    name = name_of(asked.suite)
    asked.refuse_misplaced(name)
    with folders.temporary("clawprof-tasks-") as folder:
        snapshots = Snapshots(folder)
        if name == "pinchbench":
            yield pinchbench.load(asked.bench_root, snapshots, announce), snapshots
        else:
            yield seeded.load(seeded.ZH if name == "zh" else Path(asked.suite), snapshots), snapshots
