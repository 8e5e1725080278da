"""The cards of `history` and `turn`. They give kinds of work, and never name a job, an agent, a session or a tool."""

from ...core.redaction import make_model_name_public
from ...core.statistics import median_of_known
from ...render import charts, units
from ...render.report import Card, Figure, Styled
from ...render.text import Translator, plain
from ..history import History
from ..waterfall import Waterfall
from .history_view import HistoryView
from .labels import format_amount, format_cost, format_time, stack_kinds


def build_history_card(history: History, say: Translator) -> Card:
    view, bill = HistoryView(history, say), history.bill
    spent = {origin: bill.sum_origin(origin) for origin in view.origins}
    in_usd = bill.total.usd and not bill.total.unpriced_tokens
    amounts = {origin: (part.usd or 0) if in_usd else part.tokens for origin, part in spent.items()}
    parts = [(origin, say(f"origin.{origin}"), amount) for origin, amount in amounts.items()]
    turn_ms = median_of_known([ms for times in history.profile.turn_ms.values() for ms in times])
    hit_rate, findings = history.profile.cache_hit_rate, view.advisor.findings
    best = max(findings, key=lambda advice: advice.finding.monthly_usd or 0, default=None)
    return Card(
        say("history.title"),
        format_amount(bill.total, say, is_too_low=view.is_total_too_low),
        subject=[view.headline],
        lines=[
            Styled(view.bill_view.month_line),
            Styled(view.bill_view.change_line),
            Styled(say("card.first_fix", title=best.title) if best else "", "fair"),
        ],
        figures=[
            Figure(say("history.turn"), units.amount(turn_ms, "ms")),
            Figure(say("history.cache"), units.amount(hit_rate, "share")),
        ],
        bars_title=say("bill.by_source" if in_usd else "card.tokens_by_source"),
        bars=charts.stack_bars(sorted(parts, key=lambda part: -part[2]), units.dollars if in_usd else units.whole),
    )


def build_turn_card(waterfall: Waterfall, say: Translator) -> Card:
    model = next((span.name for span in reversed(waterfall.spans) if span.kind == "model"), "")
    is_timed, spent = all(turn.figures.timed for turn in waterfall.turns), waterfall.spent
    cause = say("cause.unknown" if waterfall.cause == "unknown" else f"part.{waterfall.cause}")
    last = waterfall.turns[-1].figures
    has_failed = last.turn.outcome != "ok" and not last.is_open
    figures = {"tokens": units.whole(spent.tokens), "cost": format_cost(spent) or say("source.unknown")}
    return Card(
        say("turn.title"),
        units.duration(waterfall.end_ms) if is_timed else say("cause.unknown"),
        subject=[
            format_time(waterfall.first.at),
            say(f"origin.{waterfall.first.origin}"),
            plain(make_model_name_public(model), 60),
        ],
        lines=[
            Styled(say("chat.cause", cause=cause) if is_timed else say("cause.untimed")),
            Styled(say("turn.failed") if has_failed else "", "bad"),
        ],
        figures=[Figure(say(f"history.{key}"), value) for key, value in figures.items() if spent.tokens],
        bars_title=say("page.time"),
        bars=stack_kinds(waterfall.ms_by_kind, say) if is_timed else [],
    )
