import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from profiler.openclaw.private import free_port
from tests.samples import HAND_WRITTEN, ROOT

pytestmark = pytest.mark.install


@pytest.fixture
def clone(tmp_path):
    return Path(
        shutil.copytree(ROOT, tmp_path / "我的 skill", ignore=shutil.ignore_patterns(".*", "*.egg-info", "__pycache__"))
    )


@pytest.fixture
def run(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("OPENCLAW_", "CLAWPROF_"))}
    env |= {
        "HOME": str(tmp_path),
        "PYTHON": sys.executable,
        "LC_ALL": "C.UTF-8",
        "OPENCLAW_GATEWAY_PORT": str(free_port()),
    }

    def command(*arguments, **more):
        return subprocess.run(arguments, env=env | more, cwd=tmp_path, capture_output=True, text=True)

    return command


def bare_python():
    """Python 3.9 where the machine has it, else this one without its packages."""
    found = sorted(Path.home().glob(".pyenv/versions/3.9*/bin/python"))
    return [found[0] if found else os.path.realpath(sys.executable), "-S"]


def test_install_use_and_uninstall(clone, run, tmp_path):
    skill, command = tmp_path / ".openclaw/skills/openclaw-benchmark", tmp_path / ".local/bin/clawprof"
    too_early = run(*bare_python(), clone / "bench.py", "start")
    assert (too_early.returncode, str(clone / "install.sh") in json.loads(too_early.stdout)["error"]) == (3, True)

    first = run("bash", clone / "install.sh", "--offline", "--baselines", "team")
    assert first.returncode == 0, first.stderr
    assert "No OpenClaw gateway answers" in first.stderr
    second = run("bash", skill / "install.sh", "--offline")
    assert (second.returncode, "Installing Python packages" in second.stderr) == (0, False)
    assert [path.name for path in (tmp_path / ".openclaw").iterdir()] == ["skills"]

    scored = run(*bare_python(), skill / "score.py", HAND_WRITTEN, "--save", "default", "--json")
    assert json.loads(scored.stdout)["score"] == 256.4
    assert json.loads(run(command, "baseline", "list", "--json").stdout)["folder"] == str(tmp_path / "team")

    assert run("bash", clone / "install.sh", "--uninstall").returncode == 0
    assert [os.path.lexists(path) for path in (skill, command, clone / ".venv")] == [False] * 3
    assert (tmp_path / "team" / "default.json").is_file()


@pytest.mark.parametrize("arguments", [["--frobnicate"], ["--baselines"], ["--demo", "--test"]])
def test_a_wrong_option_installs_nothing(clone, run, arguments):
    done = run("bash", clone / "install.sh", *arguments)
    assert (done.returncode, done.stderr.count("\n"), (clone / ".venv").exists()) == (2, 1, False)
