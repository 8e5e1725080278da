"""Run every real PinchBench task on a scripted model, and check our grading against the checkout's own.

python -m benchmarks.pinchbench CHECKOUT [FOLDER_TO_KEEP_THE_RUN_IN]

The checkout's graders run unconfined here, as they do under its own runner, on what the script wrote.
"""

import asyncio
import importlib
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import pinchbench_solutions as solutions
from profiler.core.json_access import Json
from profiler.suites.agent.graders import Graders
from profiler.suites.agent.sandbox import bubblewrap
from profiler.suites.pinchbench.options import PinchBenchOptions
from profiler.suites.pinchbench.pinchbench_suite import PinchBenchSuite
from profiler.suites.run_folder import RunFolder
from profiler.suites.task import Snapshots, Task
from tests.support.solver import Solver
from tests.support.suite_rig import VERDICT, user


class Upstream:
    def __init__(self, root: Path) -> None:
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(root / "scripts"))
        self._root, self._grading = root, importlib.import_module("lib_grading")
        self._tasks = {
            t.task_id: t for t in importlib.import_module("lib_tasks").TaskLoader(root / "tasks").load_all_tasks()
        }
        self.asked = ""
        vars(self._grading)["call_judge_api"] = self._judge

    def _judge(self, prompt: str, **_: object) -> Json:
        self.asked = prompt
        return {"status": "success", "text": VERDICT}

    def grade(self, task_id: str, workspace: Path, events: list[Json], *, whole: bool) -> Any:
        """None where the grader raised."""
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(workspace, Path(scratch, "workspace"))
            task, ran = self._tasks[task_id], {"transcript": events, "workspace": str(copy), "status": "success"}
            try:
                if whole:
                    return self._grading.grade_task(task=task, execution_result=ran, skill_dir=self._root)
                return self._grading._grade_automated(task, ran, self._root)
            except Exception:  # noqa: BLE001 - Its runner catches everything, and scores 0.
                return None


async def _same_checks(task: Task, answer: bytes | None, graders: Graders, upstream: Upstream) -> tuple[bool, float]:
    spoken = [("user", task.messages[0].text), ("assistant", (answer or b"").decode(errors="replace"))]
    events = [{"type": "message", "message": {"role": r, "content": [{"type": "text", "text": t}]}} for r, t in spoken]
    with tempfile.TemporaryDirectory() as folder:
        graders.snapshots.lay_out(task.files, Path(folder))
        written = (
            dict.fromkeys(solutions.named_files(task), graders.snapshots.add(answer)) if answer is not None else {}
        )
        graders.snapshots.lay_out(written, Path(folder))
        theirs = upstream.grade(task.id, Path(folder), events, whole=False)
        async with graders.open_workspace(Path(folder)) as workspace:
            ours = await workspace.run_checks(
                task.key["code"], events, Path(folder).stat().st_mtime, task.key["private"]
            )
    same = (ours.score, ours.checks) == (theirs.score, theirs.breakdown) if theirs else ours.problem == "grader_raised"
    return same, ours.score or 0


def compare_graders(tasks: list[Task], snapshots: Snapshots, upstream: Upstream) -> None:
    graders = Graders(bubblewrap.set_up_confinement(wanted=True), snapshots, 1)
    checked = [task for task in tasks if task.key.get("code")]
    answers: dict[str, Callable[[Task], bytes | None]] = {
        "nothing": lambda _: None,
        "the prompt": lambda task: task.messages[0].text.encode(),
        "the expected behaviour": lambda task: task.key["expected_behavior"].encode(),
        "bytes that are not UTF-8": lambda _: b"caf\xe9",
    }
    for name, answer in answers.items():
        found = {task.id: asyncio.run(_same_checks(task, answer(task), graders, upstream)) for task in checked}
        differing, mean = (
            [task for task, (same, _) in found.items() if not same],
            sum(s for _, s in found.values()) / len(found),
        )
        print(
            f"Answering with {name}: {len(found) - len(differing)} of {len(found)} graders agree, mean {mean:.3f}",
            *differing,
        )


def main(root: Path) -> None:
    upstream = Upstream(root)
    options = PinchBenchOptions(suite="pinchbench", bench_root=root)
    with PinchBenchSuite("pinchbench").open_tasks(options, print) as (suite, snapshots):
        tasks = list(suite.tasks.values())
        compare_graders(tasks, snapshots, upstream)
    with user(Solver(dict(solutions.plans(tasks)))) as rig:
        report = rig.run(root, "all")
        folder, sent = (
            RunFolder(rig.output / "all"),
            {served.request.get_texts("user")[0] for served in rig.judge.served},
        )
        rows = list(folder.rows().values())
        print(f"Attempts: {report['statuses']}, ungraded: {report['ungraded']}, median {report['median_duration_s']} s")
        print(*(f"{row.task_id}: {row.reason} {row.detail}" for row in rows if row.status != "ok"), sep="\n")
        agreed: Counter[str] = Counter()
        for row in (row for row in rows if row.score is not None):
            place = folder.attempt(*row.slot)
            theirs = upstream.grade(row.task_id, place.workspace, place.events() or [], whole=True)
            same = {"score": abs((theirs.score if theirs else 0) - (row.score or 0)) < 1e-9}
            same |= {"judge's message": upstream.asked in sent} if row.judge else {}
            agreed.update(
                f"{what} {'the same' if holds else f'differs on {row.task_id}'}" for what, holds in same.items()
            )
        print(dict(agreed))
        print("Solved:", {row.task_id: row.score for row in rows if row.task_id in solutions.SOLVED})
        if keep := sys.argv[2:]:
            shutil.copytree(folder.path, keep[0], symlinks=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
