"""A circuit board editor, with the layout beside its list of parts and its unrouted connections."""

import math
import random
from dataclasses import dataclass
from itertools import product

from ...selection import least, most, only
from ...web.actions import click, drag
from ...web.page import ULTRA_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, panel, paragraphs, place, split, table, tint

Box = tuple[int, int, int, int]

_VALUES = {
    "R": ("1k", "4.7k", "10k", "47k", "100k"),
    "C": ("10nF", "100nF", "1uF", "4.7uF", "10uF"),
    "L": ("1uH", "2.2uH", "4.7uH", "10uH"),
}
_CHIPS = {"U1": (520, 420), "U2": (1960, 380), "U3": (1220, 1190)}  # These are the top left corners of their bodies.
_PINS_A_SIDE, _PITCH_PX, _BODY_PX = 12, 28, 372
_ZONE = (1936, 1316, 550, 420)  # Its edges run between the rows and columns of parts.
_NOTES = (
    "电阻、电容、电感：位号印在元件正上方；左焊盘是 1 脚，右焊盘是 2 脚。",
    "芯片：1 脚在左边最上方，逆时针编号；每边首尾两脚标有脚号。",
    "单击元件两个焊盘之间的本体，可把它加入选择。",
    "从一个焊盘拖到另一个焊盘，即完成布线。",
)


@dataclass(frozen=True)
class Part:
    name: str
    value: str
    package: str
    left: int
    top: int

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


class Circuit(Page):
    name, scenario, size, dark = "电路板设计", "professional", ULTRA_HD, True
    menus = "文件 编辑 视图 放置 布线 检查 工具 帮助"
    style = """
        .board { border: 2px solid #d8c85a; background: #0f2a1d; } .chip { border: 2px solid #d9dee4; line-height: 360px; font-size: 28px; }
        .zone { border: 2px dashed #d8c85a; }
        .pad { background: #c9783a; } .pad.routed { background: #58c7f3; }
        .body { display: block; height: 20px; border: 1px solid #d9dee4; } .body.on { background: #f5f07a; }
    """

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(10)
        spots = [spot for spot in product(range(90, 2720, 110), range(100, 1950, 84)) if _is_clear(*spot)]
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
        pins = rng.sample([f"{chip}.{pin}" for chip in _CHIPS for pin in range(1, 49) if pin % _PINS_A_SIDE > 1], 8)
        self.links = {
            f"NET{21 + n}": (pin, f"{part.name}.{rng.choice((1, 2))}")
            for n, (pin, part) in enumerate(zip(pins, rng.sample(self.parts, 8), strict=True))
        }
        self.routed = {"NET22", "NET26"}

    def find_part(self, name: str) -> Part:
        return only(part for part in self.parts if part.name == name)

    def on_drag(self, source: str, target: str) -> None:
        self.routed |= {net for net, ends in self.links.items() if {f"pad:{end}" for end in ends} == {source, target}}

    def _render_pad(self, name: str, box: Box) -> str:
        is_routed = any(name in self.links[net] for net in self.routed)
        return place(f"pad:{name}", "pad routed" if is_routed else "pad", box, role="pad")

    def _render_layout(self) -> str:
        shapes = [place("", "board", (30, 20, 2800, 1990)), place("", "zone", _ZONE)]
        for chip, (left, top) in _CHIPS.items():
            shapes.append(place("", "chip", (left, top, _BODY_PX, _BODY_PX), chip))
            for number, (pad, label) in enumerate(_list_pads(left, top), 1):
                shapes.append(self._render_pad(f"{chip}.{number}", pad))
                if number % _PINS_A_SIDE <= 1:
                    shapes.append(place("", "soft", label, number))
        for part in self.parts:
            shapes += [
                place("", "", (part.left, part.top - 22, 62, 22), part.name),
                self._render_pad(f"{part.name}.1", (part.left, part.top, 18, 20)),
                place("", "", (part.left + 20, part.top, 22, 20), self.toggle(f"part:{part.name}", "", "body")),
                self._render_pad(f"{part.name}.2", (part.left + 44, part.top, 18, 20)),
            ]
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
            net: [net, *ends, tint("已布线", "green") if net in self.routed else "未布线"]
            for net, ends in self.links.items()
        }
        side = [
            split("columns", "1fr 1fr 1fr", lists),
            panel("连接（位号.脚号）", table("link", ["网络", "起点", "终点", "状态"], links)),
            panel("说明", paragraphs(*_NOTES)),
        ]
        tools = bar(button("保存设计"), button("锁定所选"), button("规则检查"), f"已选 {len(self.checked)} 个元件")
        return split(
            "columns",
            "2860px 1fr",
            [panel("顶层", tools, self._render_layout()), split("rows", "1630px 280px 1fr", side)],
        )


APP = App(Circuit)


@APP.register_screens
def layout(recording: Recording, page: Circuit) -> None:
    recording.add_target("chip_pin", "icon", "在板图上点 U2 的 31 脚焊盘", "pad:U2.31")
    recording.add_target("part_pad", "icon", "在板图上点 C38 的 2 脚焊盘", page.find_part("C38").locate_pad(2))
    recording.add_target("net_start", "icon", "在板图上点网络 NET27 的起点焊盘", f"pad:{page.links['NET27'][0]}")
    lowest = most((part for part in page.parts if part.value == "47k"), lambda part: part.top, margin=60)
    recording.add_target(
        "lowest_resistor", "icon", "值为 47k 的电阻里，点板图上位置最靠下那个的 1 脚焊盘", lowest.locate_pad(1)
    )
    small = [f"bom:{p.name}" for p in page.parts if (p.value, p.package) == ("100nF", "0402")]
    recording.add_question("small_capacitors", "封装为 0402 的 100nF 电容有几个？只填数字。", len(small), *small)
    left, top, width, height = _ZONE
    inside = [
        f"part:{p.name}"
        for p in page.parts
        if p.package == "0603" and left < p.left < left + width and top < p.top < top + height
    ]
    recording.add_question(
        "parts_in_zone", "板图上虚线框里的元件中，封装为 0603 的有几个？只填数字。", len(inside), *inside
    )
    end = page.find_part(page.links["NET25"][1].partition(".")[0])
    neighbour = least(
        (p for p in page.parts if p is not end), lambda p: math.dist((p.left, p.top), (end.left, end.top)), margin=40
    )
    recording.add_question(
        "neighbour_value",
        "在板图上，离 NET25 终点所在元件最近的另一个元件（芯片除外），它的值是多少？照元件表填写。",
        neighbour.value,
        f"part:{neighbour.name}",
        f"bom:{neighbour.name}",
    )


@APP.register_trajectory(
    "从上到下，把连接表里所有“未布线”的网络布好：在板图上从起点焊盘拖到终点焊盘，然后点“保存设计”。"
)
def route_nets(recording: Recording, page: Circuit) -> None:
    recording.do_in_order(
        drag(f"pad:{start}", f"pad:{end}") for net, (start, end) in page.links.items() if net not in page.routed
    )
    recording.do(click("保存设计"))
    recording.complete(page.routed == set(page.links))


@APP.register_trajectory(
    "在板图上逐个单击元件本体，选中所有封装为 0603 的 4.7k 电阻和封装为 0603 的 1uF 电容（顺序不限），然后点“锁定所选”。"
)
def lock_parts(recording: Recording, page: Circuit) -> None:
    bodies = [f"part:{part.name}" for part in page.parts if part.package == "0603" and part.value in ("4.7k", "1uF")]
    recording.do_in_any_order(map(click, bodies))
    recording.do(click("锁定所选"))
    recording.complete(page.checked == set(bodies))
