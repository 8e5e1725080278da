"""`clawprof suite run`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from ..base.shapes import Json
from ..openclaw import config
from ..report import bars, board_view, suite_progress, terminal
from ..report.text import plain
from ..suites.planning import AgentPlan, AnyPlan
from . import board, suite_options, suite_results, suite_series
from .output import Output, with_output


@click.command()
@suite_options.run
@with_output
def run(output: Output, /, **flags: Any) -> int:
    """Run pinchbench, zh, cua, or a folder of your own tasks. Finished attempts are kept, whatever happens."""
    say, values = output.say, suite_options.values(flags, config.load())
    other = suite_results.baseline(values)

    @contextmanager
    def tracking(plan: AnyPlan, wanted: suite_series.Wanted) -> Iterator[suite_progress.Tracker]:
        if len(plans) > 1:
            output.tell(plain(plan.run.setup.model))
        with bars.reporting(say("suite.starting"), len(wanted)) as report:
            yield suite_progress.Tracker(plan, len(wanted), say, report, output.tell)

    with ExitStack() as stack:
        plans = stack.enter_context(suite_series.planned(values, output.fetching))
        obstacle = plans[0].network_obstacle if isinstance(plans[0], AgentPlan) else None
        if obstacle and output.ask(say.sentences([say.problem(obstacle), say("suite.network.ask")])):
            plans = stack.enter_context(suite_series.planned(values | {"network": "host"}, output.fetching))
        for line in suite_series.outlook(plans, say):
            output.tell(line)
        made = suite_series.make(plans, other, say, tracking)
    if len(plans) == 1:
        return suite_results.present(made.views[0], made.problem, output)
    return _ranked(made, output)


def _ranked(made: suite_series.Made, output: Output) -> int:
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
