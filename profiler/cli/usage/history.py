"""`clawprof history`."""

import time
from dataclasses import replace
from datetime import datetime

import click

from ...core.errors import BadInput
from ...openclaw.rpc.client import Connection
from ...usage import check
from ...usage.history import build_history
from ...usage.index import update
from ...usage.index.database import UsageIndex
from ...usage.index.queries import DAY_MS, Period
from ...usage.report import check_report
from ...usage.report.history_report import build_report, shorten_report
from ...usage.report.history_view import HistoryView
from .. import options
from ..output import Output, with_card, with_output
from ..pages import PageFile
from . import stalled
from .indexed import open_updated_index


def _choose_earlier(period: Period, start: datetime | None) -> Period:
    if start is None:
        return period.before(period.days)
    if not 2020 <= start.year <= datetime.now().year or start.timestamp() * 1000 >= period.since:
        raise BadInput("compare_date", typed=f"{start:%Y-%m-%d}", days=round(period.days))
    since = start.timestamp() * 1000
    return replace(period, since=since, until=min(since + period.days * DAY_MS, period.since))


def _check(output: Output, period: Period, budgets: tuple[str, ...], wait_s: int) -> int:
    limits = [check.parse_budget(text) for text in budgets]

    async def nothing(_: UsageIndex, __: Connection) -> None:
        """The gateway's own totals are its hardest answer to give, and a check does without them."""

    with open_updated_index(output, period.agent, period.before(check.PAST_DAYS).since, wait_s, nothing) as updated:
        result = check.check_use(updated.index, period, updated.index.load_state().prices, limits)
        report = updated.add_age(check_report.build_report(result, output.say), output)
    if result.alerts:
        return output.show(report) or 1
    # Old figures cannot show that all is well.
    return output.show(replace(report, data=report.data | {"passed": updated.is_current or None}), updated.error)


@click.command()
@options.days(default=7)
@click.option("--agent", metavar="ID", help="Only this agent's sessions. Default: those of every agent.")
@click.option(
    "--compare",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="Compare the bill with that of the days from this date on. Default: the days just before.",
)
@click.option(
    "--check",
    "is_check",
    is_flag=True,
    help="Print nothing, unless cost or latency has clearly risen or passed a budget. Then exit with 1.",
)
@click.option(
    "--budget",
    "budgets",
    multiple=True,
    metavar="METRIC=LIMIT",
    help=f"A limit for --check, which it implies. May be repeated. The metrics are {', '.join(check.BUDGET_METRICS)}.",
)
@options.brief
@stalled.wait
@options.out
@with_card
@with_output
def history(
    output: Output,
    days: int,
    agent: str | None,
    compare: datetime | None,
    is_check: bool,
    budgets: tuple[str, ...],
    brief: bool,
    wait: int,
    out: str | None,
) -> int:
    """Give the bill and the timings of your real past sessions. Only reads, and calls no model."""
    now = time.time() * 1000
    say, period = output.say, Period(now - days * DAY_MS, now, agent)
    if is_check or budgets:
        if out or compare:
            raise click.UsageError("--check writes no report, so it takes neither --out nor --compare.")
        return _check(output, period, budgets, wait)
    file, earlier = PageFile(out, "history.html"), _choose_earlier(period, compare)

    async def check_totals(index: UsageIndex, connection: Connection) -> None:
        await update.check_totals(index, connection, agent, period.since)

    with open_updated_index(output, agent, earlier.since, wait, check_totals) as updated:
        built = build_history(updated.index, period, earlier)
        if compare and not built.change:
            raise BadInput("compare_empty", typed=f"{compare:%Y-%m-%d}")
        view = HistoryView(built, say)
        report = file.publish(updated.add_age(build_report(view), output), say, say("history.none", days=days))
    return output.show(shorten_report(report, view) if brief else report, updated.problem)
