import psutil
import pytest

from profiler.cli import skill_protocol
from profiler.core.errors import Unavailable
from profiler.jobs import follower
from profiler.jobs.detached_worker import DetachedWorker
from profiler.jobs.job import Job, find_job


@pytest.fixture
def job(monkeypatch):
    """With this process standing in for the recorder's."""
    monkeypatch.setattr(follower, "_SPAWN_GRACE_S", 0)
    job, process = Job("0123abcd"), psutil.Process()
    job.write("request", {})
    job.write("process", {"pid": process.pid, "created": process.create_time()})
    return job


def told(job):
    return skill_protocol.from_state(follower.wait_for_state(job, block_s=0.1), job.id)


def test_the_loop(job):
    worker = DetachedWorker(job)
    assert told(job)["wait"] is True
    worker.ask_for_spawn({"task": "a"}, [])
    assert told(job)["spawn"] == {"task": "a"}
    worker.report_working()
    assert told(job)["next"].endswith("bench.py next 0123abcd")
    worker.finish({"done": True}, 0)
    assert told(job) == told(job) == {"done": True}


def test_an_agent_that_never_spawns_is_reminded_twice_and_then_stopped(job):
    worker = DetachedWorker(job)
    worker.ask_for_spawn({"task": "a"}, [])
    assert ["has not been spawned" in told(job)["say"] for _ in range(3)] == [False, True, True]
    assert "spawn" not in told(job)
    assert worker.read_stop_reason() == "not_spawned"


def test_a_dead_recorder_is_noticed_even_if_its_pid_lives_on(job):
    job.write("process", job.read("process") | {"created": 1})
    with pytest.raises(Unavailable, match="job_died"):
        follower.wait_for_state(job, block_s=0.1)


def test_a_running_job_is_found_before_a_newer_one_that_was_refused(job):
    Job("ffffffff").write("request", {})
    assert [find_job(None).id, find_job("ffffffff").id, find_job("../x")] == [job.id, "ffffffff", None]
