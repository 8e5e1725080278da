"""What a model's coordinates mean. That is declared, by name or by preset, and never guessed from a reply."""

import math
import re
from dataclasses import dataclass, replace

from ...core.errors import BadInput
from ..run_format import Point, Size

SPACES = ("0-1000", "0-1", "pixels", "resized", "either")
_PATCH = 28
_RESIZED_MOST = 12_845_056


@dataclass(frozen=True)
class CoordinateConvention:
    space: str
    preset: str | None = None
    max_pixels: int | None = None
    min_pixels: int = 3136
    max_side: int | None = None
    # This says whether lists under `point` and `box_2d` begin with y. None leaves it to the reply's dialect.
    y_first: bool | None = None

    def fit_size(self, size: Size) -> Size:
        """Return the size at which a screenshot goes to the model. We resize it, so that no server has to."""
        if self.space == "resized":
            return self._resize(size)
        width, height = size
        most, longest = self.max_pixels or math.inf, self.max_side or math.inf
        scale = min(1, math.sqrt(most / (width * height)), longest / max(size))
        while True:
            fitted = max(int(width * scale + 1e-6), 1), max(int(height * scale + 1e-6), 1)
            # Where a side is limited, the service counts whole patches.
            if not self.max_side or math.prod(math.ceil(side / _PATCH) * _PATCH for side in fitted) <= most:
                return fitted
            scale = (max(fitted) - 1) / max(size)

    def _resize(self, size: Size) -> Size:
        """This is Qwen2.5-VL's smart resize."""
        area, most = math.prod(size), self.max_pixels or _RESIZED_MOST
        patches = [max(1, round(side / _PATCH)) for side in size]
        if math.prod(patches) * _PATCH**2 > most:
            patches = [max(1, math.floor(side / math.sqrt(area / most) / _PATCH)) for side in size]
        elif math.prod(patches) * _PATCH**2 < self.min_pixels:
            patches = [math.ceil(side * math.sqrt(min(self.min_pixels, most) / area) / _PATCH) for side in size]
        return patches[0] * _PATCH, patches[1] * _PATCH

    def list_frames(self, sent: Size) -> list[Size]:
        """Return what the screen's width and height are to the model. Only `either` has two readings."""
        own = {"0-1000": [(1000, 1000)], "0-1": [(1, 1)], "pixels": [sent], "either": [(1000, 1000), sent]}
        return own.get(self.space) or [self._resize(sent)]


def convert(point: Point, frame: Size, size: Size) -> Point:
    """The point is not rounded. Rounding gives MAI-UI-8B nine hits more on ScreenSpot-Pro than its authors publish."""
    return point if frame == size else (point[0] / frame[0] * size[0], point[1] / frame[1] * size[1])


# A model gets the first preset whose pattern is in its name, once that has dashes for its dots, spaces and underscores.
PRESETS: dict[str, tuple[str, CoordinateConvention]] = {
    "ui-tars-1.5": ("ui-?tars-?1-5-7b", CoordinateConvention("resized", min_pixels=78_400)),
    "ui-tars": ("ui-?tars(?!-?1-5|-?2(?!b))", CoordinateConvention("0-1000")),
    "gui-owl-1.5": ("gui-?owl-?1-5", CoordinateConvention("0-1000")),
    "gui-owl": ("gui-?owl", CoordinateConvention("resized")),
    "aguvis": ("aguvis|opencua-(qwen2-7b|a3b)", CoordinateConvention("0-1")),
    "opencua": ("opencua", CoordinateConvention("resized")),
    "mai-ui": ("mai-ui", CoordinateConvention("0-1000")),
    "qwen2.5-vl": ("qwen-?2-5-?vl", CoordinateConvention("resized")),
    "qwen3-vl": ("qwen-?3-?vl", CoordinateConvention("0-1000")),
    "glm-4.5v": (r"glm-?4-[156]v", CoordinateConvention("0-1000", y_first=False)),
    "gemini": ("gemini", CoordinateConvention("0-1000", y_first=True)),
    "claude-4.7": (
        r"claude-(opus-4-[78]|(opus|sonnet|fable|mythos)-5)",
        CoordinateConvention("pixels", max_pixels=4784 * _PATCH**2, max_side=2576),
    ),
    "claude": ("claude", CoordinateConvention("pixels", max_pixels=1568 * _PATCH**2, max_side=1568)),
    "openai-computer-use": ("computer-use-preview", CoordinateConvention("pixels")),
}


def _find_preset(model: str) -> str | None:
    name = re.sub(r"[._ :]", "-", model.lower())
    return next((preset for preset, (pattern, _) in PRESETS.items() if re.search(pattern, name)), None)


def resolve_convention(
    space: str | None, model: str, max_pixels: int | None, default: str | None
) -> CoordinateConvention:
    """`space` is a space or a preset. It overrides the preset of `model`, which overrides `default`."""
    name = (space or "").lower().replace("–", "-")
    if name and name not in SPACES and name not in PRESETS:
        raise BadInput("space_unknown", space=space, spaces=", ".join(SPACES), presets=", ".join(PRESETS))
    if preset := name if name in PRESETS else _find_preset(model):
        found = replace(PRESETS[preset][1], preset=preset)
    elif name or default:
        found = CoordinateConvention(name or default or "")
    else:
        raise BadInput("space_needed", spaces=", ".join(SPACES))
    return replace(found, space=name if name in SPACES else found.space, max_pixels=max_pixels or found.max_pixels)
