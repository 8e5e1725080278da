"""The side of a job that `start`, `next` and `stop` run. It only reads and writes the job's files."""

import time

from ..core.errors import Unavailable
from ..core.json_access import Json, get_count
from .job import Job

# An agent may send the spawn and `next` in one reply, and OpenClaw may run `next` first.
_SPAWN_GRACE_S = 6.0
_MAX_REMINDERS = 2
_POLL_S = 0.05


def wait_for_state(job: Job, block_s: float) -> Json:
    """Wait until there is something for the agent to do, or for `block_s`, and return the job's state."""
    began, last_reported = time.monotonic(), job.read("follower")
    job.write("follower", last_reported)
    while True:
        # The order matters, because a worker writes its last state and then exits.
        alive, state = job.is_running, job.read("state")
        waited_s = time.monotonic() - began
        if state.get("phase") == "over":
            return state
        if not alive:
            raise Unavailable("job_died", log=job.log)
        if state.get("phase") == "spawn" and not job.read("stop"):
            repeat = state["step"] == last_reported.get("step")
            reminders = get_count(last_reported, "reminders") + 1 if repeat else 0
            if not repeat or waited_s > _SPAWN_GRACE_S:
                if reminders <= _MAX_REMINDERS:
                    job.write("follower", {"step": state["step"], "reminders": reminders})
                    return state | {"reminder": repeat}
                request_stop(job, "not_spawned")
        if waited_s > block_s:
            return state | {"phase": "working"}
        time.sleep(_POLL_S)


def request_stop(job: Job, reason: str) -> None:
    job.write("stop", {"reason": reason})
