"""A real Dask scheduler on loopback, and workers that each have a home of their own. The tests use it too."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from profiler.core import paths
from profiler.openclaw.gateway.private_gateway import find_free_port
from tests.support.suite_rig import MODEL_KEY, inherited

# Dask serves HTTP even without its dashboard.
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_START_S = 120


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(psutil.Error):
        for member in (*psutil.Process(process.pid).children(recursive=True), psutil.Process(process.pid)):
            with suppress(psutil.Error):
                member.kill()
    process.wait()


@dataclass
class Cluster:
    address: str
    env: dict[str, str]
    _stack: ExitStack
    processes: dict[str, subprocess.Popen[bytes]] = field(default_factory=dict)
    homes: dict[str, Path] = field(default_factory=dict)

    def _start(self, name: str, arguments: list[str], env: dict[str, str], ready: str) -> None:
        self.homes[name] = home = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="dask-")))
        own = {"HOME": str(home), "TMPDIR": str(home), "CLAWPROF_CACHE": str(paths.get_cache_dir())}
        with (home / "log").open("wb") as log:
            command = [os.path.join(os.path.dirname(sys.executable), "dask"), *arguments, *_LOOPBACK]
            process = subprocess.Popen(
                command, env=inherited() | own | self.env | env, cwd=home, stdout=log, stderr=log
            )
        self.processes[name] = process
        self._stack.callback(_end, process)
        deadline = time.monotonic() + _START_S
        while ready not in (said := (home / "log").read_text()):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(said)
            time.sleep(0.1)

    def worker(self, name: str, *options: str, threads: int = 1, **env: str) -> None:
        arguments = ["worker", self.address, "--name", name, "--nthreads", str(threads), *options]
        self._start(name, arguments, {"MODEL_API_KEY": MODEL_KEY} | env, "Registered to")

    def family(self, name: str) -> list[psutil.Process]:
        return psutil.Process(self.processes[name].pid).children(recursive=True)


@contextmanager
def cluster(protocol: str = "tcp", **env: str) -> Iterator[Cluster]:
    with ExitStack() as stack:
        made = Cluster(f"{protocol}://127.0.0.1:{(port := find_free_port())}", env, stack)
        made._start("scheduler", ["scheduler", "--port", str(port), "--protocol", protocol], {}, "Scheduler at")
        yield made
