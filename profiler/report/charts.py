"""The geometry of the report's charts. Positions and widths are percentages."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..results.schema import Result
from ..results.turn import PHASES, Phase, Turn
from ..scoring.formula import GRADES, Score
from . import units
from .text import Text


@dataclass(frozen=True)
class Bar:
    kind: str
    left: float
    width: float
    label: str
    value: str
    detail: str = ""


def stacked(
    parts: Sequence[tuple[str, str, float]], shown: Callable[[float], str], scale: float | None = None
) -> list[Bar]:
    """Kinds, labels and amounts, end to end. They fill the width unless `scale` says what would."""
    total = sum(amount for _, _, amount in parts)
    bars, left = [], 0.0
    for kind, label, amount in parts:
        if amount > 0:
            width = amount / (scale or total) * 100
            bars.append(Bar(kind, left, width, label, shown(amount), units.percent(amount / total)))
            left += width
    return bars


def grade_position(score: Score) -> float:
    """Along a scale on which each grade is equally wide. The top grade is drawn as ending at twice its floor."""
    floors = [floor for _, floor in reversed(GRADES)]
    bands = list(pairwise([*floors, 2 * floors[-1]]))
    passed = sum(min(max((score.value - low) / (high - low), 0), 1) for low, high in bands)
    return passed / len(bands) * 100


def bridge(score: Score, say: Text) -> list[Bar]:
    """What each term adds and each multiplier takes, ending at the score."""
    steps = [
        ("generation", score.generation, say("bridge.generation_detail")),
        ("first_token", score.generation + score.first_token, say("bridge.first_token_detail")),
        ("tools", score.subtotal, say("bridge.tools_detail")),
        ("context", score.after_context, f"×{score.context_ratio:.3f}"),
        ("recovery", score.exact, f"×{score.recovery_rate:.3f}"),
    ]
    scale = 100 / (max(score.subtotal, score.after_context) or 1)
    bars, level = [], 0.0
    for name, reached, detail in steps:
        kind = "loss" if reached < level else "gain"
        left, width = min(level, reached) * scale, abs(reached - level) * scale
        bars.append(Bar(kind, left, width, say(f"bridge.{name}"), units.signed(reached - level), detail))
        level = reached
    return [*bars, Bar("total", 0, score.exact * scale, say("bridge.score"), units.points(score.value))]


def typical_turn(result: Result, test: str) -> Turn | None:
    """That of the median round. One that failed is shown only where no round gave timings."""
    samples = [sample for sample in result.samples if sample.test == test]
    turns = [s.timed for s in samples if s.timed] or [s.turn for s in samples if s.turn]
    return sorted(turns, key=lambda turn: turn.runtime_ms)[(len(turns) - 1) // 2] if turns else None


@dataclass(frozen=True)
class Waterfall:
    rows: dict[str, list[Bar]]
    totals: dict[str, list[tuple[Phase, str]]]
    ticks: list[tuple[float, str]]
    phases: list[Phase]


def waterfall(turns: dict[str, Turn], say: Text) -> Waterfall:
    """Turns on one time axis. A ten-minute timeout is cut off, or it would flatten the others."""
    lengths = [turn.end_ms for turn in turns.values() if turn.outcome == "ok"] or [t.end_ms for t in turns.values()]
    longest = max([*lengths, 100])
    power = 10 ** math.floor(math.log10(longest / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= longest)
    axis = math.ceil(longest / step) * step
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
            for span in turn.spans()
            if span.start_ms < axis
        ]
        totals[name] = [(phase, units.duration(ms)) for phase, ms in turn.split().items() if ms >= 0.5]
    ticks = [(n * step / axis * 100, f"{n * step / 1000:g} s") for n in range(round(axis / step) + 1)]
    used = {bar.kind for bars in rows.values() for bar in bars}
    return Waterfall(rows, totals, ticks, [phase for phase in PHASES if phase in used])
