"""What any full run must show, whoever drove it and on whichever release."""

import getpass
import json
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from profiler.core.json_access import get_nested
from profiler.openclaw.config.edits import format_key
from profiler.openclaw.config.suggested_settings import SUGGESTED_SETTINGS, SettingSuggester
from profiler.openclaw.releases import Release
from profiler.speed.report.advice import format_command
from profiler.speed.results.schema import SIMULATED_MODEL
from tests.support.json_schemas import faults


def assert_true_to_the_simulator(rig, metrics):
    assert faults("metrics", metrics) == []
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


def assert_the_probes_ran(rig, metrics):
    assert [sample for sample in metrics["samples"] if sample["status"] != "ok"] == []
    assert [sample["test"] for sample in metrics["samples"][-7:]] == ["chat"] * 3 + ["followup"] + ["bare"] * 3
    fresh, again, bare = (call.prompt_tokens for call in rig.model.served[-5:-2])
    assert bare < 100 < fresh < again
    (call,) = metrics["samples"][-4]["turn"]["calls"]
    assert call["input_tokens"] + call["cache_read_tokens"] == again
    bill = metrics["context"]
    assert {part["kind"] for part in bill["parts"]} >= {"file", "skill", "tool", "builtin"}
    assert bill["own_count"] == pytest.approx(bill["total_tokens"], rel=0.06)


def assert_every_setting_is_accepted(rig, version, folder):
    """Through the very commands that a finding prints, on a copy of the config."""
    copy = folder / "openclaw.json"
    content = json.loads(rig.gateway.endpoint.config.locations.config.read_bytes())
    copy.write_text(json.dumps(content | {"mcp": {"servers": {"a.b c": {"command": "true"}}}}))
    names = {"mcp_off": "a.b c", "plugin_off": "memory-core", "skill_off": "weather"}
    settings = [
        setting
        for knob in SUGGESTED_SETTINGS
        for setting in SettingSuggester(Release(version)).suggest(knob, names.get(knob, ""))
    ]
    batch = [{"path": format_key(setting.path), "value": setting.value} for setting in settings]

    def openclaw(*arguments):
        env = rig.gateway.env | {"OPENCLAW_CONFIG_PATH": str(copy), "OPENCLAW_STATE_DIR": str(folder)}
        return subprocess.run(
            rig.gateway.build_command(*arguments), env=env, cwd=folder, capture_output=True, text=True
        )

    first = next(setting for setting in settings if isinstance(setting.value, dict))
    for arguments in (shlex.split(format_command(first))[1:], ("config", "set", "--batch-json", json.dumps(batch))):
        assert (done := openclaw(*arguments)).returncode == 0, done.stderr
    assert (done := openclaw("config", "validate")).returncode == 0, done.stdout + done.stderr
    written = json.loads(copy.read_bytes())
    assert [get_nested(written, *setting.path) for setting in settings] == [setting.value for setting in settings]
    written["agents"]["defaults"]["compaction"] = {"triggerAtPercent": 75}
    copy.write_text(json.dumps(written))
    assert openclaw("config", "validate").returncode != 0


def assert_history_matches_the_model(rig):
    """Two turns of a chat, a reset and one more, beside whatever the gateway held before."""
    before, key = rig.json("history"), "agent:main:whatsapp:direct:+15550123"
    rig.model.served.clear()
    rig.chat('my secret diary. Call web_search with the query "diary"', key)
    rig.chat("thanks", key)
    middle = rig.json("history")
    rig.call("sessions.reset", key=key)
    rig.chat("hello", key)
    spent = sum(call.prompt_tokens + call.output_tokens for call in rig.model.served)
    rig.model.served.clear()
    done = rig.cli("history", "--json")
    after = json.loads(done.stdout)
    calls, total_ms = (
        [sum(t[key] for t in found["tools"] if t["name"] == "web_search") for found in (before, middle)]
        for key in ("calls", "total_ms")
    )
    assert (middle["turns"] - before["turns"], calls[1] - calls[0]) == (2, 1)
    assert total_ms[1] - total_ms[0] >= rig.model.behaviour.search_s * 1000 - 2
    assert middle["split_ms"]["model"] - before["split_ms"]["model"] >= 3 * rig.model.behaviour.first_token_s * 1000
    assert after["total"]["tokens"] - before["total"]["tokens"] == spent
    assert (after["total"]["usd"], rig.model.served) == (before["total"]["usd"], [])
    shown = done.stdout + Path(after["report_file"]).read_text(encoding="utf-8")
    assert [text for text in ("diary", "15550123", "agent:main") if text in shown] == []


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
