"""An agent's suites on a real Dask cluster, with real gateways."""

import json
import threading
from collections import Counter

import psutil
import pytest

from profiler.simulator.chat import Reply, reply_with_tool_call
from tests.end_to_end.conftest import wait_for
from tests.support.checkouts import checkout, contents, holds, task
from tests.support.cluster_rig import cluster
from tests.support.solver import Solver, shell
from tests.support.suite_rig import MODEL_KEY, user

pytestmark = pytest.mark.gateway
VERSION = "2026.7.1-2"
WORKERS_KEY = "workers-0123456789abcdef"


def outcome(row):
    """All but its timings, and the input tokens, which depend on the length of names and dates."""
    checks = row["automated"] and row["automated"]["checks"]
    steady = ("task_id", "sample", "status", "reason", "score", "tool_calls", "retries")
    return json.dumps(
        [*(row[key] for key in steady), checks, row["judge"] and row["judge"]["score"], row["usage"]["requests"]]
    )


def gateways(workers, name):
    return [
        process for process in workers.family(name) if process.is_running() and process.name().startswith("openclaw")
    ]


@pytest.mark.long
def test_a_cluster_that_loses_a_worker_and_then_its_client_gives_the_rows_of_a_local_run(tmp_path):
    files = [{"source": "in.bin", "dest": "in.bin"}]
    tasks = {
        "copy": task("Copy the file.", holds("out.txt", "fixture"), workspace_files=files),
        "skill": task("Use the skill.", holds("out.txt", "from the skill")),
        "wrong": task("Do nothing.", holds("out.txt", "x")),
        "judged": task("Be judged.", grading_type="llm_judge"),
        "stall": task("Take your time.", holds("out.txt", "late")),
    }
    root = checkout(tmp_path / "checkout", tasks, {"in.bin": b"a fixture"})
    (skill := tmp_path / "greet").mkdir()
    (skill / "SKILL.md").write_text("---\nname: greet\ndescription: Greets.\n---\n")
    (skill / "say").write_text("#!/bin/sh\necho from the skill\n")
    (skill / "say").chmod(0o755)
    stalls, stalled = [], threading.Semaphore(0)

    def late(_):
        if stalls and stalls.pop():
            stalled.release()
            return Reply(hang=True)
        return reply_with_tool_call("write", path="out.txt", content="late")

    plans = {
        "Copy the file": [shell("cp in.bin out.txt; ln -s /etc/passwd link")],
        "Use the skill": [shell("/opt/skills/greet/say > out.txt")],
        "Take your time": [late],
    }
    with user(Solver(plans), VERSION) as rig, cluster() as workers:
        options = "--samples", 2, "--skill", skill
        local = rig.run(root, "local", *options)
        assert (local["graded"], local["score"]) == (10, 76)
        workers.worker("a", "--no-nanny", MODEL_API_KEY=WORKERS_KEY)
        workers.worker("b", MODEL_API_KEY=WORKERS_KEY)
        rig.model.served.clear()

        def start(name):
            remote = "--scheduler", workers.address, "--bench-root", root, "--run-name", name, "--json"
            return rig.popen("suite", "run", "pinchbench", *options, *remote)

        # Both workers hang on the same task, so the one that is killed has an attempt under way.
        stalls[:] = [True, True]
        with start("lost") as run:
            assert all(stalled.acquire(timeout=400) for _ in "ab")
            doomed = workers.family("a")
            workers.processes["a"].kill()
            wait_for(lambda: Counter(row["task_id"] for row in rig.rows("lost"))["task_judged"] == 2)
            next(process for process in workers.family("b") if "spawn_main" in " ".join(process.cmdline())).kill()
            out, err = run.communicate()
        assert (run.returncode, "The worker a was lost" in err, "The worker b was lost" in err) == (0, True, True), err
        assert sorted(map(outcome, rig.rows("lost"))) == sorted(map(outcome, rig.rows("local")))
        assert json.loads(out)["categories"]["general"]["score"] == local["score"]
        assert {served.request.headers["authorization"] for served in rig.model.served} == {f"Bearer {WORKERS_KEY}"}
        assert (rig.output / "lost/attempts/task_copy/2/workspace/link").readlink().as_posix() == "/etc/passwd"
        wait_for(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in doomed), 30)
        assert gateways(workers, "b") == []

        stalls[:] = [True]
        with start("resumed") as run:
            assert stalled.acquire(timeout=400)
            wait_for(lambda: len(rig.rows("resumed")) == 4)
            (warm,) = gateways(workers, "b")
            assert warm.create_time() < min(row["started_at"] for row in rig.rows("resumed"))
            run.kill()
        rig.model.served.clear()
        report = rig.run(root, "resumed", "--resume", "--scheduler", workers.address)
        assert (report["score"], warm.is_running()) == (local["score"], False)
        assert sorted(map(outcome, rig.rows("resumed"))) == sorted(map(outcome, rig.rows("local")))
        assert sum(bool(served.request.match("Do nothing")) for served in rig.model.served) == 1

        stored = b"".join([*contents(rig.output).values(), *contents(workers.homes["b"]).values()])
        assert (MODEL_KEY.encode() in stored, WORKERS_KEY.encode() in stored) == (False, False)
        assert not list(workers.homes["b"].rglob("tasks.jsonl"))


def test_the_chinese_suite_brings_its_own_web_to_a_worker():
    plans = {".": [reply_with_tool_call("web_search", query="参数 价格")]}
    with user(Solver(plans), VERSION) as rig, cluster() as workers:
        workers.worker("a")
        listed = json.loads(rig.cli("suite", "list", "zh", "--category", "research", "--json").stdout)["tasks"]
        name = listed[0]["id"]
        done = rig.cli("suite", "run", "zh", "--task", name, "--run-name", "r", "--scheduler", workers.address)
        assert (done.returncode, [row["status"] for row in rig.rows("r")]) == (0, ["ok"]), done.stderr
        result = next(said for served in rig.model.served for said in served.request.get_texts("tool"))
        assert '"results"' in result
