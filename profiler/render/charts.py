"""The geometry of the report's charts. Positions and widths are percentages."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..core.turn import PHASES, Phase, Turn
from . import units
from .text import Translator


@dataclass(frozen=True)
class Bar:
    kind: str
    left: float
    width: float
    label: str
    value: str
    detail: str = ""
    interval: tuple[float, float] | None = None


def stack_bars(
    parts: Sequence[tuple[str, str, float]], format_amount: Callable[[float], str], scale: float | None = None
) -> list[Bar]:
    """Lay parts (kind, label, amount) end to end. The full width stands for `scale`, or else for their sum."""
    total = sum(amount for _, _, amount in parts)
    bars, left = [], 0.0
    for kind, label, amount in parts:
        if amount > 0:
            width = amount / (scale or total) * 100
            bars.append(Bar(kind, left, width, label, format_amount(amount), units.percent(amount / total)))
            left += width
    return bars


def lay_out_axis(longest_ms: float) -> tuple[float, list[tuple[float, str]]]:
    """Return the length of a time axis that ends on a round figure, and the position and label of each tick."""
    longest_ms = max(longest_ms, 100)
    power = 10 ** math.floor(math.log10(longest_ms / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= longest_ms)
    axis = math.ceil(longest_ms / step) * step
    return axis, [(n * step / axis * 100, f"{n * step / 1000:g} s") for n in range(round(axis / step) + 1)]


@dataclass(frozen=True)
class Waterfall:
    rows: dict[str, list[Bar]]
    totals: dict[str, list[tuple[Phase, str]]]
    ticks: list[tuple[float, str]]
    phases: list[Phase]


def build_waterfall(turns: dict[str, Turn], say: Translator) -> Waterfall:
    """Lay out turns on one time axis. A ten-minute timeout is cut off, or it would flatten the others."""
    lengths = [turn.end_ms for turn in turns.values() if turn.outcome == "ok"] or [t.end_ms for t in turns.values()]
    axis, ticks = lay_out_axis(max(lengths, default=0))
    rows, totals = {}, {}
    for name, turn in turns.items():
        rows[name] = [
            Bar(
                span.phase,
                span.start_ms / axis * 100,
                (min(span.end_ms, axis) - span.start_ms) / axis * 100,
                say(f"phase.{span.phase}"),
                units.duration(span.end_ms - span.start_ms),
            )
            for span in turn.compute_spans()
            if span.start_ms < axis
        ]
        totals[name] = [(phase, units.duration(ms)) for phase, ms in turn.sum_by_phase().items() if ms >= 0.5]
    used = {bar.kind for bars in rows.values() for bar in bars}
    return Waterfall(rows, totals, ticks, [phase for phase in PHASES if phase in used])
