"""An agent that loops, grabs the machine, or looks for its services."""

import pytest

from profiler.simulator.chat import reply_with_tool_call
from tests.support import small_web
from tests.support.checkouts import checkout, task
from tests.support.namespace import in_own_network
from tests.support.solver import Solver, shell
from tests.support.suite_rig import user

pytestmark = pytest.mark.gateway
OLDER = "2026.7.1-2"  # It starts in half the time.


def test_commands_reach_the_public_web_and_nothing_nearer():
    default, host = in_own_network(small_web.reached_by_an_agent, (), ("--network", "host"))
    assert default == {small_web.PUBLIC}
    assert host == set(small_web.TRIED) - {"10.0.2.2", "10.0.2.3"}


def looping(request):
    if request.match("Do loop"):
        return reply_with_tool_call("exec", command=f"seq {3000 + len(request.messages)}")
    return Solver()(request)


@pytest.fixture
def looper(tmp_path):
    with user(version=OLDER) as rig:
        rig.model.behaviour.script = looping
        yield rig, checkout(tmp_path, {"before": task("Do it."), "loop": task("Do loop."), "after": task("Do it.")})


def test_a_looping_attempt_is_stopped_in_flight(looper):
    rig, root = looper
    report = rig.run(root, "r", "--max-tokens", 100_000)
    assert 60_000 < sum(served.billed_tokens for served in rig.model.served) <= 100_000
    assert (report["stopped"], report["graded"]) == ("max_tokens", 1)
    assert [row["reason"] for row in rig.rows("r")] == [None, "max_tokens"]


def test_by_default_a_looping_attempt_is_ended_and_graded(looper):
    rig, root = looper
    report = rig.run(root, "r", "--task", "task_loop")
    assert 1_500_000 < sum(served.billed_tokens for served in rig.model.served) <= 2_000_000
    assert ([row["reason"] for row in rig.rows("r")], report["graded"]) == (["token_limit"], 1)


@pytest.mark.parametrize(
    "resource", ["memory", *(pytest.param(name, marks=pytest.mark.long) for name in ("processes", "disk"))]
)
def test_an_attempt_that_passes_a_limit_is_ended_and_reported(tmp_path, resource):
    greedy = {
        "memory": "for n in 1 2 3 4 5; do python3 -c 'import time; a = b\"x\" * 2**30; time.sleep(60)' & done; wait",
        "processes": "for n in $(seq 900); do sleep 60 & done; wait",
        "disk": "for n in 1 2 3 4 5; do fallocate -l 1G /tmp/$n; done; sleep 60",
        "modest": "python3 -c 'a = b\"x\" * 2**30'; for n in $(seq 100); do sleep 1 & done; fallocate -l 1G ~/f; wait",
    }
    root = checkout(tmp_path, {name: task(f"Do {name}.") for name in ("modest", resource)})
    with user(Solver({f"Do {name}": [shell(command)] for name, command in greedy.items()}), OLDER) as rig:
        done = rig.cli("suite", "run", "pinchbench", "--bench-root", root, "--run-name", "r")
        assert [row["reason"] for row in rig.rows("r")] == [None, f"{resource}_limit"]
        assert all(row["score"] is not None for row in rig.rows("r"))
        assert f"passed the limit on {resource}" in done.stdout
