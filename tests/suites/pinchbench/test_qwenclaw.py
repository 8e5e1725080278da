"""QwenClawBench's layout and scoring, on tasks of our own. benchmarks/qwenclaw.py holds the real ones to its grader."""

import pytest

from profiler.suites.pinchbench.options import PinchBenchOptions
from profiler.suites.pinchbench.qwenclaw_suite import QwenClawSuite
from tests.suites.pinchbench.test_grading import judge  # noqa: F401
from tests.support.checkouts import qwenclaw_checkout, task
from tests.support.stored_runs import attempted, begun

WEIGHTS = {"grading_type": "hybrid", "grading_weights": {"automated": 0.4, "llm_judge": 0.6}}


def grade(clawprof, tmp_path, marks):
    tasks = {str(n): task(checks=f"return {{'no ``` fence': {mark}}}", **WEIGHTS) for n, mark in enumerate(marks)}
    folder = begun(tmp_path / "r", list(tasks), options={"bench_root": str(qwenclaw_checkout(tmp_path / "q", tasks))})
    folder.save(folder.run().model_copy(update={"suite": "qwenclaw"}))
    for name in tasks:
        attempted(folder, name)
    done = clawprof("suite", "grade", "qwenclaw", folder.path)
    assert done.code == 0, done.err
    return [folder.rows()[f"task_{name}", 1] for name in tasks], " ".join(done.out.split())


def test_the_judge_counts_from_three_quarters_and_is_not_paid_below_that(clawprof, tmp_path, judge):  # noqa: F811
    rows, out = grade(clawprof, tmp_path, [0.74, 0.75])
    assert [row.score for row in rows] == pytest.approx([0.4 * 0.74, 0.4 * 0.75 + 0.6 * 0.8])
    (asked,) = judge.served
    assert [message["role"] for message in asked.request.messages] == ["user"]
    assert (asked.request.body["max_tokens"], asked.request.body["temperature"]) == (20_480, 0)
    assert (rows[0].judge.withheld, rows[0].automated.expected) == ("checks_too_low", "It does so.")
    assert "the tasks are not the pinned commit" in out


def test_without_a_judge_the_poor_attempts_do_not_become_the_score(clawprof, tmp_path):
    rows, _ = grade(clawprof, tmp_path, [0.2, 1])
    assert [(row.score, row.automated.score) for row in rows] == [(None, 0.2), (None, 1)]


def test_a_task_gets_its_own_assets_first_and_may_have_a_long_id(tmp_path):
    name, files = "x" * 90, [{"source": source, "dest": f"in/{source}"} for source in ("run.sh", "common.txt")]
    assets = {f"task_{name}/run.sh": "own", "run.sh": "shared", "common.txt": "common"}
    root = qwenclaw_checkout(tmp_path / "q", {name: task(workspace_files=files)}, assets)
    next(root.glob("data/*/assets/task_*/run.sh")).chmod(0o755)
    options = PinchBenchOptions(suite="qwenclaw", bench_root=root)
    with QwenClawSuite("qwenclaw").open_tasks(options, print) as (known, snapshots):
        (found,) = known.tasks.values()
        contents = {name: (snapshots.folder / digest).read_text() for name, digest in found.files.items()}
    assert (contents, found.executables) == ({"in/run.sh": "own", "in/common.txt": "common"}, ("in/run.sh",))


def test_another_folder_is_refused_by_name(clawprof, tmp_path):
    done = clawprof("suite", "list", "qwenclaw", "--bench-root", tmp_path)
    assert (done.code, "data/qwenclawbench-v1.1-100/tasks" in done.err) == (2, True)
