"""PinchBench as a suite of the engine."""

from pathlib import Path

from ...core.errors import BadInput
from ...openclaw.gateway.provision import Announce
from ..agent.agent_suite import AgentTaskSet
from ..run_format import Origin
from ..task import Snapshots
from . import checkout, grading, manifest, mocks, taskfile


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
    commit, scripts = checkout.commit(root), grading.prompt_builder(root, snapshots)
    official = commit == checkout.COMMIT and not checkout.changed(root)
    origin = Origin(commit=commit, version=checkout.version(root), official=official, tasks=len(tasks))
    return AgentTaskSet(
        root,
        tasks,
        origin,
        lambda graders, judge, _: grading.PinchBenchGrader(graders, judge, scripts),
        core=listed.core,
        programs=mocks.provide,
    )
