"""What `--resume` goes on with."""

import os

import pytest

from profiler.openclaw.config import config_file
from profiler.suites import execution, option_sources
from profiler.suites.run_format import Row
from tests.support.checkouts import checkout, task
from tests.support.stored_runs import attempted

pytestmark = pytest.mark.gateway  # It downloads one.


@pytest.fixture
def plan(tmp_path):
    """Stores the run, and returns its folder and the tasks that it would attempt."""
    root = checkout(tmp_path / "bench", dict.fromkeys("abc", task()))
    values = {"suite": "pinchbench", "bench_root": str(root), "output": str(tmp_path / "runs"), "openclaw": "2026.9.6"}
    values |= {"model": "m", "api_base": "http://127.0.0.1:9/v1"}

    def make(**more):
        user = config_file.load({"HOME": str(tmp_path)})
        with execution.open_plans(*option_sources.parse(values | more), user, print) as (made,):
            made.folder.save(made.run)
            return made.folder, [task.id for task, _ in made.find_pending()]

    return make


def test_adding_a_task_abandons_no_other(plan):
    folder, _ = plan(run_name="r", task=["task_a", "task_b"])
    folder.append(Row(task_id="task_a", sample=1, status="ok", score=1))
    assert plan(resume=True, task=["task_c"])[1] == plan(resume=True)[1] == ["task_b", "task_c"]


def test_a_retry_that_was_stored_and_not_graded_is_taken_up(plan):
    folder, _ = plan(run_name="r", task=["task_a"])
    folder.append(Row(task_id="task_a", sample=1, status="error", gradable=False, started_at=1))
    assert plan(resume=True)[1] == []
    attempted(folder, "a")
    assert plan(resume=True)[1] == ["task_a"]


def test_the_latest_run_is_the_last_begun_and_not_the_last_written(plan):
    older, newer = (plan(run_name=name)[0] for name in ("older", "newer"))
    older.save(older.run().model_copy(update={"started": "2020-01-01T00:00:00+00:00"}))
    assert plan(resume=True)[0].path == newer.path


def test_a_damaged_earlier_run_does_not_keep_the_latest_from_going_on(plan):
    damaged = plan(run_name="older")[0].path / "run.json"
    damaged.write_text("{")
    os.utime(damaged, (1, 1))
    latest, _ = plan(run_name="newer")
    assert plan(resume=True)[0].path == latest.path
