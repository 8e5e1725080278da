"""`clawprof next` and `clawprof stop`. These run while a test is being timed, so they import next to nothing."""

import click

from ..core.errors import BadInput
from ..core.json_access import Json, get_count, get_dict
from ..jobs import follower
from ..jobs.job import Job, find_job
from ..openclaw.agent_shell import get_command_wait_s
from . import skill_protocol
from .output import Output, with_output

_FILE_KEYS = ("metrics_file", "run_dir", "report_file")
# On a busy machine, starting the shell and Python takes this much of the time that the agent waits.
_START_UP_S = 15


def _wait_for_state(job: Job) -> Json:
    return follower.wait_for_state(job, get_command_wait_s() - _START_UP_S)


def report_next(job: Job, output: Output) -> int:
    state = _wait_for_state(job)
    output.data(skill_protocol.from_state(state, job.id))
    return get_count(state, "exit_code")


@click.command("next")
@click.argument("run", metavar="[ID]", required=False)
@with_output
def next_step(output: Output, run: str | None) -> int:
    """For the agent: wait for the running test, and print what to do next."""
    if (job := find_job(run)) is None:
        raise BadInput("no_job")
    return report_next(job, output)


@click.command()
@click.argument("run", metavar="[ID]", required=False)
@with_output
def stop(output: Output, run: str | None) -> None:
    """End a run that the agent started. What was finished is kept."""
    if (job := find_job(run)) is None or not job.is_running:
        output.result({"stopped": False, **dict.fromkeys(_FILE_KEYS)}, output.say("stop.nothing"))
        return
    follower.request_stop(job, "interrupted")
    state = _wait_for_state(job)
    over, files = state.get("phase") == "over", {key: get_dict(state, "answer").get(key) for key in _FILE_KEYS}
    path = next(filter(None, files.values()), None)
    line = output.say("stop.kept", path=path) if path else output.say("stop.done" if over else "stop.requested")
    report = [output.say("file.report", path=files["report_file"])] if files["report_file"] not in (None, path) else []
    output.result({"stopped": over, **files}, "\n".join([line, *report]))
