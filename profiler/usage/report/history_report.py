"""The report of `clawprof history`. Each section is one function, and `build_report` lists them in order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...core.statistics import median_of_known
from ...render import charts, units
from ...render.report import (
    Bars,
    Figure,
    Figures,
    Graphic,
    Header,
    PerOutput,
    Prose,
    Report,
    Section,
    Table,
)
from ...render.text import Translator, plain
from ...render.units import duration, whole
from ..profile import ToolRow
from ..timeline import KINDS
from .cards import build_history_card
from .history_view import HistoryView
from .labels import format_cost, format_time, stack_kinds, translate_headers
from .turn_report import draw_waterfall, list_tags
from .turn_view import TurnView

_TEXT_ROWS, _TEXT_DAYS, _TEXT_SKILLS = 5, 14, 12
_PAGE_TOOLS, _PAGE_SKILLS, _PAGE_SPANS = 15, 500, 20


def _shortened_in_text(headers: Sequence[str], rows: Sequence[Sequence[str]], words: Sequence[int] = (0,)) -> PerOutput:
    return PerOutput([Table(headers, rows, words)], [Table(headers, rows[:_TEXT_ROWS], words)])


def _totals(view: HistoryView) -> Section:
    profile, total, unknown = view.profile, view.bill.total, view.say("source.unknown")
    turn_ms = median_of_known([ms for times in profile.turn_ms.values() for ms in times])
    values = {
        "tokens": ("≥" if view.is_total_too_low else "") + whole(total.tokens),
        "cost": format_cost(total, is_too_low=view.is_total_too_low) or unknown,
        "month": format_cost(view.bill_view.month, is_too_low=view.is_total_too_low) or unknown,
        "turn": units.amount(turn_ms, "ms"),
        "prompt": units.amount(profile.median_chat_prompt_tokens, "tokens"),
        "cache": unknown if profile.cache_hit_rate is None else units.percent(profile.cache_hit_rate),
        "compactions": whole(profile.compactions),
        "failed_turns": whole(sum(profile.failed_turns.values())),
    }
    return Section("", [Figures([Figure(view.say(f"history.{key}"), value) for key, value in values.items()])])


def _findings(view: HistoryView) -> Section:
    section = view.advisor.section()
    return replace(section, blocks=[*section.blocks[:1], Prose([view.bill_view.saving_line]), *section.blocks[1:]])


def _days(view: HistoryView) -> Section:
    profile, say = view.profile, view.say
    legend = [(origin, say(f"origin.{origin}")) for origin in view.origins]
    totals = view.bill.group(lambda line: line.day)
    by_origin = view.bill.group(lambda line: (line.day, line.workload.origin))
    most = max((total.tokens for total in totals.values()), default=0)
    rows, bars = [], []
    for day in view.days:
        parts = [(origin, label, by_origin[day, origin].tokens) for origin, label in legend]
        turn = units.amount(median_of_known(profile.turn_ms[day]), "ms")
        prompt = units.amount(median_of_known(profile.chat_prompts[day]), "tokens")
        rows.append(
            [day.isoformat(), *(whole(tokens) for _, _, tokens in parts), format_cost(totals[day]), turn, prompt]
        )
        bars.append((day.isoformat(), charts.stack_bars(parts, whole, most), whole(totals[day].tokens)))
    labels = (label for _, label in legend)
    headers = [say("column.date"), *labels, *translate_headers(say, "usd", "chat_turn", "chat_prompt")]
    page = (Graphic("charts.html", "stack_list", (bars, legend)), Table(headers, rows)) if rows else ()
    return Section(say("history.table_days"), [PerOutput(page, [Table(headers, rows[-_TEXT_DAYS:])])])


def _name_anchor(turn: TurnView) -> str:
    return f"turn-{turn.waterfall.id}"


def _slowest_turns(view: HistoryView) -> Section:
    say, slowest, rows, bars = view.say, view.slowest_turns, [], []
    for turn in slowest:
        waterfall, names = (
            turn.waterfall,
            [format_time(turn.waterfall.first.at), plain(turn.source, 24), turn.short_cause],
        )
        rows.append([waterfall.id, *names, units.amount(turn.cause_ms, "ms"), duration(waterfall.end_ms)])
        stack = stack_kinds(waterfall.ms_by_kind, say, slowest[0].waterfall.end_ms or 1)
        bars.append((" · ".join(names), stack, duration(waterfall.end_ms)))
    shown = [kind for kind in KINDS if any(turn.waterfall.ms_by_kind[kind] for turn in slowest)]
    legend = [(f"{kind}-span", say(f"part.{kind}")) for kind in shown]
    headers = translate_headers(say, "id", "date", "source", "cause", "its_time", "in_all")
    page = [Graphic("charts.html", "stack_list", (bars, legend, [_name_anchor(turn) for turn in slowest]))]
    text = (Table(headers, rows[:_TEXT_ROWS], (0, 1, 2, 3)), Prose([say("history.see_turn")], "muted"))
    return Section(say("history.table_slow"), [PerOutput(page, text)] if rows else [])


def _waterfall(turn: TurnView) -> Section:
    """A slow turn's waterfall. The page holds it, so that its link works wherever the page is sent."""
    about = Prose([" · ".join(filter(None, list_tags(turn)))], "muted")
    blocks = [about, *draw_waterfall(turn, _PAGE_SPANS), Prose([turn.ending, *turn.notes], "muted")]
    return Section(turn.sentence, [PerOutput(blocks)], anchor=_name_anchor(turn))


def _tools(title: str, tools: Sequence[ToolRow], say: Translator) -> Section:
    rows = [
        [
            tool.name,
            whole(tool.calls),
            whole(tool.failures),
            duration(tool.total_ms) if tool.max_ms is not None else units.UNKNOWN,
            *(units.amount(ms, "ms") for ms in (tool.median_ms, tool.max_ms)),
        ]
        for tool in tools[:_PAGE_TOOLS]
    ]
    headers = translate_headers(say, "tool", "calls", "failures", "in_all", "median", "longest")
    return Section(title, [_shortened_in_text(headers, rows)])


def _prompt_growth(view: HistoryView) -> Section:
    say = view.say
    rows = [
        [
            format_time(g.at),
            say(f"origin.{g.origin}"),
            *map(whole, (g.turns, g.first_tokens, g.peak_tokens, g.compactions)),
        ]
        for g in view.profile.growth
    ]
    headers = translate_headers(say, "since", "source", "turns", "first_prompt", "peak_prompt", "compactions")
    return Section(say("history.table_growth"), [_shortened_in_text(headers, rows, (0, 1))])


def build_report(view: HistoryView) -> Report:
    say = view.say
    if not view.profile.sessions:
        return Report(None, [], view.as_json(), notes=view.notes)
    failing = sorted((tool for tool in view.tools if tool.failures), key=lambda tool: -tool.failures)
    unread = PerOutput([Prose([view.skills_line(_PAGE_SKILLS)])], [Prose([view.skills_line(_TEXT_SKILLS)])])
    return Report(
        Header(say("history.title"), view.headline, blocks=[Prose([view.bill_view.month_line])]),
        [
            _totals(view),
            view.bill_view.build_change_section(),
            _findings(view),
            view.bill_view.build_saved_section(),
            *view.bill_view.list_breakdowns(),
            _days(view),
            Section(say("page.time"), [Bars(stack_kinds(view.profile.ms_by_part, say), stacked=True)]),
            _slowest_turns(view),
            _tools(say("history.table_tools"), view.tools, say),
            _tools(say("history.table_failing"), failing, say),
            _prompt_growth(view),
            Section(say("history.skills"), [unread]),
            *map(_waterfall, view.slowest_turns),
        ],
        view.as_json(),
        notes=view.notes,
        card=partial(build_history_card, view.history),
    )


def shorten_report(report: Report, view: HistoryView) -> Report:
    """Reduce the report to the few lines that answer "what are you costing me?"."""
    if report.header is None:
        return report
    bill, say = view.bill_view, view.say
    best = max(view.advisor.findings, key=lambda advice: advice.finding.monthly_usd or 0, default=None)
    fix = say("history.first_fix", title=best.title, evidence=best.evidence, remedy=best.remedy) if best else ""
    unpriced = view.bill.total.unpriced_tokens
    gap = say("history.note_unpriced", count=whole(unpriced)) if unpriced else ""
    ours = say("history.note_benchmark", count=whole(tokens)) if (tokens := view.bill.benchmark.tokens) else ""
    lines = [bill.month_line, gap, ours, bill.dearest_line, bill.change_line, fix, *bill.saved_lines]
    return replace(report, header=None, sections=[Section("", [Prose(lines)])], notes=[])
