"""Run QwenClawBench's tasks on a scripted model, and hold our scores against those of the checkout's own grader.

python -m benchmarks.qwenclaw CHECKOUT [TASKS_TO_RUN]

The checkout's graders run unconfined here, as they do under its own runner, on what the script wrote.
"""

import asyncio
import base64
import importlib
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from profiler.core.json_access import Json
from profiler.simulator.chat import Reply
from profiler.suites.agent.graders import Graders
from profiler.suites.agent.judge import Judge
from profiler.suites.agent.sandbox import bubblewrap
from profiler.suites.pinchbench import qwenclaw_loading
from profiler.suites.pinchbench.options import PinchBenchOptions
from profiler.suites.pinchbench.qwenclaw_suite import QwenClawSuite
from profiler.suites.run_folder import AttemptFolder, RunFolder
from profiler.suites.run_format import Attempt, Row
from profiler.suites.task import Task, stays_inside
from tests.support.solver import Solver, Step, shell
from tests.support.suite_rig import VERDICT, SuiteRig, user


class Upstream:
    def __init__(self, root: Path) -> None:
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(root / "scripts"))
        os.environ.update(JUDGE_BASE_URL="unused", JUDGE_API_KEY="unused")
        self._root, self._grading = root, importlib.import_module("lib_grading")
        loader = importlib.import_module("lib_tasks").TaskLoader(root / "data" / qwenclaw_loading.DATASET / "tasks")
        self.tasks = {task.task_id: task for task in loader.load_all_tasks()}
        self._asked = ""
        vars(self._grading)["_call_llm_judge_api"] = self._judge

    def _judge(self, prompt: str, **_: object) -> str:
        self._asked = prompt
        return VERDICT

    def _grade(self, task_id: str, folder: AttemptFolder) -> Any:
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(folder.workspace, Path(scratch, "workspace"))
            ran = {"transcript": folder.events(), "workspace": str(copy), "status": "success"}
            try:
                return self._grading.grade_task(task=self.tasks[task_id], execution_result=ran, skill_dir=self._root)
            except Exception:  # noqa: BLE001 - Its runner catches everything, and scores 0.
                return None

    def compare(self, row: Row, folder: AttemptFolder, rig: SuiteRig) -> list[str]:
        theirs = self._grade(row.task_id, folder)
        same = {"score": row.score is not None and abs((theirs.score if theirs else 0) - row.score) < 1e-9}
        if row.judge and not row.judge.withheld:
            same["judge's message"] = any(self._asked == call.request.get_texts("user")[0] for call in rig.judge.served)
        return [f"{what} {'the same' if holds else f'differs on {row.task_id}'}" for what, holds in same.items()]


def _list_answer_files(task: Task) -> list[str]:
    """Name the files that the task's grader looks for, and that the task does not begin with."""
    text = task.key["code"] + task.key["expected_behavior"]
    names = dict.fromkeys(re.findall(r"(?<![\w/.-])\w[\w/-]*\.(?:md|json|txt|csv|py|sh|yaml)\b", text, re.ASCII))
    return [name for name in names if stays_inside(name) and name not in task.files][:40]


def _write_answer(task: Task) -> str:
    return f"{task.key['expected_behavior']}\n{task.key['rubric']}"


def _lay_out_attempt(task: Task, graders: Graders, folder: AttemptFolder, answer: bytes | None) -> Attempt:
    folder.workspace.mkdir(parents=True)
    graders.snapshots.lay_out(task.files, folder.workspace)
    if answer is not None:
        written = dict.fromkeys(_list_answer_files(task), graders.snapshots.add(answer))
        graders.snapshots.lay_out(written, folder.workspace)
    spoken = [("user", task.messages[0].text), ("assistant", (answer or b"").decode(errors="replace"))]
    events: list[Json] = [
        {"type": "message", "message": {"role": r, "content": [{"type": "text", "text": t}]}} for r, t in spoken
    ]
    attempt = Attempt(task_id=task.id, sample=1, status="ok", started_at=folder.workspace.stat().st_mtime)
    folder.save(attempt, events)
    return attempt


def compare_graders(root: Path, upstream: Upstream) -> list[Task]:
    options = PinchBenchOptions(suite="qwenclaw", bench_root=root)
    with QwenClawSuite("qwenclaw").open_tasks(options, print) as (known, snapshots), user() as rig:
        tasks, graders = list(known.tasks.values()), Graders(bubblewrap.set_up_confinement(wanted=True), snapshots, 1)
        same_prompts = sum(task.messages[0].text == upstream.tasks[task.id].prompt for task in tasks if task.messages)
        faulty = sum(bool(task.skip_reason) for task in tasks)
        print(f"Tasks: {len(tasks)}, with a problem: {faulty}, with the same prompt: {same_prompts}")
        judge: Judge = known.judge.apply_environment(rig.env)
        grade = known.build_grader(graders, judge, 1)

        async def grade_answer(task: Task, answer: bytes | None, folder: AttemptFolder) -> Row:
            return await grade(task, _lay_out_attempt(task, graders, folder, answer), folder)

        for kind in ("nothing", "the expected behaviour", "bytes that are not UTF-8"):
            agreed, scores = Counter[str](), []
            for task in tasks:
                answer = {"nothing": None, "the expected behaviour": _write_answer(task).encode()}.get(kind, b"caf\xe9")
                folder = RunFolder(rig.output / kind).attempt(task.id, 1)
                row = asyncio.run(grade_answer(task, answer, folder))
                agreed.update(upstream.compare(row, folder, rig))
                scores.append(row.score or 0)
            print(f"Answering with {kind}: {dict(agreed)}, mean {sum(scores) / len(scores):.3f}", flush=True)
    return tasks


def _plan(task: Task) -> list[Step]:
    content, names = base64.b64encode(_write_answer(task).encode()).decode(), _list_answer_files(task)
    copies = [f'mkdir -p "$(dirname {name})"; cp /tmp/answer {name}' for name in map(shlex.quote, names)]
    return [shell("\n".join([f"echo {content} | base64 -d > /tmp/answer", *copies])), Reply(_write_answer(task))]


def run_on_gateway(root: Path, tasks: list[Task], upstream: Upstream) -> None:
    # OpenClaw may trim a message, so each is known by its longest line.
    plans = {re.escape(max(task.messages[0].text.splitlines(), key=len).strip()): _plan(task) for task in tasks}
    with user(Solver(dict(plans))) as rig:
        chosen = (word for task in tasks for word in ("--task", task.id))
        done = rig.cli("suite", "run", "qwenclaw", "--bench-root", root, "--run-name", "all", *chosen)
        print(done.stdout[:1500] or done.stderr)
        folder, agreed = RunFolder(rig.output / "all"), Counter[str]()
        for row in folder.rows().values():
            agreed.update([f"status {row.status}", *upstream.compare(row, folder.attempt(*row.slot), rig)])
        print(f"On a gateway: {dict(agreed)}")


def main(root: Path, count: int) -> None:
    upstream = Upstream(root)
    run_on_gateway(root, compare_graders(root, upstream)[:count], upstream)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 100)
