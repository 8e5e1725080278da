"""A job's folder. The worker writes `state.json`, the follower `follower.json`, and neither touches the other's."""

import json
import logging
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..core import paths, processes, reading, writing
from ..core.json_access import Json

_log = logging.getLogger(__name__)

_KEEP_S = 7 * 24 * 3600
_DETACHED = 0
if sys.platform == "win32":  # It has no sessions, and ends a console's processes with the console.
    _DETACHED = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
_ID = re.compile(r"[0-9a-f]{8}")


def _is_verbose() -> bool:
    return _log.isEnabledFor(logging.DEBUG)


@dataclass(frozen=True)
class JobRequest:
    kind: str
    values: Json  # The command's options.
    language: str
    verbose: bool = field(default_factory=_is_verbose)
    # A job that has this only states the cost. The user's yes then starts the work as the job with this id.
    agreed_job_id: str | None = None


def _jobs_folder() -> Path:
    return paths.get_state_dir() / "jobs"


class Job:
    def __init__(self, job_id: str) -> None:
        self.id = job_id
        self.folder = _jobs_folder() / job_id
        self.log = self.folder / "log.txt"

    def read(self, name: str) -> Json:
        return reading.read_object_or_empty(self.folder / f"{name}.json")

    def write(self, name: str, content: Json) -> None:
        writing.write_atomically(self.folder / f"{name}.json", json.dumps(content), private=True)

    def read_age_s(self, name: str) -> float:
        with suppress(OSError):
            return time.time() - (self.folder / f"{name}.json").stat().st_mtime
        return float("inf")

    @property
    def is_running(self) -> bool:
        return processes.find_running_process(self.read("process")) is not None

    def read_request(self) -> JobRequest | None:
        stored = self.read("request")
        return JobRequest(**stored) if "kind" in stored else None

    def launch(self, request: JobRequest) -> None:
        """Start the process that does the job. It outlives the agent's `exec` call."""
        arguments = ["_job", self.id, "--lang", request.language]
        if request.verbose or _is_verbose():
            arguments.append("--verbose")
        for old in _list_jobs():
            if old.read_age_s("request") > _KEEP_S and not old.is_running:
                shutil.rmtree(old.folder, ignore_errors=True)
        self.write("request", asdict(request))
        with writing.report_write_errors(self.log), self.log.open("wb") as log:
            child = subprocess.Popen(
                [sys.executable, str(paths.ROOT / "bench.py"), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=_DETACHED,
            )
        self.write("process", processes.identify_process(child.pid))
        _log.debug("Started job %s as process %d, with its log in %s", self.id, child.pid, self.log)


def _list_jobs() -> list[Job]:
    return [Job(path.name) for path in _jobs_folder().glob("*") if _ID.fullmatch(path.name)]


def find_job(job_id: str | None) -> Job | None:
    """Find the job with this id. Without an id, find the newest running job, or else the newest of all."""
    jobs = [job for job in _list_jobs() if job_id in (None, job.id)]
    return min(jobs, key=lambda job: (not job.is_running, job.read_age_s("request")), default=None)
