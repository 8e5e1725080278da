"""Kill each long command with SIGKILL at random moments, and look at what it leaves.

python -m benchmarks.kills [TIMES] [COMMAND...]

A first, undisturbed run gives the span from which the moments are drawn, and one that ends before its moment
shortens it. Most gateways are 2026.7.1-2, which starts fastest.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import psutil

from profiler.core import paths
from profiler.simulator.behaviour import Behaviour
from profiler.speed.results.loading import load_result
from profiler.suites.run_folder import RunFolder
from tests.support import own_work, suite_rig
from tests.support.cua_rig import centre
from tests.support.rig import CLAWPROF, running, stopped
from tests.support.scripted_agent import Agent

VERSION = "2026.7.1-2"
BRISK = Behaviour(tokens_per_s=400, first_token_s=0.02, search_s=0.02)
_GRACE_S = 20


@dataclass
class Subject:
    home: Path
    start: Callable[[], psutil.Process]
    # Waits for whatever else belongs to a run.
    recover: Callable[[], object] = lambda: None


def _started(home: Path, env: dict[str, str], *arguments: object) -> psutil.Process:
    env = env | {"CLAWPROF_CACHE": str(paths.get_cache_dir())}
    quiet = subprocess.DEVNULL
    return psutil.Popen([*CLAWPROF, *map(str, arguments)], env=env, cwd=home, stdout=quiet, stderr=quiet)


@contextmanager
def _on_gateway(*arguments: str) -> Iterator[Subject]:
    with running(VERSION, replace(BRISK)) as rig:
        rig.chat("hello")
        url = ("--error-url", rig.model.error_url) * (arguments[0] == "run")
        yield Subject(rig.gateway.home, partial(_started, rig.gateway.home, rig.gateway.env, *arguments, *url))


@contextmanager
def _recorder() -> Iterator[Subject]:
    """The detached half of `start`."""
    with running(behaviour=replace(BRISK)) as rig:
        rig.model.behaviour.script = Agent(f"--error-url {rig.model.error_url}", batches=True)
        runs: list[str] = []

        def start() -> psutil.Process:
            runs.append(f"run-{len(runs)}")
            rig.call("agent", message="run benchmark", sessionKey=f"agent:main:{runs[-1]}", idempotencyKey=runs[-1])
            while True:
                for process in psutil.process_iter():
                    with suppress(psutil.Error):
                        if "_job" in process.cmdline() and process.environ()["HOME"] == str(rig.gateway.home):
                            return process
                time.sleep(0.1)

        yield Subject(rig.gateway.home, start, lambda: rig.call("agent.wait", runId=runs[-1], timeoutMs=120_000))


@contextmanager
def _on_copies(*arguments: str) -> Iterator[Subject]:
    """Tool search is then `tune`'s one candidate."""
    settings = {"meta": {"lastTouchedVersion": VERSION}, "agents": {"defaults": {"thinkingDefault": "off"}}}
    with stopped(VERSION, replace(BRISK), lambda _: settings) as rig:
        on_model = ("--yes", "--max-rounds", 1, "--error-url", rig.model.error_url)
        options = on_model if "--real-model" in arguments else ("--max-seconds", 10)
        yield Subject(rig.gateway.home, partial(_started, rig.gateway.home, rig.gateway.env, *arguments, *options))


@contextmanager
def _with_past_turns(*arguments: str) -> Iterator[Subject]:
    with own_work.working(VERSION) as rig:
        own_work.chat_about_orders(rig, 9)
        yield Subject(rig.gateway.home, partial(_started, rig.gateway.home, rig.gateway.env, *arguments))


@contextmanager
def _in_a_home(*arguments: object, first: tuple[object, ...] = ()) -> Iterator[Subject]:
    with suite_rig.user(version=VERSION) as rig, tempfile.TemporaryDirectory() as scratch:
        if "cua" in (*arguments, *first):
            rig.model.behaviour.script = centre
        start = partial(_started, rig.home, rig.env | {"TMPDIR": scratch})
        if first and start(*first).wait():
            raise RuntimeError(f"{first} failed")
        yield Subject(rig.home, partial(start, *arguments))


_AB = ("ab", "--set", "tools.toolSearch=true")
_ZH = ("suite", "run", "zh", "--category", "coding,data_processing")
_CUA = ("suite", "run", "cua", "--variant", "core")
_STORED, _RUN_DIR = ("--run-name", "r"), "Downloads/OpenClaw-Benchmark/suites/r"
SUBJECTS: dict[str, Callable[[], AbstractContextManager[Subject]]] = {
    "run": partial(_on_gateway, "run", "--rounds", "2", "--save", "default", "--force"),
    "start": _recorder,
    "history": partial(_on_gateway, "history"),
    "demo": partial(_in_a_home, "demo", "--openclaw", VERSION, "--rounds", 1),
    "doctor-deep": partial(_on_copies, "doctor", "--deep"),
    "ab": partial(_on_copies, *_AB),
    "ab-real-model": partial(_on_copies, *_AB, "--real-model"),
    "tune": partial(_on_copies, "tune"),
    "suite-run": partial(_in_a_home, *_ZH),
    "suite-run-cua": partial(_in_a_home, *_CUA),
    "suite-run-mine": partial(_with_past_turns, "suite", "run", "mine", "--yes", "--model", "shop/twin"),
    "suite-grade": partial(_in_a_home, "suite", "grade", "zh", _RUN_DIR, first=(*_ZH, *_STORED)),
    "suite-check": partial(_in_a_home, "suite", "check", "zh", "--category", "coding", "--seeds", 1),
    "board": partial(_in_a_home, "board", first=(*_CUA, *_STORED)),
}


def stored(home: Path) -> dict[Path, int]:
    """How many rounds or rows each result holds. One that does not open whole raises."""
    found = {}
    for path in (path for path in (home / "Downloads").rglob("[!.]*.*") if "workspace" not in path.parts):
        found[path] = 0
        if path.name == "tasks.jsonl":
            found[path] = len([json.loads(line) for line in path.read_bytes().splitlines()])
        elif path.name == "run.json":
            RunFolder(path.parent).run()
        elif path.suffix == ".html" and not path.read_bytes().rstrip().endswith(b"</html>"):
            raise ValueError(f"{path} breaks off")
        elif path.suffix == ".json" and "rounds" in (content := json.loads(path.read_bytes())):
            found[path] = len(load_result(path).rounds) if "samples" in content else content["rounds"]
    return found


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _started_by(victim: psutil.Process) -> list[psutil.Process]:
    """It is stopped first, so that it can start nothing between this look and its end."""
    victim.suspend()
    return victim.children(recursive=True)


def faults(subject: Subject, after_s: float) -> list[str] | None:
    """Of one kill. None where the command had ended by itself."""
    before, victim = stored(subject.home), subject.start()
    with suppress(psutil.TimeoutExpired):
        victim.wait(after_s)
    if not _is_alive(victim):
        subject.recover()
        return None
    family = _started_by(victim)
    victim.kill()
    victim.wait()
    deadline = time.monotonic() + _GRACE_S
    while (left := [process for process in family if _is_alive(process)]) and time.monotonic() < deadline:
        time.sleep(0.1)
    found = [f"still running: {process.cmdline()[-4:]}" for process in left]
    subject.recover()
    after = stored(subject.home)
    return found + [f"lost: {path}" for path, size in before.items() if after.get(path, -1) < size]


def main(times: int, names: list[str]) -> None:
    for name in names:
        with SUBJECTS[name]() as subject:
            began = time.monotonic()
            if code := subject.start().wait():
                raise RuntimeError(f"{name} exited with {code}")
            span_s, draw = time.monotonic() - began, random.Random(name)
            subject.recover()
            outcomes: list[list[str]] = []
            while len(outcomes) < times:
                if (found := faults(subject, moment_s := draw.uniform(0, span_s))) is not None:
                    outcomes.append(found)
                else:
                    span_s = moment_s
            held, wrong = len(stored(subject.home)), [fault for found in outcomes for fault in found]
            print(f"{name}: {times} kills within {span_s:.0f} s; {held} files open; faults: {wrong}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20, sys.argv[2:] or list(SUBJECTS))
