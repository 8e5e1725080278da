"""The hidden command that every detached process runs."""

import importlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import click

from ...core.error_log import log_traceback
from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json
from ...jobs.detached_worker import DetachedWorker
from ...jobs.job import Job
from ...render.text import Translator
from .. import skill_protocol
from ..output import Output, with_output

if TYPE_CHECKING:
    from ...render.report import Tone

# When more than this time is left, the agent is told to stop asking: each `next` is a model call with the whole chat.
_LONG_S = 300
Answer = tuple[Json, int]  # What the agent is told at the end, and the exit code.


@dataclass
class JobContext:
    """A job's module gets this in its `run_job`. It is also the job's `Progress`."""

    id: str
    values: Json
    is_proposal: bool
    worker: DetachedWorker
    say: Translator
    is_long: bool = False  # A job that cannot estimate its time sets this.
    notes: list[str] = field(default_factory=list)

    def note(self, line: str, tone: "Tone" = "plain") -> None:
        self.notes.append(line)

    def update(self, status: str, *, left_s: float | None = None) -> None:
        self.worker.status = {"progress": status, "long": self.is_long or (left_s or 0) > _LONG_S}
        self.worker.report_working()

    def advance(self, total: int | None, line: str = "") -> None:
        """The agent hears of single steps only through the status."""

    def ask_for_consent(self, cost_lines: list[str], *command: str) -> Answer:
        lines = [*cost_lines, self.say("suite.cost.ask")]
        return skill_protocol.confirm(lines, *command, "--yes", self.id), 0


@click.command(hidden=True)
@click.argument("job_id")
@with_output
def run_detached(output: Output, job_id: str) -> None:
    job = Job(job_id)
    if (request := job.read_request()) is None:
        raise BadInput("no_job")
    context = JobContext(job_id, request.values, bool(request.agreed_job_id), DetachedWorker(job), output.say)
    try:
        context.worker.finish(*importlib.import_module(f".{request.kind}_job", __package__).run_job(context))
    except ClawprofError as problem:
        log_traceback(problem)
        context.worker.finish(skill_protocol.error(output.say.problem(problem)), problem.exit_code)
