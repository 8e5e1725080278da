"""A task's time on a model that answers at once: ours, and that of PinchBench's own runner.

python -m benchmarks.overhead CHECKOUT
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from profiler.openclaw.releases import PINNED_VERSION
from profiler.speed.results.schema import SIMULATED_MODEL
from tests.support.rig import running
from tests.support.suite_rig import instant, user

SHARED = "2026.7.1-2"  # The newest tested release on which that runner works.
# Graded by checks alone, so that neither side waits for a judge.
_NAMES = "sanity files calendar stock weather memory clawdhub skill_search todo_list_cleanup shell_command_generator"
TASKS = ",".join(f"task_{name}" for name in _NAMES.split())


def ours(root: Path, version: str, *options: str) -> float:
    with user(version=version) as rig:
        began, report = time.monotonic(), rig.run(root, "timed", *options)
        rows = [row for row in rig.rows("timed") if row["status"] != "skipped"]
        span_s = max(row["started_at"] + row["duration_s"] for row in rows) - min(row["started_at"] for row in rows)
        print(
            f"clawprof on {version}: {report['statuses']}, median {report['median_duration_s']} s, "
            f"{span_s / len(rows):.3f} s a task by the clock, {time.monotonic() - began:.0f} s in all"
        )
        return float(report["median_duration_s"])


def theirs(root: Path) -> float:
    with running(SHARED, instant()) as rig:
        home = rig.gateway.home
        rig.chat("Warm up.")
        copy = shutil.copytree(root, home / "checkout", ignore=shutil.ignore_patterns(".git"))
        (home / "openclaw").write_text(f'#!/bin/sh\nexec {shlex.join(rig.gateway.build_command())} "$@"\n')
        (home / "openclaw").chmod(0o755)
        options = ["--model", SIMULATED_MODEL, "--suite", TASKS, "--no-upload", "--output-dir", str(home / "results")]
        env = rig.gateway.env | {"PATH": f"{home}{os.pathsep}{rig.gateway.env['PATH']}"}
        began = time.monotonic()
        subprocess.run(
            [sys.executable, copy / "scripts" / "benchmark.py", *options],
            env=env,
            cwd=home,
            capture_output=True,
            check=True,
        )
        total_s = time.monotonic() - began
        tasks = json.loads(next((home / "results").glob("0*.json")).read_bytes())["tasks"]
    middle = median(task["execution_time"] for task in tasks)
    succeeded = sum(task["status"] == "success" for task in tasks)
    print(f"Its own runner on {SHARED}: {succeeded} of {len(tasks)} ran, median {middle:.2f} s, {total_s:.0f} s in all")
    return float(middle)


if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()
    print(f"Ratio: {theirs(checkout) / ours(checkout, SHARED, '--task', TASKS):.1f}")
    for release in (PINNED_VERSION, SHARED):
        ours(checkout, release)
