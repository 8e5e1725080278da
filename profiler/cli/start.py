"""`clawprof start`."""

from dataclasses import asdict
from typing import Any

import click

from ..jobs.job import Job, JobRequest
from . import options
from .follow import report_next
from .output import Output, with_output


@click.command()
@options.plan(default_rounds=1)
@options.scoring
@with_output
def start(output: Output, **flags: Any) -> int:
    """For the agent: start the recorder, and print the first test to spawn."""
    plan, scoring = options.split_flags(flags)
    job = Job(plan.run_id)
    job.launch(JobRequest("benchmark", {"plan": asdict(plan), "scoring": asdict(scoring)}, output.say.language))
    return report_next(job, output)
