"""Find a font for a card among the machine's own."""

import functools
from contextlib import suppress

from PIL import ImageFont

# File names that Pillow looks for in the system's font folders, each with its index in a collection.
_CANDIDATES = (
    ("NotoSansCJK-Regular.ttc", 2),
    ("Hiragino Sans GB.ttc", 0),
    ("msyh.ttc", 0),
    ("NotoSansSC-Regular.ttf", 0),
    ("NotoSansSC-Regular.otf", 0),
    ("SourceHanSansSC-Regular.otf", 0),
    ("wqy-microhei.ttc", 0),
    ("wqy-zenhei.ttc", 0),
    ("segoeui.ttf", 0),
    ("DejaVuSans.ttf", 0),
)
_IN_ASCII = {"→": "->", "×": "x", "·": "|", "–": "-", "…": "...", "≥": ">=", "≈": "~", "¥": "CNY "}
_IN_NO_FONT = "\U0010ffff"


@functools.cache
def load_font(size: int) -> ImageFont.FreeTypeFont:
    """Without any of the candidates, this is Pillow's own font, which has little more than ASCII."""
    for name, index in _CANDIDATES:
        with suppress(OSError):
            return ImageFont.truetype(name, size, index)
    font = ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


def can_draw(character: str) -> bool:
    font = load_font(24)
    return character == " " or bytes(font.getmask(character)) != bytes(font.getmask(_IN_NO_FONT))


def replace_missing(text: str) -> str:
    return "".join(character if can_draw(character) else _IN_ASCII.get(character, "?") for character in text)
