"""What any full run must show, whoever drove it and on whichever release."""

import getpass
import json
import socket
from pathlib import Path

import pytest

from profiler.results.schema import SIMULATED_MODEL


def assert_true_to_the_simulator(rig, metrics):
    assert [test["status"] for test in metrics["tests"]] == ["ok"] * 6
    assert [test["tool_calls"] for test in metrics["tests"]] == [0, 0, 1, 3, 2, 2]
    assert (metrics["model"]["name"], metrics["model"]["simulated"], metrics["partial"]) == (
        SIMULATED_MODEL,
        True,
        False,
    )
    essay = next(call for call in rig.model.served if call.request.match("量子纠缠|entanglement"))
    assert metrics["tests"][0]["output_tokens"] == essay.output_tokens
    assert metrics["gen_tok_s"] == pytest.approx(essay.output_tokens / metrics["tests"][0]["duration_s"], rel=0.01)
    assert metrics["initial_ctx_tokens"] == rig.model.served[0].prompt_tokens
    # Only bounds that no slow machine can break. benchmarks/ holds the accuracy.
    pace = rig.model.behaviour
    assert metrics["ttft_ms"] > metrics["model_wait_ms"] >= pace.first_token_s * 1000 - 2
    assert metrics["tool_avg_ms"] > metrics["tool_exec_ms"] >= pace.search_s * 1000 - 2
    assert metrics["gen_tok_s"] < pace.tokens_per_s
    assert metrics["host"]["gateway_rss_mb"] > 100
    assert not list(Path("/tmp").glob(f"clawprof_{metrics['run']['id']}*"))


def assert_nothing_private(rig, *planted):
    secret = rig.gateway.endpoint.secrets[0].value
    names = [f'"{name}"' for name in (socket.gethostname(), getpass.getuser())]
    private = [secret, "sk-planted-key", str(rig.gateway.home), "agent:main:", "量子纠缠", *names, *planted]
    files = list(rig.results.iterdir())
    assert files
    assert [(path.name, text) for path in files for text in private if text in path.read_text(encoding="utf-8")] == []


def benchmark_sessions(rig):
    return [
        row for row in rig.call("sessions.list", limit=500)["sessions"] if "clawprof-" in json.dumps(row.get("label"))
    ]
