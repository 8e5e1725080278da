"""The suites, by name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base.problems import BadInput
from ..openclaw.provision import Announce
from . import folders
from .pinchbench import loading as pinchbench
from .suite import Suite
from .task import Snapshots

_LOADERS = {pinchbench.NAME: pinchbench.load}
NAMES = tuple(_LOADERS)


def known(name: str) -> str:
    if name.lower() not in NAMES:
        raise BadInput("unknown_suite", name=name, known=", ".join(NAMES))
    return name.lower()


@contextmanager
def opened(name: str, root: Path | None, announce: Announce) -> Iterator[tuple[Suite, Snapshots]]:
    with folders.temporary("clawprof-tasks-") as folder:
        snapshots = Snapshots(folder)
        yield _LOADERS[known(name)](root, snapshots, announce), snapshots
