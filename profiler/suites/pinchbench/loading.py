"""Load the tasks of a PinchBench checkout."""

from pathlib import Path

from ...core import paths
from ...core.errors import BadInput
from ..agent.agent_suite import AgentTaskSet
from ..agent.judge import Judge
from ..task import Snapshots
from . import checkout, grading, manifest, taskfile


def load(root: Path, snapshots: Snapshots) -> AgentTaskSet:
    if not root.is_dir():
        raise BadInput("checkout_empty", path=root)
    listed = manifest.load(root)
    tasks = {name: taskfile.load(root, name, category, snapshots) for name, category in listed.categories.items()}
    scripts = grading.snapshot_scripts(root, snapshots)
    return AgentTaskSet(
        root,
        tasks,
        checkout.describe_origin(checkout.PINCHBENCH, root, len(tasks)),
        lambda graders, judge, _: grading.PinchBenchGrader(graders, judge, scripts),
        Judge(),
        implied_options={"bench_root": paths.abbreviate_home(root)},
        variants={"core": listed.core},
    )
