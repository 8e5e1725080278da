"""Four Dask workers against one, on a model that takes 5 s a reply; and what a worker and its client need.

python -m benchmarks.cluster [OPENCLAW_VERSION]
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from profiler.openclaw.releases import PINNED_VERSION
from profiler.simulator.chat import reply_with_tool_call
from tests.support.cluster_rig import Cluster, cluster
from tests.support.solver import Solver
from tests.support.suite_rig import SuiteRig, user

REPLY_S, ATTEMPTS = 5, 16
_TASK = """---
name: Note
timeout_seconds: 300
---
## Prompt
Write a note.
## Automated Checks
```python
def grade(transcript, workspace_path):
    import os
    return {"written": os.path.exists(workspace_path + "/note.txt")}
```
"""


def _checkout(root: Path) -> Path:
    (root / "tasks").mkdir(parents=True)
    (root / "tasks" / "manifest.yaml").write_text("tasks: [task_note]\n")
    (root / "tasks" / "task_note.md").write_text(_TASK)
    return root


def _memory_mb(workers: Cluster, name: str) -> float:
    """Proportional set size, so that shared pages count once."""
    total = 0
    for process in (psutil.Process(workers.processes[name].pid), *workers.family(name)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def _client_cpu_s(run: subprocess.Popen[str]) -> float:
    """Its graders' included."""
    return float(sum(psutil.Process(run.pid).cpu_times()[:4]))


def _timed(rig: SuiteRig, root: Path, count: int) -> float:
    """From the start of the first attempt to the end of the last."""
    with cluster() as workers:
        for number in range(count):
            workers.worker(f"w{number}")
        options = ("--bench-root", root, "--run-name", count, "--samples", ATTEMPTS, "--scheduler", workers.address)
        spent: dict[int, float] = {}
        began, peak = time.monotonic(), 0.0
        with rig.popen("suite", "run", "pinchbench", *options) as run:
            while run.poll() is None:
                peak = max(peak, _memory_mb(workers, "w0"))
                spent.setdefault(len(rig.rows(str(count))), _client_cpu_s(run))
                time.sleep(2)
    rows = rig.rows(str(count))
    span_s = max(row["started_at"] + row["duration_s"] for row in rows) - min(row["started_at"] for row in rows)
    right = sum(row["score"] == 1 for row in rows)
    print(f"{count}: {right} of {ATTEMPTS} right in {span_s:.1f} s, {time.monotonic() - began:.0f} s in all")
    print(f"   a worker's memory: {peak:.0f} MB")
    first, last = min(filter(None, spent)), max(spent)
    print(f"   the client's CPU time: {(spent[last] - spent[first]) / (last - first):.2f} s an attempt")
    return float(span_s)


def main(version: str = PINNED_VERSION) -> None:
    with user(
        Solver({"Write a note": [reply_with_tool_call("write", path="note.txt", content="A note.")]}), version
    ) as rig:
        rig.model.behaviour.first_token_s = REPLY_S
        root = _checkout(rig.home / "checkout")
        print(f"Ratio: {_timed(rig, root, 1) / _timed(rig, root, 4):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
