"""A set-up with a secret in every place that can hold one. It is in Code Mode, as most hosted models are by default.

`ab` and the agent's suites have their own such tests.
"""

import json
import subprocess
from dataclasses import replace

import pytest

from profiler.openclaw.config import config_file
from tests.end_to_end.conftest import QUICK, reset
from tests.support.checkouts import contents
from tests.support.planted_faults import mcp, settle
from tests.support.rig import running
from tests.support.run_assertions import assert_true_to_the_simulator

pytestmark = pytest.mark.gateway
PLACES = ("store", "header", "address", "mcp", "skill", "config-env", "dotenv", "process", "chat", "memory", "reply")
PLANTED = {place: f"planted-{place}-0123456789" for place in PLACES}


def settings(_):
    key = {"source": "store", "provider": "default", "id": "MODEL_KEY"}
    spare = {"baseUrl": f"http://me:{PLANTED['address']}@127.0.0.1:9/v1", "api": "openai-completions", "models": []}
    planted = {
        "tools": {"codeMode": True},
        "models": {"providers": {"simulated": {"apiKey": key, "headers": {"X-Key": PLANTED["header"]}}, "b": spare}},
        "mcp": {"servers": {"tracker": {"env": {"TRACKER_TOKEN": PLANTED["mcp"]}, "enabled": False}}},
        "skills": {"entries": {"weather": {"apiKey": PLANTED["skill"]}}},
        "env": {"vars": {"SOME_TOKEN": PLANTED["config-env"]}},
    }
    return config_file.deep_merge(mcp(1, 0), planted)


def furnish(rig):
    (rig.gateway.home / ".openclaw" / ".env").write_text(f"OTHER_TOKEN={PLANTED['dotenv']}\n")
    rig.gateway.env["THIRD_TOKEN"] = PLANTED["process"]
    command = rig.gateway.build_command("secrets", "store", "set", "MODEL_KEY", "--kind", "secret", "--value-file", "-")
    subprocess.run(command, env=rig.gateway.env, input=PLANTED["store"].encode(), check=True)


@pytest.fixture(scope="module")
def secretive():
    with running(behaviour=replace(QUICK), settings=settings, furnish=furnish) as rig:
        settle(rig)
        (rig.workspace / "MEMORY.md").write_text(PLANTED["memory"])
        rig.chat(f"My PIN is {PLANTED['chat']}.\n1. Call exec with `echo {PLANTED['reply']}`")
        assert PLANTED["reply"] in rig.model.served[-1].request.get_texts("tool")[0]
        assert PLANTED["memory"] in rig.model.served[-1].request.prompt
        yield rig


def test_in_code_mode_only_the_real_tools_count_by_either_driver(secretive):
    rig = reset(secretive)
    assert_true_to_the_simulator(rig, rig.json("run", "--rounds", "1", "--save", "default")["metrics"])
    assert "web_search" not in rig.model.served[0].request.offered_tools
    assert "Score" in reset(rig).ask_agent()
    assert [test["tool_calls"] for test in rig.latest()["tests"]] == [0, 0, 1, 3, 2, 2]
    spans = rig.json("turn", "--last")["spans"]
    assert {span["name"] for span in spans if span["kind"] == "tool"} == {"exec", "read", "sessions_spawn"}
    assert [tool["name"] for tool in rig.json("history")["tools"]] == ["exec"]  # Of the user's own chat.


def test_no_output_and_no_file_holds_a_secret(secretive):
    rig, said = reset(secretive), []
    commands = [
        ("run", "--rounds", "1", "--compare", "--save", "second"),
        ("doctor",),
        ("history",),
        ("trend",),
        ("baseline", "show", "second"),
        ("suite", "run", "cua", "--task", "editor_write_title"),
        ("board",),
    ]
    for command in (*commands, *((*command, "--json") for command in commands[1:])):
        done = rig.cli(*command)
        assert done.returncode == 0, done.stderr
        said += [done.stdout, done.stderr]
    assert rig.model.served[-1].request.headers["Authorization"] == f"Bearer {PLANTED['store']}"
    refused = rig.cli("suite", "run", "cua", "--task", "editor_write_title", "--model", "b/m", "--parallel", "1")
    files = contents(rig.gateway.home / "Downloads") | contents(rig.gateway.home / ".local" / "state" / "clawprof")
    assert len(files) > 20
    everything = json.dumps([*said, refused.stdout, refused.stderr]).encode() + b"".join(files.values())
    secrets = [*PLANTED.values(), rig.gateway.endpoint.secrets[0].value]
    assert [secret for secret in secrets if secret.encode() in everything] == []
