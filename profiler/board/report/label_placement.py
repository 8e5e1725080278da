"""Place a chart's labels clear of each other and of its points."""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from ...suites.run_format import Point

FONT = 12
# Chinese fonts take nearly one and a half times their size.
_HEIGHT = 18
_GAP = 1
# Right and left read best, so they are tried first.
_ANGLES = (0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248)


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    def nearest(self, x: float, y: float) -> Point:
        return min(max(x, self.left), self.left + self.width), min(max(y, self.top), self.top + self.height)

    def distance(self, x: float, y: float) -> float:
        return math.dist((x, y), self.nearest(x, y))


def _estimate_ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "MWm@%…":
        return 1
    return 0.34 if character in " ijlftr.,:;/|!'()[]-" else 0.68 if character.isupper() or character == "w" else 0.58


def estimate_width(text: str) -> float:
    """Estimate the text's width. The page stretches the text to it, so it holds in any font."""
    return round(max(sum(map(_estimate_ems, text)), 0.5) * FONT, 1)


class Canvas:
    """Records which pixels are taken, a row in the bits of each integer, so a test costs the same however full."""

    def __init__(self, area: Box) -> None:
        self._area = area
        self._rows = [0] * math.ceil(area.top + area.height + _HEIGHT)

    @staticmethod
    def _to_pixels(box: Box) -> tuple[range, int]:
        left, right = math.floor(box.left), math.ceil(box.left + box.width) + _GAP
        return range(math.floor(box.top), math.ceil(box.top + box.height) + _GAP), (1 << right) - (1 << left)

    def take(self, box: Box) -> None:
        rows, bits = self._to_pixels(box)
        for row in rows:
            self._rows[row] |= bits

    def take_line(self, start: Point, end: Point) -> None:
        steps = math.ceil(math.dist(start, end) / 4)
        for step in range(steps):
            x, y = (a + (b - a) * step / steps for a, b in zip(start, end, strict=True))
            self.take(Box(x, y, 0, 0))

    def _is_free(self, box: Box) -> bool:
        area = self._area
        if not (0 <= box.left - area.left <= area.width - box.width):
            return False
        if not (0 <= box.top - area.top <= area.height - box.height):
            return False
        rows, bits = self._to_pixels(box)
        return not any(self._rows[row] & bits for row in rows)

    @staticmethod
    def _list_places_around(x: float, y: float, width: float, reach: int) -> Iterator[Box]:
        for distance in range(9, reach, 7):
            for angle in map(math.radians, _ANGLES):
                across, up = math.cos(angle), math.sin(angle)
                # The box touches the circle with the side, or the corner, that faces the point.
                side, rise = (min(max(part * 2, -1), 1) for part in (across, up))
                left = x + across * distance + (side - 1) * width / 2
                yield Box(left, y - up * distance - (rise + 1) * _HEIGHT / 2, width, _HEIGHT)

    def place(self, x: float, y: float, width: float, reach: int) -> Box | None:
        """Find the nearest free place within `reach`, and take it and the line that leads to it."""
        box = next(filter(self._is_free, self._list_places_around(x, y, width, reach)), None)
        if box:
            self.take(box)
            self.take_line((x, y), box.nearest(x, y))
        return box
