"""`clawprof suite run`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from ...board.report import board_view
from ...core.json_access import Json
from ...openclaw.config import config_file
from ...render import progress, terminal
from ...render.text import plain
from ...suites.agent.agent_plan import AgentPlan, AnyPlan
from ...suites.report import suite_progress
from .. import board
from ..output import Output, with_output
from . import model_runs, reports, run_flags


@click.command()
@run_flags.run
@with_output
def run(output: Output, /, **flags: Any) -> int:
    """Run pinchbench, zh, cua, or a folder of your own tasks. Finished attempts are kept, whatever happens."""
    say, values = output.say, run_flags.values(flags, config_file.load())
    other = reports.baseline(values)

    @contextmanager
    def tracking(plan: AnyPlan, wanted: model_runs.Wanted) -> Iterator[suite_progress.Tracker]:
        if len(plans) > 1:
            output.tell(plain(plan.run.setup.model))
        with progress.reporting(say("suite.starting"), len(wanted)) as report:
            yield suite_progress.Tracker(plan, len(wanted), say, report, output.tell)

    with ExitStack() as stack:
        plans = stack.enter_context(model_runs.planned(values, output.fetching))
        obstacle = plans[0].network_obstacle if isinstance(plans[0], AgentPlan) else None
        if obstacle and output.ask(say.sentences([say.problem(obstacle), say("suite.network.ask")])):
            plans = stack.enter_context(model_runs.planned(values | {"network": "host"}, output.fetching))
        for line in model_runs.outlook(plans, say):
            output.tell(line)
        made = model_runs.make(plans, other, say, tracking)
    if len(plans) == 1:
        return reports.present(made.views[0], made.problem, output)
    return _ranked(made, output)


def _ranked(made: model_runs.FinishedRuns, output: Output) -> int:
    say = output.say
    ranked = board.publish([view.summary.folder.path for view in made.views], say)
    content: Json = {"runs": [view.content for view in made.views], "board": ranked.content}
    content |= {"stopped": made.stopped, "notes": made.notes}
    if not output.as_json:
        board_view.show(ranked)
        folders = (say("file.run", path=view.summary.folder.path) for view in made.views)
        terminal.ending(terminal.console(), made.remarks, folders)
    if made.problem:
        return output.fail(made.problem, content)
    if output.as_json:
        output.data(content)
    return 0
