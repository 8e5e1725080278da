"""`board` over 50 runs of 441 attempts, and over 500 such runs.

python -m benchmarks.board [RUNS...]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from profiler.suites.run_folder import RunFolder
from profiler.suites.run_format import (
    AttemptUsage,
    JudgeVerdict,
    Origin,
    PlannedTask,
    Row,
    ScorePart,
    SuiteRun,
    SuiteSetup,
)
from tests.support.rig import CLAWPROF

TASKS, SAMPLES, CATEGORIES, REPEATS = 147, 3, 11, 3


def _row(task: PlannedTask, sample: int, skill: float, pace: float, chance: random.Random) -> Row:
    """As large as a real one: with checks, a judge's notes and the phases of its time."""
    checks = {f"check_number_{number}": float(chance.random() < skill) for number in range(8)}
    score, read = sum(checks.values()) / len(checks), chance.randrange(20_000, 90_000)
    return Row(
        task_id=task.id,
        sample=sample,
        status="ok",
        score=score,
        duration_s=pace * chance.uniform(0.5, 1.5),
        time_ms=dict.fromkeys(("prep", "wait", "text", "tool"), pace * 200),
        usage=AttemptUsage(requests=6, input_tokens=read, output_tokens=2000, cost_usd=read * skill**4 / 1e5),
        automated=ScorePart(score=score, checks=checks),
        judge=JudgeVerdict(score=score, checks=checks, notes="The work is sound. " * 20, model="example/judge"),
    )


def store(folder: Path, runs: int) -> None:
    tasks = [
        PlannedTask(
            id=f"task_number_{n}", name=f"Task {n}", category=f"kind_{n % CATEGORIES}", grading="hybrid", digest="0"
        )
        for n in range(TASKS)
    ]
    for number in range(runs):
        chance, run = random.Random(number), RunFolder(folder / f"run_{number:03}")
        setup = SuiteSetup(model=f"example/model-{number}", openclaw="2026.9.6")
        run.save(
            SuiteRun(
                clawprof="0", suite="pinchbench", started="", setup=setup, origin=Origin(), samples=SAMPLES, tasks=tasks
            )
        )
        skill, pace = chance.uniform(0.3, 0.95), chance.uniform(20, 200)
        run.rewrite(_row(task, sample, skill, pace, chance) for task in tasks for sample in range(1, SAMPLES + 1))
        run.page_file.touch()


def _timed(home: Path) -> tuple[float, float]:
    """Wall time and CPU time."""
    began, before = time.monotonic(), sum(os.times()[2:4])
    env = os.environ | {"CLAWPROF_HOME": str(home)}
    subprocess.run([*CLAWPROF, "board", "--out", home / "board.html"], env=env, check=True, capture_output=True)
    return time.monotonic() - began, sum(os.times()[2:4]) - before


def main() -> None:
    first = None
    for runs in sorted(map(int, sys.argv[1:])) or (50, 500):
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            store(home / "suites", runs)
            wall, cpu = map(median, zip(*(_timed(home) for _ in range(REPEATS)), strict=True))
            page_mb = (home / "board.html").stat().st_size / 1e6
        first = first or wall
        print(
            f"{runs} runs of {TASKS * SAMPLES} attempts: {wall:.1f} s (×{wall / first:.1f}), CPU {cpu:.1f} s, "
            f"a page of {page_mb:.1f} MB"
        )


if __name__ == "__main__":
    main()
