import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from profiler import VERSION
from profiler.core import paths
from profiler.openclaw.gateway.private_gateway import find_free_port
from tests.support import docker_image
from tests.support.samples import HAND_WRITTEN, ROOT
from tests.support.skill_bundle import bundle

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
        "PIP_COMPILE": "0",  # Only the modules that are used get compiled, and only once.
        "PYTHONDONTWRITEBYTECODE": "",
        "OPENCLAW_GATEWAY_PORT": str(find_free_port()),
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
    files = sorted(clone.rglob("*"))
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

    assert sorted(clone.rglob("*")) == files

    assert run("bash", clone / "install.sh", "--uninstall").returncode == 0
    assert [os.path.lexists(path) for path in (skill, command, tmp_path / ".local/share/clawprof/env")] == [False] * 3
    assert (tmp_path / "team" / "default.json").is_file()


def test_in_the_official_image_it_installs_without_pip_or_root_and_outlasts_an_update(tmp_path):
    volume, skill = tmp_path / "volume", tmp_path / "skill"
    volume.mkdir()
    for name in bundle():
        (skill / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, skill / name)

    def run(*command):
        return docker_image.run(volume, skill, *command)

    assert [run("python3", "-m", module, "--help").returncode for module in ("pip", "ensurepip")] == [1, 1]
    installed = run("bash", "install.sh", "--offline")
    assert installed.returncode == 0, installed.stderr
    example = "baselines/example-simulated-2026.9.6.json"
    first = json.loads(run("python3", "score.py", example, "--save", "default", "--card", "--json").stdout)
    kept = [
        Path(first[key]).relative_to("/home/node/.openclaw") for key in ("saved_baseline", "report_file", "card_file")
    ]
    assert all((volume / path).is_file() for path in kept)

    second = json.loads(run("python3", "score.py", example, "--compare", "--json").stdout)
    assert second["comparison"]["baseline_file"] == first["saved_baseline"]


@pytest.mark.parametrize("python", ["3.10", "3.14"])
@pytest.mark.parametrize(
    "platform",
    [
        "x86_64-apple-darwin",
        "aarch64-apple-darwin",
        "x86_64-pc-windows-msvc",
        "aarch64-manylinux_2_28",
        "x86_64-manylinux_2_28",
    ],
)
def test_every_locked_package_has_a_wheel(run, platform, python):
    uv, cache = Path(sys.executable).with_name("uv"), str(paths.get_cache_dir() / "uv")
    target = ("--python-platform", platform, "--python-version", python, "--only-binary", ":all:", "--extra", "cluster")
    done = run(
        uv, "pip", "compile", ROOT / "pyproject.toml", "-c", ROOT / "requirements.lock", *target, UV_CACHE_DIR=cache
    )
    assert (done.returncode, "\ntiktoken==" in done.stdout) == (0, True), done.stderr[-1000:]


def test_a_wheel_claims_one_name_and_has_the_skill_and_the_suites(clone, run, tmp_path):
    uv, cache = Path(sys.executable).with_name("uv"), str(paths.get_cache_dir() / "uv")
    assert run(uv, "build", "--wheel", "--out-dir", "dist", clone, UV_CACHE_DIR=cache).returncode == 0
    shutil.rmtree(clone)
    (wheel,) = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0] for name in archive.namelist()} == {"clawprof", f"clawprof-{VERSION}.dist-info"}
    places_of_tools = {"UV_TOOL_DIR": str(tmp_path / "我的 tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    installed = run(uv, "tool", "install", "--python", sys.executable, wheel, UV_CACHE_DIR=cache, **places_of_tools)
    assert installed.returncode == 0, installed.stderr
    (manual,) = tmp_path.glob("*/clawprof/lib/*/site-packages/clawprof/SKILL.md")
    os.link(manual, tmp_path / "shared.md")  # As uv does, where its cache is on the same disk.
    assert run(tmp_path / "bin" / "clawprof", "skill", "install").returncode == 0
    assert (manual.stat().st_nlink, manual.read_bytes()) == (1, (ROOT / "SKILL.md").read_bytes())
    bench = *bare_python(), tmp_path / ".openclaw/skills/openclaw-benchmark/bench.py"
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    scored = run(*bench, "score", HAND_WRITTEN, "--save", "基线", "--json", **ascii_only)
    assert (json.loads(scored.stdout)["score"], len(list(tmp_path.glob("Downloads/*/baselines/基线.json")))) == (
        256.4,
        1,
    )
    assert [len(json.loads(run(*bench, "suite", "list", n, "--json").stdout)["tasks"]) for n in ("zh", "cua")] == [
        23,
        264,
    ]


@pytest.mark.parametrize("arguments", [["--frobnicate"], ["--baselines"], ["--demo", "--test"]])
def test_a_wrong_option_installs_nothing(clone, run, tmp_path, arguments):
    done = run("bash", clone / "install.sh", *arguments)
    assert (done.returncode, done.stderr.count("\n"), (tmp_path / ".local").exists()) == (2, 1, False)
