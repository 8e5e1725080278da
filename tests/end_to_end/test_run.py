"""`clawprof run`, `doctor` and `demo` on the newest release."""

import json
import os
import re
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from profiler.core import paths
from profiler.simulator import answers
from profiler.simulator.chat import Reply
from tests.end_to_end.conftest import QUICK, fails_by_model_name, wait_for
from tests.support.onboarding import change_config
from tests.support.released import breaks
from tests.support.rig import CLAWPROF, running, vocabulary
from tests.support.run_assertions import (
    assert_nothing_private,
    assert_the_probes_ran,
    assert_true_to_the_simulator,
    benchmark_sessions,
)

pytestmark = pytest.mark.gateway


def essays(rig):
    return sum(bool(call.request.match("量子纠缠")) for call in rig.model.served)


def test_doctor_calls_no_model(rig):
    found = rig.json("doctor")
    assert breaks("doctor", found) == []
    states = {check["id"]: check["state"] for check in found["checks"]}
    assert {states[name] for name in ("openclaw", "node", "skill", "search", "spawn", "tests", "results")} == {"ok"}
    assert rig.model.served == []
    rig.chat("hello")
    assert found["system"]["system_prompt_tokens"] == pytest.approx(rig.model.served[0].prompt_tokens, rel=0.1)


def test_a_run_is_measured_and_leaves_nothing_behind(rig):
    config = rig.gateway.endpoint.config.locations.config
    before, chat = config.read_bytes(), "agent:main:the-users-own"
    rig.chat("hello", chat)
    rig.model.served.clear()
    done = rig.cli("run", "--rounds", "1", "--prompts", "en", "--json")
    result = json.loads(done.stdout)
    assert done.stderr.index("Expect about") < done.stderr.index("Warm-up")
    assert result["metrics"] == json.loads(Path(result["metrics_file"]).read_bytes())
    assert breaks("run", result, done.returncode, rig.results.parent) == []
    assert rig.json("score", result["metrics_file"])["score"] == result["score"]
    assert_true_to_the_simulator(rig, result["metrics"])
    assert_the_probes_ran(rig, result["metrics"])
    assert_nothing_private(rig)
    control, full = (call.prompt_tokens for call in rig.model.served if call.request.match("entanglement"))
    assert control < full < result["metrics"]["initial_ctx_tokens"]
    assert (benchmark_sessions(rig), config.read_bytes()) == ([], before)
    assert rig.call("sessions.get", key=chat)["messages"]


def test_ctrl_c_keeps_the_finished_rounds(rig):
    rig.model.behaviour.script = lambda request: (
        Reply(hang=True) if essays(rig) > 2 else answers.answer_benchmark(request)
    )
    with rig.popen("run", "--json") as process:
        wait_for(lambda: essays(rig) > 2)
        assert rig.latest()["run"]["stopped"] == "killed"  # What a SIGKILL would leave.
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert (process.returncode, len(result["metrics"]["rounds"]), result["metrics"]["recovery_rate"]) == (130, 1, 1)
    assert breaks("run, interrupted", result, process.returncode) == []
    assert (result["score"] > 0, rig.latest()["run"]["stopped"], benchmark_sessions(rig)) == (True, "interrupted", [])


def test_a_model_that_hangs(rig):
    rig.model.behaviour.script = lambda _: Reply(hang=True)
    done = rig.cli("run", "--timeout", "3", "--json")
    assert (done.returncode, "raise --timeout" in done.stderr, benchmark_sessions(rig)) == (3, True, [])
    assert [sample["status"] for sample in rig.latest()["samples"]] == ["timeout"] * 3


def test_a_model_that_answers_401(rig):
    rig.model.behaviour.script = fails_by_model_name
    done = rig.cli("run", "--model", "p401/401", "--json")
    assert (done.returncode, "rejected its key (HTTP 401)" in done.stderr) == (3, True)
    assert json.loads(done.stdout)["score"] is None
    assert_nothing_private(rig)


@pytest.mark.parametrize(
    ("option", "value"), [("--agent", "nobody"), ("--thinking", "sideways"), ("--model", "no/such")]
)
def test_an_option_that_the_gateway_does_not_know(rig, option, value):
    done = rig.cli("run", option, value)
    assert (done.returncode, option in done.stderr, rig.model.served) == (2, True, [])


def test_secrets(rig, tmp_path):
    def doctor(token, **env):
        config = tmp_path / "openclaw.json"
        config.write_text(json.dumps({"gateway": {"port": rig.gateway.port, "auth": {"token": token}}}))
        return rig.cli("doctor", HOME=str(tmp_path), OPENCLAW_CONFIG_PATH=str(config), **env)

    unset = doctor("${CLAW_TOKEN}")
    assert (unset.returncode, "${CLAW_TOKEN}" in unset.stderr) == (3, True)
    assert doctor("${CLAW_TOKEN}", CLAW_TOKEN=rig.gateway.endpoint.secrets[0].value).returncode == 0
    assert doctor("${CLAW_TOKEN}").returncode == 0  # As the message promised: the pairing now suffices.
    wrong = doctor("not-the-token")
    assert (wrong.returncode, "gateway.auth.token" in wrong.stderr, "not-the-token" in wrong.stderr) == (3, True, False)


def test_the_estimate_follows_a_change_of_config_that_no_chat_has_shown():
    def estimates(text):
        return [int(tokens.replace(",", "")) for tokens in re.findall(r"Expect\s+about\s+([\d,]+)", text)]

    with running(behaviour=replace(QUICK)) as rig:
        rig.chat("hello")
        rig.gateway.stop()
        change_config(rig, {"tools": {"toolSearch": False}})
        rig.gateway.start()
        rig.model.served.clear()
        first = rig.cli("run", "--rounds", "1").stderr
        spent = sum(call.prompt_tokens for call in rig.model.served)
        second = rig.cli("run", "--rounds", "1").stderr
    outdated, corrected = estimates(first)
    assert outdated < 0.6 * spent
    assert [corrected, *estimates(second)] == [pytest.approx(spent, rel=0.25)] * 2
    assert ["config has changed" in text for text in (first, second)] == [True, False]


def test_a_sparse_set_up_and_then_a_gateway_that_stops():
    """A password, no search provider, no sessions_spawn, no usage, and replies in one lump, and no earlier turn."""
    settings = {
        "gateway": {"auth": {"mode": "password", "password": "open sesame"}},
        "tools": {"deny": ["sessions_spawn"], "web": {"search": {"enabled": False}}},
    }
    with running(behaviour=replace(QUICK, reports_usage=False, lump=True), settings=lambda _: settings) as rig:
        assert "sessions_spawn" in json.loads(rig.cli("start").stdout)["error"]
        with rig.popen("run", "--json", CLAWPROF_VOCABULARY=str(vocabulary())) as process:
            wait_for(lambda: essays(rig) > 2)
            rig.gateway.process.kill()
            out, err = process.communicate()
        written_at_first_turn = (rig.workspace / "AGENTS.md").stat().st_size
    result = json.loads(out)
    metrics = result["metrics"]
    assert metrics["setup"]["workspace_file_bytes"]["AGENTS.md"] == written_at_first_turn
    assert (process.returncode, "stopped or restarted" in err, result["partial"]) == (3, True, True)
    assert [test["status"] for test in metrics["tests"]] == ["ok", "ok", "skipped", "ok", "ok", "skipped"]
    assert (metrics["recovery_rate"], metrics["decode_tok_s"], metrics["run"]["token_counter"]) == (
        1,
        None,
        "o200k_base",
    )
    assert {"usage_estimated", "tool_from_chains", "lump", "skipped_tests"} <= set(metrics["notes"])
    assert {metrics["sources"][key] for key in ("gen_tok_s", "initial_ctx_tokens")} == {"estimated"}
    assert metrics["initial_ctx_tokens"] == pytest.approx(rig.model.served[0].prompt_tokens, rel=0.1)


def test_the_demo_says_it_is_simulated_and_touches_nothing_of_the_users(tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "TMPDIR": str(scratch),
        "CLAWPROF_CACHE": str(paths.get_cache_dir()),
    }
    done = subprocess.run([*CLAWPROF, "demo", "--rounds", "1"], env=env, capture_output=True, text=True, check=True)
    assert "[simulated model]" in done.stdout
    assert breaks("demo", None, done.returncode, tmp_path / "Downloads" / "OpenClaw-Benchmark") == []
    assert Path(done.stdout.splitlines()[-1].removeprefix("Report: ")).is_file()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Downloads", "tmp"]
    assert [path.name for path in (tmp_path / "Downloads" / "OpenClaw-Benchmark").iterdir()] == ["results"]
    assert list(scratch.iterdir()) == []
    assert not [p for p in psutil.process_iter(["cwd"]) if (p.info["cwd"] or "").startswith(str(scratch))]
