"""Costly work takes two jobs. The first states the cost, and the second starts only once the user has agreed."""

import secrets

from ..core.errors import BadInput
from ..core.json_access import Json, get_dict
from .job import Job, find, is_verbose


def propose(command: str, values: Json, language: str) -> Job:
    """Start the job that estimates the cost of `command`."""
    job = Job(secrets.token_hex(4))
    request = {"command": command, "values": values, "language": language, "then": secrets.token_hex(4)}
    job.launch(request | {"verbose": is_verbose()}, command, job.id, "--lang", language)
    return job


def is_proposal(request: Json) -> bool:
    return "then" in request


def agreed(command: str, proposal: str) -> Job:
    """Start the work whose cost the job `proposal` has stated, unless it has been started already."""
    first_job = find(proposal)
    request = first_job.read("request") if first_job else {}
    if (
        not first_job
        or request.get("command") != command
        or "confirm" not in get_dict(first_job.read("state"), "answer")
    ):
        raise BadInput("no_proposal")
    job = Job(request["then"])
    if not job.read("request"):  # The user's agreement starts one run, however often it is repeated.
        verbose = ["--verbose"] if request.get("verbose") else []
        job.launch({"values": request["values"]}, command, job.id, "--lang", request["language"], *verbose)
    return job
