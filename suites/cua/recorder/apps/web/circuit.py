"""A circuit board editor, with the layout beside its list of parts and its unrouted connections."""

import math
import random
from dataclasses import dataclass
from itertools import product

from ...selection import least, most, only
from ...web.actions import click, drag
from ...web.page import ULTRA_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, overlay, panel, paragraphs, place, split, table, tint

Box = tuple[int, int, int, int]
Point = tuple[int, int]

_VALUES = {
    "R": ("1k", "4.7k", "10k", "47k", "100k"),
    "C": ("10nF", "100nF", "1uF", "4.7uF", "10uF"),
    "L": ("1uH", "2.2uH", "4.7uH", "10uH"),
}
_CHIPS = {"U1": (520, 420), "U2": (1960, 380), "U3": (1220, 1190)}  # These are the top left corners of their bodies.
_PINS_A_SIDE, _PITCH_PX, _BODY_PX = 12, 28, 372
_COLUMNS, _ROWS = range(90, 2720, 110), range(100, 1950, 84)  # Each part lies near a point of this grid.
_ZONE = {  # These are the zone's columns in each of its rows. Its outline runs between the parts.
    12: range(19, 23),
    13: range(18, 23),
    14: range(16, 21),
    15: range(16, 19),
    16: range(16, 19),
    17: range(17, 22),
    18: range(19, 23),
    19: range(18, 23),
    20: range(14, 21),
}
_NETS, _LISTED_NETS = 45, 10
_CLEARANCE_PX = 18  # No airwire comes nearer than this to the end of another.
_NOTES = (
    "电阻、电容、电感：位号印在元件正上方；左焊盘是 1 脚，右焊盘是 2 脚。",
    "芯片：1 脚在左边最上方，逆时针编号；每边首尾两脚标有脚号。",
    "单击元件两个焊盘之间的本体，可把它加入选择。",
    "飞线是直线，两端有圆点；它途经的焊盘与它不相连。",
    "从一个焊盘拖到另一个焊盘，即完成布线。",
)


@dataclass(frozen=True)
class Part:
    name: str
    value: str
    package: str
    left: int
    top: int

    @property
    def is_in_zone(self) -> bool:
        row, column = round((self.top - _ROWS.start) / _ROWS.step), round((self.left - _COLUMNS.start) / _COLUMNS.step)
        return column in _ZONE.get(row, ())

    def locate_pad(self, number: int) -> str:
        return f"pad:{self.name}.{number}"


def _list_pads(left: int, top: int) -> list[tuple[Box, Box]]:
    """List the box of each of a chip's pads, and of its number, anticlockwise from the top of the left side."""
    along = [22 + step * _PITCH_PX for step in range(_PINS_A_SIDE)]
    right, bottom = left + _BODY_PX, top + _BODY_PX
    return [
        *(((left - 44, top + at, 40, 20), (left - 80, top + at - 3, 32, 26)) for at in along),
        *(((left + at, bottom + 4, 20, 40), (left + at - 6, bottom + 46, 32, 26)) for at in along),
        *(((right + 4, top + at, 40, 20), (right + 48, top + at - 3, 32, 26)) for at in reversed(along)),
        *(((left + at, top - 44, 20, 40), (left + at - 6, top - 72, 32, 26)) for at in reversed(along)),
    ]


def _is_clear(x: int, y: int) -> bool:
    return not any(
        left - 190 < x < left + _BODY_PX + 100 and top - 120 < y < top + _BODY_PX + 120 for left, top in _CHIPS.values()
    )


def _draw_zone() -> str:
    levels = [(_ROWS[row] + offset, columns) for row, columns in _ZONE.items() for offset in (-40, 44)]
    right = [f"{_COLUMNS[columns[-1]] + 86},{y}" for y, columns in levels]
    left = [f"{_COLUMNS[columns[0]] - 24},{y}" for y, columns in reversed(levels)]
    return f'<polygon class="zone" points="{" ".join(right + left)}"/>'


def _measure_gap(point: Point, start: Point, end: Point) -> float:
    """Measure the distance from a point to a line segment."""
    offset, line = complex(*point) - complex(*start), complex(*end) - complex(*start)
    return abs(offset - line * min(max((offset / line).real, 0), 1))


class Circuit(Page):
    name, scenario, size, dark = "电路板设计", "professional", ULTRA_HD, True
    menus = "文件 编辑 视图 放置 布线 检查 工具 帮助"
    style = """
        .board { border: 2px solid #d8c85a; background: #0f2a1d; } .chip { border: 2px solid #d9dee4; line-height: 360px; font-size: 28px; }
        .zone { stroke: #d8c85a; stroke-width: 3; stroke-dasharray: 10 6; }
        .airwire { stroke: #8fb0c9; stroke-width: 2; shape-rendering: crispEdges; } .airwire circle { fill: #fff; stroke: #000; }
        .name span { position: relative; z-index: 1; background: #0f2a1d; }
        .pad { background: #c9783a; } .pad.routed { background: #58c7f3; }
        .body { display: block; height: 20px; border: 1px solid #d9dee4; } .body.on { background: #f5f07a; }
    """

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(10)
        spots = [spot for spot in product(_COLUMNS, _ROWS) if _is_clear(*spot)]
        names = [f"{kind}{number}" for kind in _VALUES for number in range(1, 61)]
        self.parts = [
            Part(
                name,
                rng.choice(_VALUES[name[0]]),
                rng.choice(("0402", "0603")),
                x + rng.randrange(-10, 11),
                y + rng.randrange(-8, 9),
            )
            for name, (x, y) in zip(names, rng.sample(spots, len(names)), strict=True)
        ]
        self.centres = {
            f"{chip}.{number}": (left + width // 2, top + height // 2)
            for chip, corner in _CHIPS.items()
            for number, ((left, top, width, height), _) in enumerate(_list_pads(*corner), 1)
        }
        pins = list(self.centres)
        self.centres |= {f"{p.name}.{n}": (p.left + x, p.top + 10) for p in self.parts for n, x in ((1, 9), (2, 53))}
        self.links: dict[str, tuple[str, str]] = {}
        while len(self.links) < _NETS:
            ends = rng.choice(pins), f"{rng.choice(self.parts).name}.{rng.choice((1, 2))}"
            if self._is_traceable(ends):
                self.links[f"NET{21 + len(self.links)}"] = ends
        self.listed = list(self.links)[:_LISTED_NETS]
        self.routed = {"NET22"}

    def _is_traceable(self, ends: tuple[str, str]) -> bool:
        """A new airwire must be long, and it and the others must keep clear of each other's ends."""
        new = [self.centres[end] for end in ends]
        others = [[self.centres[end] for end in link] for link in self.links.values()]
        gaps = (_measure_gap(at, *line) for old in others for one, line in ((new, old), (old, new)) for at in one)
        return math.dist(*new) > 900 and all(gap > _CLEARANCE_PX for gap in gaps)

    def find_end(self, net: str) -> Part:
        return self.find_part(self.links[net][1].partition(".")[0])

    def find_part(self, name: str) -> Part:
        return only(part for part in self.parts if part.name == name)

    def on_drag(self, source: str, target: str) -> None:
        self.routed |= {net for net, ends in self.links.items() if {f"pad:{end}" for end in ends} == {source, target}}

    def _render_pad(self, name: str, box: Box) -> str:
        is_routed = any(name in self.links[net] for net in self.routed)
        return place(f"pad:{name}", "pad routed" if is_routed else "pad", box, role="pad")

    def _render_airwire(self, net: str) -> str:
        ends = [self.centres[end] for end in self.links[net]]
        dots = "".join(f'<circle cx="{x}" cy="{y}" r="6"/>' for x, y in ends)
        return f'<g class="airwire"><polyline points="{" ".join(f"{x},{y}" for x, y in ends)}"/>{dots}</g>'

    def _render_layout(self) -> str:
        shapes = [place("", "board", (30, 20, 2800, 1990))]
        for chip, (left, top) in _CHIPS.items():
            shapes.append(place("", "chip", (left, top, _BODY_PX, _BODY_PX), chip))
            for number, (pad, label) in enumerate(_list_pads(left, top), 1):
                shapes.append(self._render_pad(f"{chip}.{number}", pad))
                if number % _PINS_A_SIDE <= 1:
                    shapes.append(place("", "name soft", label, f"<span>{number}</span>"))
        for part in self.parts:
            shapes += [
                place("", "name", (part.left, part.top - 22, 62, 22), f"<span>{part.name}</span>"),
                self._render_pad(f"{part.name}.1", (part.left, part.top, 18, 20)),
                place("", "", (part.left + 20, part.top, 22, 20), self.toggle(f"part:{part.name}", "", "body")),
                self._render_pad(f"{part.name}.2", (part.left + 44, part.top, 18, 20)),
            ]
        shapes.append(overlay([_draw_zone(), *(self._render_airwire(n) for n in self.links if n not in self.routed)]))
        return f'<div class="canvas">{"".join(shapes)}</div>'

    def render_content(self) -> str:
        lists = [
            panel(
                title,
                table(
                    "bom",
                    ["位号", "值", "封装"],
                    {p.name: [p.name, p.value, p.package] for p in self.parts if p.name[0] == kind},
                ),
            )
            for kind, title in (("R", "电阻"), ("C", "电容"), ("L", "电感"))
        ]
        links = {
            net: [net, self.links[net][0], tint("已布线", "green") if net in self.routed else "未布线"]
            for net in self.listed
        }
        side = [
            split("columns", "1fr 1fr 1fr", lists),
            panel("关键网络", table("link", ["网络", "起点（位号.脚号）", "状态"], links)),
            panel("说明", paragraphs(*_NOTES)),
        ]
        tools = bar(button("保存设计"), button("锁定所选"), button("规则检查"), f"已选 {len(self.checked)} 个元件")
        return split(
            "columns",
            "2860px 1fr",
            [panel("顶层", tools, self._render_layout()), split("rows", "1622px 316px 1fr", side)],
        )


APP = App(Circuit)


@APP.register_screens
def layout(recording: Recording, page: Circuit) -> None:
    for name, net in (("airwire_end", "NET35"), ("other_airwire_end", "NET48")):
        pin, pad = page.links[net]
        chip, number = pin.split(".")
        recording.add_target(name, "icon", f"顺着 {chip} 的 {number} 脚引出的飞线，点它另一端的焊盘", f"pad:{pad}")
    pin, pad = page.links["NET57"]
    part, number = pad.split(".")
    recording.add_target(
        "airwire_pin", "icon", f"{part} 的 {number} 脚有一条飞线连到芯片。点芯片那一端的焊盘", f"pad:{pin}"
    )
    lowest = most((part for part in page.parts if part.value == "47k"), lambda part: part.top, margin=60)
    recording.add_target(
        "lowest_resistor", "icon", "值为 47k 的电阻里，点板图上位置最靠下那个的 1 脚焊盘", lowest.locate_pad(1)
    )
    small = [f"bom:{p.name}" for p in page.parts if (p.value, p.package) == ("100nF", "0402")]
    recording.add_question("small_capacitors", "封装为 0402 的 100nF 电容有几个？只填数字。", len(small), *small)
    inside = [f"part:{p.name}" for p in page.parts if p.package == "0603" and p.is_in_zone]
    recording.add_question(
        "parts_in_zone", "板图上虚线框里的元件中，封装为 0603 的有几个？只填数字。", len(inside), *inside
    )
    end = page.find_end("NET25")
    neighbour = least(
        (p for p in page.parts if p is not end), lambda p: math.dist((p.left, p.top), (end.left, end.top)), margin=40
    )
    recording.add_question(
        "neighbour_value",
        "在板图上，顺着 NET25 的飞线找到它另一端的元件。离这个元件最近的另一个元件（芯片除外），它的值是多少？照元件表填写。",
        neighbour.value,
        f"part:{neighbour.name}",
        f"bom:{neighbour.name}",
    )


@APP.register_trajectory(
    "从上到下，把“关键网络”表里所有“未布线”的网络布好：在板图上从起点焊盘，拖到它那条飞线另一端的焊盘。不用保存。"
)
def route_nets(recording: Recording, page: Circuit) -> None:
    waiting = [page.links[net] for net in page.listed if net not in page.routed]
    recording.do_in_order(drag(f"pad:{start}", f"pad:{end}") for start, end in waiting)
    recording.complete(page.routed == set(page.listed))


@APP.register_trajectory(
    "单击元件本体，选中板图上虚线框里所有封装为 0402 的元件。顺序是先电阻、再电容、后电感，同类按位号从小到大。选好即可，不用锁定。"
)
def select_in_zone(recording: Recording, page: Circuit) -> None:
    bodies = [f"part:{part.name}" for part in page.parts if part.package == "0402" and part.is_in_zone]
    recording.do_in_order(map(click, bodies))
    recording.complete(page.checked == set(bodies))
