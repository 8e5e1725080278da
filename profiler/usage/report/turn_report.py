"""The report of `clawprof turn`: the cause, and the waterfall."""

import heapq
from dataclasses import dataclass
from functools import partial

from ...render import charts, units
from ...render.report import Bars, Block, Cell, Graphic, Header, Meter, PerOutput, Prose, Report, Section, Table, Tags
from ...render.text import plain
from ..index.schema import SHOWN_ID_CHARS
from ..timeline import Span
from .cards import build_turn_card
from .labels import format_time, stack_kinds, translate_headers
from .turn_view import TurnView

TEXT_ROWS, PAGE_ROWS = 30, 300
# OpenClaw's own few milliseconds between two steps would otherwise double the rows.
_MIN_GAP_SHARE = 0.01


@dataclass(frozen=True)
class WaterfallRow:
    bar: charts.Bar
    start: str
    tokens: str
    cost: str


def _build_row(span: Span, view: TurnView, axis_ms: float) -> WaterfallRow:
    left, right = (min(ms / axis_ms * 100, 100) for ms in (span.start_ms, span.end_ms))
    bar = charts.Bar(f"{span.kind}-span", left, right - left, view.label(span), units.duration(span.ms))
    tokens, cost = units.whole(span.tokens) if span.tokens else "", units.dollars(span.usd) if span.usd else ""
    return WaterfallRow(bar, f"{span.start_ms / 1000:,.1f} s", tokens, cost)


def _list_rows(view: TurnView, limit: int, axis_ms: float) -> tuple[list[WaterfallRow], str]:
    """Return the rows, and a line on the spans that were left out because there is no room for them."""
    least_ms = _MIN_GAP_SHARE * view.waterfall.end_ms
    spans = [span for span in view.waterfall.spans if span.kind not in ("prep", "unaccounted") or span.ms >= least_ms]
    kept = sorted(heapq.nlargest(limit, range(len(spans)), key=lambda number: spans[number].ms))
    rest = view.say("turn.more", count=len(spans) - limit) if len(spans) > limit else ""
    return [_build_row(spans[number], view, axis_ms) for number in kept], rest


def draw_waterfall(view: TurnView, limit: int = PAGE_ROWS) -> list[Block]:
    axis_ms, ticks = charts.lay_out_axis(view.waterfall.end_ms)
    rows, rest = _list_rows(view, limit, axis_ms)
    return [Graphic("charts.html", "span_rows", (rows, ticks)), Prose([rest], "muted")]


def _tabulate_waterfall(view: TurnView) -> list[Block]:
    rows, rest = _list_rows(view, TEXT_ROWS, view.waterfall.end_ms or 1)
    cells: list[list[Cell]] = [
        [r.bar.label, r.start, r.bar.value, Meter(r.bar.width / 100, start=r.bar.left / 100), r.tokens, r.cost]
        for r in rows
    ]
    headers = translate_headers(view.say, "step", "start", "time", "", "tokens", "usd")
    return [Table(headers, cells, (0, 3)), Prose([rest], "muted")]


def list_tags(view: TurnView) -> list[str]:
    waterfall, say = view.waterfall, view.say
    model = next((span.name for span in reversed(waterfall.spans) if span.kind == "model"), "")
    return [
        format_time(waterfall.first.at),
        view.source,
        plain(waterfall.agent, 40),
        plain(model, 60),
        say("turn.id", id=waterfall.id),
        say("turn.session", id=waterfall.first.session[:SHOWN_ID_CHARS]),
    ]


def build_report(view: TurnView, *, brief: bool = False) -> Report:
    say = view.say
    lines = Prose([view.explanation, view.ending, view.spending])
    header = Header(say("turn.title"), view.sentence, blocks=[lines, PerOutput([Tags(list_tags(view))])])
    timed = all(turn.figures.timed for turn in view.waterfall.turns)
    sections = [
        Section("", [PerOutput(text=[Tags(list_tags(view))])]),
        Section(say("turn.waterfall"), [PerOutput(draw_waterfall(view), [] if brief else _tabulate_waterfall(view))]),
        Section(say("page.time"), [PerOutput([_split(view)], [] if brief else [_split(view)])]),
    ]
    card = partial(build_turn_card, view.waterfall)
    return Report(header, sections if timed else sections[:1], view.as_json(), notes=view.notes, card=card)


def _split(view: TurnView) -> Bars:
    return Bars(stack_kinds(view.waterfall.ms_by_kind, view.say), stacked=True)
