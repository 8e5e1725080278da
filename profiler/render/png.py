"""Draw a card as a PNG that is read at half its size, 390 pixels wide. It needs no browser."""

import io
import re
from collections.abc import Sequence

from PIL import Image, ImageDraw

from .. import VERSION
from . import fonts
from .charts import Bar
from .report import Card, CardBuilder, Figure, Styled, Tone
from .text import Translator

WIDTH, _MARGIN, _MAX_HEIGHT = 780, 44, 4000
_INNER = WIDTH - 2 * _MARGIN
_PAGE, _WELL, _INK, _SOFT, _ACCENT = "#1a1b23", "#2d3039", "#ffffff", "#b9bcc6", "#ffab96"
_TONES: dict[Tone, str] = {"good": "#5fd38d", "fair": "#e8c15a", "bad": "#ff8585", "muted": _SOFT}
# These follow the bars of templates/style.css.
_BAR_COLOURS = {
    "#e8553a": ("prep", "heartbeat"),
    "#f0b429": ("wait", "compaction"),
    "#9467e0": ("reasoning", "subagent"),
    "#14a38b": ("tool", "cron"),
    "#e0558a": ("retry",),
    "#8b8f9a": ("queue", "other", "unaccounted"),
}
# A line may break between two words or two Chinese characters, but not before a punctuation mark.
_WORD = re.compile(r"[（“]?(?:[!-~·–→×≥≈…]+|\S)[，。；：、）”]*\s*")


def _wrap(text: str, size: int, width: float, most_lines: int) -> list[str]:
    measure, lines = fonts.load_font(size).getlength, [""]
    for word in _WORD.findall(fonts.replace_missing(text)):
        parts = [word] if measure(word) <= width else re.split("(?<=[-/])", word)
        for piece in (piece for part in parts for piece in ([part] if measure(part) <= width else part)):
            if lines[-1] and measure((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > most_lines:
        lines[most_lines - 1] = lines[most_lines - 1][:-3] + "..."
    return [line.rstrip() for line in lines[:most_lines]]


def _join_while_fitting(facts: Sequence[str], size: int) -> list[str]:
    lines: list[str] = []
    for fact in filter(None, facts):
        if lines and fonts.load_font(size).getlength(joined := f"{lines[-1]} · {fact}") <= _INNER:
            lines[-1] = joined
        else:
            lines.append(fact)
    return lines


class _Canvas:
    """Draws from the top down. `top` is where the next block begins."""

    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH, _MAX_HEIGHT), _PAGE)
        self._draw, self.top = ImageDraw.Draw(self.image), float(_MARGIN)

    def _put(self, text: str, x: float, y: float, size: int, colour: str, anchor: str, *, bold: bool = False) -> None:
        stroke = max(round(size / 48), 1) if bold else 0
        self._draw.text((x, y), text, colour, fonts.load_font(size), anchor, stroke_width=stroke)

    def write(self, text: str, size: int, colour: str, *, bold: bool = False, width: float = _INNER) -> None:
        for line in _wrap(text, size, width, 5) if text else ():
            self._put(line, _MARGIN, self.top + size * 1.05, size, colour, "ls", bold=bold)
            self.top += size * 1.4

    def draw_headline(self, headline: str, grade: str) -> None:
        side = 132
        if grade:
            box = (WIDTH - _MARGIN - side, self.top + 6, WIDTH - _MARGIN, self.top + 6 + side)
            self._draw.rounded_rectangle(box, 32, "#d8352b")
            self._put(grade, box[0] + side / 2, box[1] + side / 2 + 26, 72, _INK, "ms", bold=True)
        width = _INNER - (side + 16 if grade else 0)
        size = next((size for size in (108, 84) if fonts.load_font(size).getlength(headline) <= width), 60)
        bottom = self.top + (side + 16 if grade else 0)
        self.write(headline, size, _INK, bold=True, width=width)
        self.top = max(self.top, bottom)

    def draw_badges(self, badges: Sequence[str]) -> None:
        left = float(_MARGIN)
        for badge in map(fonts.replace_missing, badges):
            width = fonts.load_font(26).getlength(badge) + 28
            if left + width > WIDTH - _MARGIN:
                left, self.top = _MARGIN, self.top + 54
            self._draw.rounded_rectangle((left, self.top, left + width, self.top + 44), 10, "#ffd666")
            self._put(badge, left + 14, self.top + 31, 26, "#3a2b00", "ls")
            left += width + 10
        self.top += 56 if badges else 0

    def draw_rule(self) -> None:
        self._draw.line((_MARGIN, self.top + 20, WIDTH - _MARGIN, self.top + 20), _WELL, 2)
        self.top += 40

    def draw_lines(self, lines: Sequence[Styled]) -> None:
        for line in lines:
            self.write(line.text, 30, _TONES.get(line.tone, _INK))
            self.top += 8

    def draw_figures(self, figures: Sequence[Figure]) -> None:
        width = _INNER / 2
        for number, figure in enumerate(figures):
            left, top = _MARGIN + number % 2 * width, self.top + number // 2 * 104
            label = f"{figure.label} ({figure.caveat})" if figure.caveat else figure.label
            self._put(_wrap(label, 24, width - 8, 1)[0], left, top + 26, 24, _SOFT, "ls")
            self._put(_wrap(figure.value, 42, width - 8, 1)[0], left, top + 78, 42, _INK, "ls", bold=True)
        self.top += (len(figures) + 1) // 2 * 104 - 10

    def draw_bars(self, bars: Sequence[Bar]) -> None:
        for bar in bars:
            value = fonts.replace_missing(bar.value)
            room = _INNER - fonts.load_font(28).getlength(value) - 24
            self._put(_wrap(bar.label, 28, room, 1)[0], _MARGIN, self.top + 34, 28, _INK, "ls")
            self._put(value, WIDTH - _MARGIN, self.top + 34, 28, _INK, "rs")
            kind, top = bar.kind.removesuffix("-span"), self.top + 48
            colour = next((colour for colour, kinds in _BAR_COLOURS.items() if kind in kinds), "#4f97f5")
            self._draw.rectangle((_MARGIN, top, WIDTH - _MARGIN, top + 12), _WELL)
            if bar.width:
                self._draw.rectangle((_MARGIN, top, _MARGIN + _INNER * min(bar.width, 100) / 100, top + 12), colour)
            self.top += 70


def _draw(card: Card) -> Image.Image:
    canvas = _Canvas()
    canvas.write(card.title, 28, _ACCENT)
    canvas.draw_headline(card.headline, card.grade)
    canvas.draw_badges(card.badges)
    for line in _join_while_fitting(card.subject, 26):
        canvas.write(line, 26, _SOFT)
    if lines := [line for line in card.lines if line]:
        canvas.draw_rule()
        canvas.draw_lines(lines)
    if card.figures:
        canvas.draw_rule()
        canvas.draw_figures(card.figures)
    if card.bars:
        canvas.draw_rule()
        canvas.write(card.bars_title, 26, _SOFT)
        canvas.draw_bars(card.bars[:12])
    canvas.top += 24
    canvas.write(f"clawprof {VERSION}", 24, _SOFT)
    return canvas.image.crop((0, 0, WIDTH, round(canvas.top) + _MARGIN - 10))


def render_card(build: CardBuilder, say: Translator) -> bytes:
    """A machine with no Chinese font gets the card in English."""
    content = io.BytesIO()
    _draw(build(say if fonts.can_draw("分") else Translator("en"))).save(content, "PNG")
    return content.getvalue()
