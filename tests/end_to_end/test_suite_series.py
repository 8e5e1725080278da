"""Several models and the limits, through real gateways."""

import json

import pytest

from profiler.simulator.chat import Reply, reply_with_tool_call
from tests.suites.cua.test_vision_worker import most_at_once
from tests.support.checkouts import checkout, holds, task
from tests.support.solver import Solver
from tests.support.suite_rig import user

pytestmark = pytest.mark.gateway


def test_two_models_share_one_limit_on_cost_and_end_in_a_board(tmp_path):
    root = checkout(tmp_path / "checkout", {name: task("Write it.", holds("out.txt", "it")) for name in "abcd"})
    writes = Solver({"Write it": [reply_with_tool_call("write", path="out.txt", content="it")]})
    with user(version="2026.7.1-2") as rig:
        rig.model.behaviour.script = lambda request: writes(request) if request.model == "keen" else Reply("No.")
        # The price of an attempt is then its output tokens, which are the same each time.
        models = [
            {"id": name, "cost": {"input": 1e-9, "output": 1e6, "cacheRead": 0, "cacheWrite": 0}}
            for name in ("idle", "keen")
        ]
        provider = {"baseUrl": f"{rig.model.url}/v1", "api": "openai-completions", "models": models}
        (tmp_path / "models.json").write_text(json.dumps({"providers": {"p": provider}}))

        def run(*options):
            done = rig.cli("suite", "run", "pinchbench", "--run-name", "r", "--json", *options)
            assert done.returncode == 0, done.stderr
            return json.loads(done.stdout)

        chosen = "--bench-root", root, "--model-config", tmp_path / "models.json", "--model", "p/idle,p/keen"
        (idle,) = run(*chosen, "--max-cost", 0.5, "--parallel", 2, "--max-requests", 1)["runs"]
        assert (idle["stopped"], idle["graded"]) == ("max_cost", 1)
        each = idle["usage"]["cost_usd"]
        (idle,) = run("--resume", "--max-cost", each * 3.5)["runs"]
        assert (idle["graded"], idle["usage"]["cost_usd"]) == (3, pytest.approx(each * 3))
        (ranking,) = run("--resume", "--max-cost", 1e6)["board"]["rankings"]
        assert [(row["model"], row["score"], row["graded"]) for row in ranking["runs"]] == [
            ("p/keen", 100, 4),
            ("p/idle", 0, 4),
        ]
        assert most_at_once(rig.model) == 1
