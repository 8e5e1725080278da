"""Load the tasks of a PinchBench checkout."""

from pathlib import Path

from ...core import paths
from ...core.errors import BadInput
from ...openclaw.gateway.provision import Announce
from ..agent.agent_suite import AgentTaskSet
from ..agent.judge import Judge
from ..run_format import Origin
from ..task import Snapshots
from . import checkout, grading, manifest, taskfile


def load(given: Path | None, snapshots: Snapshots, announce: Announce) -> AgentTaskSet:
    """Without a folder, the pinned commit is fetched at its first use."""
    root = given or checkout.default_root()
    if not given and checkout.is_absent(root):
        announce(f"PinchBench {checkout.COMMIT[:7]}")
        checkout.clone(root)
    if not root.is_dir():
        raise BadInput("checkout_empty", path=root)
    listed = manifest.load(root)
    tasks = {name: taskfile.load(root, name, category, snapshots) for name, category in listed.categories.items()}
    commit, scripts = checkout.read_commit(root), grading.snapshot_scripts(root, snapshots)
    official = commit == checkout.COMMIT and not checkout.list_changed_files(root)
    origin = Origin(commit=commit, version=checkout.read_version(root), official=official, tasks=len(tasks))
    return AgentTaskSet(
        root,
        tasks,
        origin,
        lambda graders, judge, _: grading.PinchBenchGrader(graders, judge, scripts),
        Judge(),
        implied_options={"bench_root": paths.abbreviate_home(root)},
        variants={"core": listed.core},
    )
