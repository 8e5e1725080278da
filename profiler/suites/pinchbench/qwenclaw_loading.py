"""Load the tasks of a QwenClawBench checkout."""

from dataclasses import replace
from pathlib import Path

from ...core import paths
from ...core.errors import BadInput
from ..agent.agent_suite import AgentTaskSet
from ..agent.judge import Judge
from ..run_format import TASK_ID
from ..task import Snapshots
from . import checkout, grading, taskfile

DATASET = "qwenclawbench-v1.1-100"
JUDGE = Judge(model="anthropic/claude-opus-4.5", max_tokens_field="max_tokens", max_tokens=20_480)
RULES = grading.GradingRules(JUDGE, judge_job="qwenclaw_messages", least_for_judge=0.75)
# A task here has about three times the steps of one of PinchBench's.
_SIZE = 3


def load(root: Path, snapshots: Snapshots) -> AgentTaskSet:
    data = root / "data" / DATASET
    names = sorted(file.stem for file in data.glob("tasks/task_*.md") if TASK_ID.match(file.stem))
    if not names:
        raise BadInput("qwenclaw_empty", path=root, folder=f"data/{DATASET}/tasks")
    tasks = {name: replace(taskfile.load(data, name, "", snapshots, is_qwenclaw=True), size=_SIZE) for name in names}
    scripts = grading.snapshot_scripts(root, snapshots)
    return AgentTaskSet(
        root,
        tasks,
        checkout.describe_origin(checkout.QWENCLAW, root, len(tasks)),
        lambda graders, judge, _: grading.PinchBenchGrader(graders, judge, scripts, RULES),
        JUDGE,
        implied_options={"bench_root": paths.abbreviate_home(root)},
    )
