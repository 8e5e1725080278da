"""What the agent is told when a test could not be stopped."""

import shutil
from dataclasses import asdict

import pytest

from profiler.cli.detached import benchmark_job
from profiler.cli.detached.runner import JobContext
from profiler.cli.options import ScoringOptions
from profiler.core.errors import Unavailable
from profiler.render.text import Translator
from profiler.speed.benchmark import BenchmarkOutcome
from profiler.speed.plan import BenchmarkPlan
from profiler.speed.results.loading import load_result
from tests.support.samples import MEASURED

KEY = "agent:main:subagent:1"


@pytest.mark.parametrize("has_result", [True, False])
def test_the_agent_is_asked_to_kill_a_test_that_runs_on(monkeypatch, tmp_path, has_result):
    kept = tmp_path / "bench.json"
    shutil.copy(MEASURED, kept)

    async def fail_to_stop(worker, driver, plan, say):
        driver.unstopped_sessions.add(KEY)
        if not has_result:
            raise Unavailable("cannot_abort")
        return BenchmarkOutcome(load_result(kept), kept, Unavailable("cannot_abort"))

    monkeypatch.setattr(benchmark_job, "_measure", fail_to_stop)
    values = {"scoring": asdict(ScoringOptions()), "plan": asdict(BenchmarkPlan())}
    answer, exit_code = benchmark_job.run_job(JobContext("job", values, False, None, Translator("en")))
    assert (exit_code, answer["still_running"]) == (3, [KEY])
    assert "with your subagents tool" in answer["say"]
    assert answer.get("metrics_file") == (str(kept) if has_result else None)
    assert ("metrics_file" in answer["say"]) == has_result
