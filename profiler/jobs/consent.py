"""Costly work takes two jobs. The first states the cost, and the second starts only once the user has agreed."""

import secrets
from dataclasses import replace

from ..core.errors import BadInput
from ..core.json_access import Json, get_dict
from .job import Job, JobRequest, find_job


def start_proposal(kind: str, values: Json, language: str) -> Job:
    """Start the job that estimates the cost."""
    job = Job(secrets.token_hex(4))
    job.launch(JobRequest(kind, values, language, agreed_job_id=secrets.token_hex(4)))
    return job


def start_agreed_job(kind: str, proposal_id: str) -> Job:
    """Start the work whose cost the proposal has stated, unless it has been started already."""
    proposal = find_job(proposal_id)
    request = proposal and proposal.read_request()
    has_stated_cost = proposal and "confirm" in get_dict(proposal.read("state"), "answer")
    if not (request and request.kind == kind and request.agreed_job_id and has_stated_cost):
        raise BadInput("no_proposal")
    job = Job(request.agreed_job_id)
    if not job.read_request():  # The user's agreement starts one run, however often it is repeated.
        job.launch(replace(request, agreed_job_id=None))
    return job
