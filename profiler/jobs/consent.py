"""Costly work takes two jobs: one that states the cost, and one that only the user's yes starts."""

import secrets

from ..core.errors import BadInput
from ..core.json_access import Json, get_dict
from .job import Job, find, is_verbose


def propose(command: str, values: Json, language: str) -> Job:
    job = Job(secrets.token_hex(4))
    request = {"command": command, "values": values, "language": language, "then": secrets.token_hex(4)}
    job.launch(request | {"verbose": is_verbose()}, command, job.id, "--lang", language)
    return job


def is_proposal(request: Json) -> bool:
    return "then" in request


def agreed(command: str, proposal: str) -> Job:
    asked = find(proposal)
    request = asked.read("request") if asked else {}
    if not asked or request.get("command") != command or "confirm" not in get_dict(asked.read("state"), "answer"):
        raise BadInput("no_proposal")
    job = Job(request["then"])
    if not job.read("request"):  # One yes is good for one run.
        verbose = ["--verbose"] if request.get("verbose") else []
        job.launch({"values": request["values"]}, command, job.id, "--lang", request["language"], *verbose)
    return job
