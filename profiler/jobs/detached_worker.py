"""The detached process's side of a job."""

import asyncio
import logging
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from ..core.error_log import log_traceback
from ..core.errors import ClawprofError
from ..core.json_access import Json, get_string
from .job import Job

_log = logging.getLogger(__name__)

T = TypeVar("T")


class DetachedWorker:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._step = 0
        # This is added to whatever the agent is told next.
        self.status: Json = {}

    def _publish(self, phase: str, **content: object) -> None:
        self._step += 1
        _log.debug("Job %s is in the phase %s", self._job.id, phase)
        self._job.write("state", {"step": self._step, "phase": phase, "status": self.status, **content})

    def ask_for_spawn(self, arguments: Json, altered: list[str]) -> None:
        self._publish("spawn", spawn=arguments, altered=altered)
        self.status = {key: value for key, value in self.status.items() if key == "progress"}

    def report_working(self) -> None:
        self._publish("working")

    def finish(self, answer: Json, exit_code: int) -> None:
        """Publish the job's answer. If an error is being handled, it is what ended the job, and it is logged."""
        if isinstance(error := sys.exc_info()[1], ClawprofError):
            log_traceback(error)
        self._publish("over", answer=answer, exit_code=exit_code)

    def read_unattended_s(self) -> float:
        """Return how long it has been since the job's state changed or the agent asked for it."""
        return min(self._job.read_age_s("follower"), self._job.read_age_s("state"))

    def read_stop_reason(self) -> str:
        return get_string(self._job.read("stop"), "reason")

    async def run_until_stopped(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work`. A request to stop, or a signal, cancels it, and it then has time to store what it has."""
        running = asyncio.create_task(work)
        with suppress(asyncio.CancelledError):
            while not running.done() and not self.read_stop_reason():
                await asyncio.wait([running], timeout=0.5)
        running.cancel()
        return await running
