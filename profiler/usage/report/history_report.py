"""The report of `clawprof history`. Each section is one function, and `build_report` lists them in order."""

from collections.abc import Sequence
from datetime import datetime

from ...core.statistics import median_of_known
from ...render import charts, units
from ...render.report import Bars, Details, Figure, Figures, Graphic, Header, PerOutput, Prose, Report, Section, Table
from ...render.text import Translator
from ...render.units import duration, whole
from ..profile import PHASE_BY_PART, TokenSpending, ToolRow
from .history_view import HistoryView

_TEXT_ROWS, _TEXT_DAYS, _TEXT_SKILLS = 5, 14, 12
_PAGE_TOOLS, _PAGE_SKILLS = 15, 500


def _when(at: float) -> str:
    return f"{datetime.fromtimestamp(at / 1000):%m-%d %H:%M}"


def _cost(spent: TokenSpending, *, is_too_low: bool = False) -> str:
    if spent.usd is None:
        return ""
    return ("≥" if spent.unpriced_tokens or is_too_low else "") + units.dollars(spent.usd)


def _headers(say: Translator, *names: str) -> list[str]:
    return [say(f"column.{name}") for name in names]


def _shortened_in_text(headers: Sequence[str], rows: Sequence[Sequence[str]], words: Sequence[int] = (0,)) -> PerOutput:
    return PerOutput([Table(headers, rows, words)], [Table(headers, rows[:_TEXT_ROWS], words)])


def _phase_bars(split: dict[str, float], say: Translator, scale: float | None = None) -> list[charts.Bar]:
    return charts.stack_bars(
        [(PHASE_BY_PART[part], say(f"part.{part}"), ms) for part, ms in split.items()], duration, scale
    )


def _totals(view: HistoryView) -> Section:
    profile, total, unknown = view.profile, view.profile.sum_spending(), view.say("source.unknown")
    turn_ms = median_of_known([ms for times in profile.turn_ms.values() for ms in times])
    values = {
        "tokens": ("≥" if view.is_total_too_low else "") + whole(total.tokens),
        "cost": _cost(total, is_too_low=view.is_total_too_low) or unknown,
        "turn": units.amount(turn_ms, "ms"),
        "prompt": units.amount(profile.median_chat_prompt_tokens, "tokens"),
        "cache": unknown if profile.cache_hit_rate is None else units.percent(profile.cache_hit_rate),
        "compactions": whole(profile.compactions),
        "failed_turns": whole(sum(profile.failed_turns.values())),
    }
    return Section("", [Figures([Figure(view.say(f"history.{key}"), value) for key, value in values.items()])])


def _sources(view: HistoryView) -> Section:
    profile, say, everything = view.profile, view.say, view.profile.sum_spending().tokens or 1
    rows = []
    for origin in view.origins:
        spent, turns = profile.sum_spending(origin), whole(profile.turns[origin])
        share = units.percent(spent.tokens / everything)
        rows.append([say(f"origin.{origin}"), turns, whole(spent.tokens), share, _cost(spent)])
    if rest := profile.remainder_tokens:
        rows.append([say("origin.remainder"), "", whole(rest), units.percent(rest / everything), ""])
    headers = _headers(say, "source", "turns", "tokens", "share", "usd")
    return Section(say("history.table_sources"), [Table(headers, rows)])


def _days(view: HistoryView) -> Section:
    profile, say = view.profile, view.say
    legend = [(origin, say(f"origin.{origin}")) for origin in view.origins]
    totals = {day: profile.sum_spending(day=day) for day in sorted(profile.spending_by_day)}
    most = max((total.tokens for total in totals.values()), default=0)
    rows, bars = [], []
    for day, total in totals.items():
        parts = [(origin, label, profile.sum_spending(origin, day=day).tokens) for origin, label in legend]
        turn = units.amount(median_of_known(profile.turn_ms[day]), "ms")
        prompt = units.amount(median_of_known(profile.chat_prompts[day]), "tokens")
        rows.append([day.isoformat(), *(whole(tokens) for _, _, tokens in parts), _cost(total), turn, prompt])
        bars.append((day.isoformat(), charts.stack_bars(parts, whole, most), whole(total.tokens)))
    headers = [say("column.date"), *(label for _, label in legend), *_headers(say, "usd", "chat_turn", "chat_prompt")]
    page = (Graphic("charts.html", "stack_list", (bars, legend)), Table(headers, rows)) if rows else ()
    return Section(say("history.table_days"), [PerOutput(page, [Table(headers, rows[-_TEXT_DAYS:])])])


def _slowest_turns(view: HistoryView) -> Section:
    say, slowest, rows, bars = view.say, view.profile.slowest_turns, [], []
    for turn in slowest:
        names = [_when(turn.at), say(f"origin.{turn.origin}"), turn.slowest_tool or ""]
        rows.append([*names, duration(turn.ms), *(duration(ms) if ms else units.UNKNOWN for ms in turn.split.values())])
        bars.append((" · ".join(filter(None, names)), _phase_bars(turn.split, say, slowest[0].ms), duration(turn.ms)))
    headers = [
        *_headers(say, "date", "source", "longest_tool", "time"),
        *(say(f"part.{part}") for part in PHASE_BY_PART),
    ]
    figures = Details(say("history.figures"), [Table(headers, rows, (0, 1, 2))])
    page = (Graphic("charts.html", "stack_list", (bars,)), figures) if rows else ()
    return Section(say("history.table_slow"), [PerOutput(page, [Table(headers, rows[:_TEXT_ROWS], (0, 1, 2))])])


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
    headers = _headers(say, "tool", "calls", "failures", "in_all", "median", "longest")
    return Section(title, [_shortened_in_text(headers, rows)])


def _prompt_growth(view: HistoryView) -> Section:
    say = view.say
    rows = [
        [_when(g.at), say(f"origin.{g.origin}"), *map(whole, (g.turns, g.first_tokens, g.peak_tokens, g.compactions))]
        for g in view.profile.growth
    ]
    headers = _headers(say, "since", "source", "turns", "first_prompt", "peak_prompt", "compactions")
    return Section(say("history.table_growth"), [_shortened_in_text(headers, rows, (0, 1))])


def build_report(view: HistoryView) -> Report:
    say = view.say
    if not view.profile.sessions:
        return Report(None, [], view.as_json(), notes=view.notes)
    failing = sorted((tool for tool in view.tools if tool.failures), key=lambda tool: -tool.failures)
    unread = PerOutput([Prose([view.skills_line(_PAGE_SKILLS)])], [Prose([view.skills_line(_TEXT_SKILLS)])])
    return Report(
        Header(say("history.title"), view.headline),
        [
            _totals(view),
            view.advisor.section(),
            _sources(view),
            _days(view),
            Section(say("page.time"), [Bars(_phase_bars(view.profile.ms_by_part, say), stacked=True)]),
            _slowest_turns(view),
            _tools(say("history.table_tools"), view.tools, say),
            _tools(say("history.table_failing"), failing, say),
            _prompt_growth(view),
            Section(say("history.skills"), [unread]),
        ],
        view.as_json(),
        notes=view.notes,
    )
