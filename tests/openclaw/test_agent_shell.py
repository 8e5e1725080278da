import json
import subprocess
import sys

import pytest

from profiler.openclaw.agent_shell import is_run_by_agent
from tests.support.samples import ROOT


@pytest.mark.parametrize(
    ("env", "by_agent"),
    [
        ({}, False),
        ({"OPENCLAW_SHELL": "exec"}, True),
        ({"CLAUDECODE": "1", "OPENCLAW_CLI": "1"}, True),
        ({"CODEX_THREAD_ID": "1", "OPENCLAW_PATH_BOOTSTRAPPED": "1"}, True),
        ({"CLAUDECODE": "1"}, False),  # The user's own Claude Code is no agent of the gateway's.
        ({"OPENCLAW_CLI": "1", "OPENCLAW_SHELL": "tui-local"}, False),
    ],
)
def test_who_runs_the_command(monkeypatch, env, by_agent):
    monkeypatch.setattr("os.environ", env)
    assert is_run_by_agent() == by_agent


def test_in_the_agents_sandbox_the_skill_says_why_it_cannot_run(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "bench.py", "start"],
        env={"HOME": str(tmp_path), "OPENCLAW_SHELL": "exec", "OPENCLAW_GATEWAY_PORT": "1"},
        capture_output=True,
    )
    error = json.loads(done.stdout)["error"]
    assert ("sandbox.mode" in error, "clawprof run" in error) == (True, True)
