"""Run a task's own code on an attempt, confined, with no network, and within limits of time and memory."""

import asyncio
import importlib.util
import json
import logging
import os
import signal
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...core import folders, paths
from ...core.json_access import Json, get_dict, get_string
from ..run_format import ScorePart
from ..task import Snapshots
from .sandbox.bubblewrap import INSIDE, SYSTEM_PATH, Confinement
from .sandbox.resource_limits import ResourceLimits, watch_resources

_log = logging.getLogger(__name__)
MEMORY_BYTES = 2 << 30
_TIME_S, _LEAST_TIME_S = 120, 10
_MAX_ANSWER_BYTES = 64 << 20
# Tasks and taskkit may import these.
_PACKAGES = ("yaml", "pytest", "openpyxl", "pyjson5", "opencc", "cn2an", "chardet")
_TASKKIT = paths.ROOT / "suites" / "taskkit"


def score_failure(answer: Json) -> ScorePart | None:
    """Checks that cannot read the agent's work give 0. Leaving the attempt out would reward it."""
    if "raised" in answer:
        return ScorePart(score=0, strict=0, problem="grader_raised", notes=get_string(answer, "raised"))
    if "checks" not in answer:
        return ScorePart(problem=get_string(answer, "problem"), notes=get_string(answer, "detail") or None)
    return None


@dataclass(frozen=True)
class Graders:
    confinement: Confinement
    snapshots: Snapshots
    timeout_multiplier: float

    @asynccontextmanager
    async def open_workspace(self, workspace: Path | None = None) -> AsyncIterator["GraderWorkspace"]:
        """Give the grader a copy of the workspace, since a grader may change it."""
        scratch = Path(tempfile.mkdtemp(prefix="grader-", dir=self.snapshots.folder))
        try:
            (scratch / "workspace").mkdir()
            if workspace:
                await asyncio.to_thread(folders.copy_tree, workspace, scratch / "workspace")
            yield GraderWorkspace(self, scratch)
        finally:
            folders.delete_tree(scratch)


@dataclass(frozen=True)
class GraderWorkspace:
    graders: Graders
    scratch: Path

    async def run_checks(
        self, code: str, transcript: list[Json], timestamp: float, private: dict[str, str]
    ) -> ScorePart:
        """`private` maps a global's name to a file's hash; the code gets the file's path under that name."""
        request = {"job": "checks", "code": code, "transcript": transcript, "timestamp": timestamp}
        answer = await self.run(request, private)
        if failure := score_failure(answer):
            return failure
        checks = {name: mark for name, mark in get_dict(answer, "checks").items() if abs(mark) < 1e12}
        score = sum(answer["counted"]) / len(answer["counted"]) if answer["counted"] else 0.0
        if not 0 <= score <= 1 + 1e-9:
            return ScorePart(checks=checks, problem="out_of_range", notes=f"{score:g}")
        return ScorePart(score=min(score, 1), checks=checks)

    async def run(self, request: Json, private: dict[str, str], sources: dict[str, str] | None = None) -> Json:
        """Return the grader script's answer, or one with a `problem`. Only `sources` are its own to delete."""
        box, own = self.graders.confinement.sandbox(network=False), Path(tempfile.mkdtemp(dir=self.scratch))
        _log.debug("Running a grader in %s", own)
        (own / "tmp").mkdir()
        (own / "private").mkdir()
        self.graders.snapshots.lay_out(private, own / "private")
        self.graders.snapshots.lay_out(sources or {}, own / "tmp" / "task")
        temporary = box.show(own / "tmp", "/tmp", writable=True)
        box.add_user(own, temporary)
        python, seen = box.python(), box.show(own / "private", "/opt/private")
        request = request | {
            "workspace": box.show(self.scratch / "workspace", "/workspace", writable=True),
            "private": seen,
            "sources": f"{temporary}/task",
            "taskkit": os.path.dirname(box.show(_TASKKIT, f"/opt/lib/{_TASKKIT.name}")),
            "globals": {name: f"{seen}/{name}" for name in private},
            "memory_bytes": MEMORY_BYTES,
        }
        (own / "tmp" / "request.json").write_text(json.dumps(request))
        found = (importlib.util.find_spec(name) for name in _PACKAGES)
        packages = dict.fromkeys(Path(spec.origin).parents[1] for spec in found if spec and spec.origin)
        env = {
            "HOME": temporary,
            "TMPDIR": temporary,
            "PATH": SYSTEM_PATH,
            "LANG": "C.UTF-8",
            "PYTHONUTF8": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",  # A set then has the same order each time a task is drawn.
            "PYTHONPATH": os.pathsep.join(box.show(path, f"/opt/packages-{n}") for n, path in enumerate(packages)),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            **({"TZ": os.environ["TZ"]} if "TZ" in os.environ else {}),
        }
        script = box.show(INSIDE / "grader.py", "/opt/clawprof/grader.py")
        with (own / "answer.json").open("w+b") as answer, (own / "errors").open("w+b") as errors:
            process = await asyncio.create_subprocess_exec(
                *box.command(python, "-S", script, f"{temporary}/request.json", folder=temporary),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=answer,
                stderr=errors,
                env=env,
                cwd=own / "tmp",
                start_new_session=True,
            )
            limit_s = max(_TIME_S * self.graders.timeout_multiplier, _LEAST_TIME_S)
            limits, exceeded = ResourceLimits.for_task(limit_s, self.scratch), list[str]()
            try:
                async with watch_resources(process.pid, [self.scratch], limits, exceeded.append):
                    await asyncio.wait_for(process.wait(), limit_s)
            except asyncio.TimeoutError:
                return {"problem": "grader_timeout", "detail": f"{limit_s:g} s"}
            finally:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
            if exceeded:
                return {"problem": "grader_limit", "detail": exceeded[0]}
            answer.seek(0)
            with suppress(ValueError):
                return get_dict(json.loads(answer.read(_MAX_ANSWER_BYTES)))
            errors.seek(0)
            said = " ".join(errors.read(300).decode(errors="replace").split())
        return {"problem": "grader_broken", "detail": f"exit {process.returncode} {said}".strip()}
