"""Writes the HTML of the controls that keep no state. A control's key is its id, by which a script names it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

# Each is drawn with a line in a square of 16 units.
_ICONS = {
    "bell": "M3 12h10l-1.5-2V6.5a3.5 3.5 0 0 0-7 0V10zM7 14h2",
    "chart": "M2 2v12h12M4 11l3-4 2 2 4-5",
    "close": "M4 4l8 8M12 4l-8 8",
    "copy": "M6 6h8v8H6zM3 10H2V2h8v1",
    "eye": "M1 8q7-8 14 0q-7 8-14 0zM6.5 8a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0",
    "lock": "M3 7h10v7H3zM5 7V5a3 3 0 0 1 6 0v2",
    "pause": "M5 3v10M11 3v10",
    "pencil": "M2 14l1-4 8-8 3 3-8 8zM9 4l3 3",
    "play": "M4 2l9 6-9 6z",
    "restart": "M13 9a5 5 0 1 1-1.5-4.5L13 6M13 2v4H9",
    "star": "M8 1.5l2 4.5 4.5.5-3.3 3.2 1 4.8L8 12l-4.2 2.5 1-4.8L1.5 6.5 6 6z",
    "stop": "M3 3h10v10H3z",
    "tick": "M2 8l4 5 8-10",
}


def draw_icon(name: str) -> str:
    return f'<svg viewBox="0 0 16 16"><path d="{_ICONS[name]}"/></svg>'


def icon_button(key: str, icon: str) -> str:
    return f'<span id="{key}" class="icon" data-role="button">{draw_icon(icon)}</span>'


def icon_buttons(row: object, icons: Iterable[str]) -> str:
    """A button's key is `icon:row`."""
    return "".join(icon_button(f"{icon}:{row}", icon) for icon in icons)


def button(label: str) -> str:
    """The label is also the key."""
    return f'<span id="{label}" class="button" data-role="button">{label}</span>'


def tint(text: object, style: str) -> str:
    return f'<span class="{style}">{text}</span>'


def place(key: str, style: str, box: tuple[int, int, int, int], content: object = "", role: str = "") -> str:
    """Put an element on a canvas. `box` is its left, top, width and height."""
    position = "left:{}px;top:{}px;width:{}px;height:{}px".format(*box)
    facts = "".join(f' {name}="{value}"' for name, value in (("id", key), ("data-role", role)) if value)
    return f'<div{facts} class="placed {style}" style="{position}">{content}</div>'


def overlay(shapes: Iterable[str]) -> str:
    """Draw SVG shapes on a canvas, in its pixels. They take no clicks."""
    return f'<svg class="overlay">{"".join(shapes)}</svg>'


def table(name: str, headings: Sequence[str], rows: Mapping[str, Sequence[object]]) -> str:
    """A row's key is `name:row`, and a cell's is `name:row:heading`."""
    lines = ["<tr>" + "".join(f"<th>{heading}</th>" for heading in headings) + "</tr>"]
    for row, values in rows.items():
        cells = (f'<td id="{name}:{row}:{head}">{value}</td>' for head, value in zip(headings, values, strict=True))
        lines.append(f'<tr id="{name}:{row}">{"".join(cells)}</tr>')
    return f'<table class="{name}">{"".join(lines)}</table>'


def paragraphs(*lines: str) -> str:
    return "".join(f'<p class="soft">{line}</p>' for line in lines)


def panel(title: str, *content: str) -> str:
    return f"<section><h2>{title}</h2>{''.join(content)}</section>"


def bar(*content: str) -> str:
    return f'<div class="bar">{"".join(f"<span>{part}</span>" for part in content)}</div>'


def legend(meanings: Mapping[str, str]) -> str:
    """Say what each icon does, as a tooltip would if the pointer could rest on it."""
    return bar(
        "图例：", *(f'<span class="icon">{draw_icon(icon)}</span> {meaning}' for icon, meaning in meanings.items())
    )


def split(direction: Literal["columns", "rows"], sizes: str, parts: Iterable[str]) -> str:
    return f'<div class="split" style="grid-template-{direction}:{sizes}">{"".join(parts)}</div>'
