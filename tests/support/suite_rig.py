"""A user's home whose OpenClaw config names the simulated model, and a simulated judge. The tests use it too."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from profiler.core import paths, writing
from profiler.core.json_access import Json
from profiler.openclaw.gateway.private_gateway import build_loopback_settings
from profiler.openclaw.releases import PINNED_VERSION, Release
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.server import Simulator
from profiler.speed.results.schema import SIMULATED_MODEL
from tests.support.rig import CLAWPROF
from tests.support.solver import Solver

# Without a prefix that OpenClaw would know, and mask by itself.
MODEL_KEY, JUDGE_KEY = "model-0123456789abcdef", "judge-0123456789abcdef"
VERDICT = '{"scores": {"quality": 0.8}, "total": 0.8, "notes": "A scripted verdict."}'
_PASSED_ON = ("PATH", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")


def inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name in _PASSED_ON or name.startswith("npm_")}


def instant(solver: Solver | None = None) -> Behaviour:
    return Behaviour(tokens_per_s=1e6, first_token_s=0, search_s=0, script=solver or Solver())


@dataclass
class SuiteRig:
    home: Path
    model: Simulator
    judge: Simulator

    @property
    def output(self) -> Path:
        return self.home / "Downloads" / "OpenClaw-Benchmark" / "suites"

    @property
    def env(self) -> dict[str, str]:
        return inherited() | {
            "HOME": str(self.home),
            "CLAWPROF_CACHE": str(paths.get_cache_dir()),
            "PINCHBENCH_JUDGE_BASE_URL": f"{self.judge.url}/v1",
            "PINCHBENCH_JUDGE_API_KEY": JUDGE_KEY,
            # A name of its own keeps the cached verdicts of an earlier rig on the same port out.
            "PINCHBENCH_JUDGE_MODEL": f"simulated/judge-{self.home.name[-8:]}",
        }

    def popen(self, *arguments: object, **env: str) -> subprocess.Popen[str]:
        command = [*CLAWPROF, *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=self.env | env, cwd=self.home, stdout=pipe, stderr=pipe, text=True)

    def cli(self, *arguments: object, **env: str) -> subprocess.CompletedProcess[str]:
        with self.popen(*arguments, **env) as process:
            out, err = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def run(self, root: Path, name: str, *options: object, **env: str) -> Json:
        """The report of a run that has to succeed."""
        done = self.cli(
            "suite", "run", "pinchbench", "--bench-root", root, "--run-name", name, "--json", *options, **env
        )
        if done.returncode:
            raise RuntimeError(f"The run exited with {done.returncode}: {done.stderr}")
        return dict(json.loads(done.stdout))

    def rows(self, name: str) -> list[Json]:
        path = self.output / name / "tasks.jsonl"
        return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


@contextmanager
def user(solver: Solver | None = None, version: str = PINNED_VERSION) -> Iterator[SuiteRig]:
    with (
        tempfile.TemporaryDirectory(prefix="clawprof-user-") as home,
        Simulator(instant(solver)) as model,
        Simulator(instant(Solver(closing=VERDICT))) as judge,
    ):
        settings = build_loopback_settings(Release(version), model.url, SIMULATED_MODEL)
        provider = settings["models"]["providers"][SIMULATED_MODEL.partition("/")[0]]
        provider["apiKey"] = MODEL_KEY
        provider["models"][0]["cost"] = {"input": 1, "output": 5, "cacheRead": 0.1, "cacheWrite": 0}
        settings["meta"] = {"lastTouchedVersion": version}
        writing.write_atomically(Path(home, ".openclaw", "openclaw.json"), writing.format_json(settings))
        yield SuiteRig(Path(home), model, judge)
