"""Draws each item's boxes on its screenshot, six screenshots to a sheet, for review."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

Json = dict[str, Any]
Panel = tuple[str, str, list[tuple[str, list[int]]]]  # A caption, an image, and boxes with their colours.

_FONT = "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc"
_WIDTH, _HEIGHT, _CAPTION = 960, 400, 80
_OVERVIEW_SIZE, _DETAIL_SIZE = (600, 400), (350, 400)


def _generate_panels(item: Json) -> Iterator[Panel]:
    if "steps" not in item:
        caption = f"{item['id']} [{item.get('element') or ' | '.join(item['answers'])}] {item['instruction']}"
        yield caption, item["image"], [("red", box) for box in item["boxes"]]
    for number, step in enumerate(item.get("steps", []), 1):
        descriptions = (" ".join(str(v) for k, v in a.items() if k not in ("boxes", "to")) for a in step["actions"])
        ends = (("boxes", "red"), ("to", "blue"))
        boxes = [(colour, box) for a in step["actions"] for key, colour in ends for box in a.get(key, [])]
        yield f"{item['id']} {number}: {' | '.join(descriptions)} — {item['instruction']}", step["image"], boxes


def _draw_panel(panel: Panel, root: Path) -> Image.Image:
    """Draw the whole screen and, beside it, each box at full size."""
    caption, name, boxes = panel
    screen, canvas = Image.open(root / name).convert("RGB"), Image.new("RGB", (_WIDTH, _CAPTION + _HEIGHT), "#ddd")
    overview = screen.copy()
    for colour, (left, top, right, bottom) in boxes:
        ImageDraw.Draw(screen).rectangle((left, top, right, bottom), outline=colour)
        ImageDraw.Draw(overview).rectangle((left - 6, top - 6, right + 6, bottom + 6), outline=colour, width=6)
    overview.thumbnail(_OVERVIEW_SIZE if boxes else (_WIDTH, _HEIGHT))
    canvas.paste(overview, (0, _CAPTION))
    for number, (_, (left, top, right, bottom)) in enumerate(boxes[:4]):
        width, height = _DETAIL_SIZE[0], _DETAIL_SIZE[1] // len(boxes[:4]) - 4
        x, y = max(min((left + right - width) // 2, left - 10), 0), max((top + bottom - height) // 2, 0)
        canvas.paste(
            screen.crop((x, y, x + width, y + height)), (_OVERVIEW_SIZE[0] + 4, _CAPTION + number * (height + 4))
        )
    lines = "\n".join(textwrap.wrap(caption, 58)[:3])
    ImageDraw.Draw(canvas).text((4, 2), lines, "black", ImageFont.truetype(_FONT, 16))
    return canvas


def draw(items_file: Path, root: Path, folder: Path) -> None:
    panels = [panel for item in json.loads(items_file.read_text())["items"] for panel in _generate_panels(item)]
    for old in folder.glob(f"{items_file.stem}-[0-9][0-9].png"):
        old.unlink()
    for start in range(0, len(panels), 6):
        sheet = Image.new("RGB", (2 * _WIDTH + 10, 3 * (_CAPTION + _HEIGHT)), "white")
        for place, panel in enumerate(panels[start : start + 6]):
            sheet.paste(_draw_panel(panel, root), (place % 2 * (_WIDTH + 10), place // 2 * (_CAPTION + _HEIGHT)))
        sheet.save(folder / f"{items_file.stem}-{start // 6 + 1:02}.png")
