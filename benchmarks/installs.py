"""Install the committed tree in every way, outside the checkout, and have a real gateway's agent run the benchmark.

python -m benchmarks.installs [PYTHON...]

The ways take turns with the Pythons. Every folder has a space and Chinese in its name, and the locale is C.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from profiler.core import paths
from profiler.simulator.behaviour import Behaviour
from tests.support.rig import Rig, running
from tests.support.skill_bundle import bundle

_UV = str(Path(sys.executable).with_name("uv"))


@dataclass
class Place:
    folder: Path
    python: str
    env: dict[str, str]

    def run(self, *command: object) -> str:
        done = subprocess.run([*map(str, command)], cwd=self.folder, env=self.env, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"{command}: {(done.stdout + done.stderr).decode(errors='replace')[-2000:]}")
        return done.stdout.decode(errors="replace")

    @property
    def command(self) -> Path:
        return Path(self.env["HOME"], ".local", "bin", "clawprof")

    def cloned(self) -> Path:
        self.run("git", "clone", "--quiet", paths.ROOT, "source")
        return self.folder / "source"

    def wheel(self) -> Path:
        self.run(_UV, "build", "--quiet", "--out-dir", "dist", self.cloned())
        shutil.rmtree(self.folder / "source")
        return next(self.folder.glob("dist/*.whl"))

    def in_environment(self, package: object) -> Path:
        self.run(self.python, "-m", "venv", "env")
        self.run("env/bin/python", "-m", "pip", "install", "--quiet", package)
        return self.folder / "env" / "bin" / "clawprof"


def clone(place: Place) -> Path:
    place.run(place.cloned() / "install.sh", "--offline")
    return place.command


def clawhub(place: Place) -> Path:
    target = Path(place.env["HOME"], ".openclaw", "workspace", "skills", "clawprof")
    for name in bundle(source := place.cloned()):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)  # Without its mode.
    shutil.rmtree(source)
    place.run("bash", target / "install.sh", "--offline")
    return place.command


def wheel(place: Place) -> Path:
    return place.in_environment(place.wheel())


def git_url(place: Place) -> Path:
    return place.in_environment(f"git+{paths.ROOT.as_uri()}")


def uv_tool(place: Place) -> Path:
    place.run(_UV, "tool", "install", "--quiet", "--python", place.python, place.wheel())
    return place.command


def pipx(place: Place) -> Path:
    place.run(_UV, "tool", "run", "--quiet", "pipx", "install", "--python", place.python, place.wheel())
    return place.command


def pip_user(place: Place) -> Path:
    place.run(place.python, "-m", "pip", "install", "--quiet", "--user", place.wheel())
    return place.command


def _try(way: Callable[[Place], Path], python: str, rig: Rig) -> str:
    home, began = rig.gateway.home, time.monotonic()
    with tempfile.TemporaryDirectory(prefix="安装 目录 ") as folder:
        tools = {"UV_TOOL_DIR": f"{folder}/tools", "PIPX_HOME": f"{folder}/pipx", "UV_CACHE_DIR": f"{home}/uv"}
        place = Place(Path(folder), python, os.environ | tools | {"HOME": str(home), "PYTHON": python, "LC_ALL": "C"})
        command = way(place)
        took_s = time.monotonic() - began
        place.run(command, "skill", "install")
        place.run(command, "suite", "check", "cua", "--category", "information")
        place.run(command, "suite", "check", "zh", "--task", "data_group_buy", "--seeds", 1)
        rig.chat("hello")  # The gateway notices a new skill only at some later turn.
        reply, skill = rig.ask_agent(), (home / ".openclaw" / "skills" / paths.SKILL_NAME).resolve()
        if "Score" not in reply or skill == paths.ROOT:
            raise RuntimeError(reply)
        scored = place.run(command, "score", max(rig.results.glob("*.json")), "--save", way.__name__, "--lang", "zh")
        place.run(command, "skill", "remove")
    place.command.unlink(missing_ok=True)
    shutil.rmtree(home / ".openclaw" / "workspace" / "skills" / "clawprof", ignore_errors=True)
    return f"installed in {took_s:.0f} s; {scored.strip().splitlines()[0]}"


def main(pythons: list[str]) -> None:
    ways = (clone, clawhub, wheel, git_url, uv_tool, pipx, pip_user)
    with running(behaviour=Behaviour(tokens_per_s=200, first_token_s=0.1, search_s=0.05)) as rig:
        for way, python in zip(ways, itertools.cycle(pythons)):
            version = subprocess.check_output([python, "--version"], text=True).strip()
            print(f"{way.__name__}, {version}: {_try(way, python, rig)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [os.path.realpath(sys.executable)])
