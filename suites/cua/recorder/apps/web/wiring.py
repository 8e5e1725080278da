"""A machine room's cabling diagram. Only the cables show which server is on which port of the switch."""

import random
from dataclasses import dataclass
from itertools import pairwise

from ...selection import most, only
from ...web.actions import click
from ...web.page import QUAD_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, draw_icon, overlay, panel, place, tint

_CABLES = 40
_TOP_PX, _ROW_PX, _LANE_PX, _BEND_PX = 60, 30, 16, 6
_SERVER_EDGE_PX, _PORT_EDGE_PX = 250, 2290
_COLOURS = ("#1f66d0", "#59636e")


@dataclass(frozen=True)
class Cable:
    """A cable runs right from its server to its port, and changes level in a lane in each third of the diagram.

    No cables share a lane. The levels before and after a lane are half a row out of step, so cables meet only where
    they cross at right angles.
    """

    server: str
    row: int
    port: int
    lanes: list[int]
    trays: tuple[int, int]
    colour: str

    @property
    def levels(self) -> list[int]:
        rows = self.row, self.trays[0] + 0.5, self.trays[1], self.port - 0.5
        return [_TOP_PX + round(row * _ROW_PX) for row in rows]

    def draw(self) -> str:
        path = f"M{_SERVER_EDGE_PX} {self.levels[0]}"
        for third, (before, after) in enumerate(pairwise(self.levels)):
            x = _SERVER_EDGE_PX + 60 + (third * _CABLES + self.lanes[third]) * _LANE_PX
            bend = _BEND_PX if after > before else -_BEND_PX
            path += f"H{x - _BEND_PX}q{_BEND_PX} 0 {_BEND_PX} {bend}V{after - bend}q0 {bend} {_BEND_PX} {bend}"
        return f'<path d="{path}H{_PORT_EDGE_PX}" stroke="{self.colour}" stroke-width="2"/>'


class Wiring(Page):
    name, scenario, size = "机房配线管理", "os", QUAD_HD
    menus = "机柜 设备 配线 告警 工单 帮助"
    style = """
        .device { display: flex; align-items: center; justify-content: space-between; padding: 0 8px; border: 1px solid var(--soft); background: var(--well); }
        .device b { width: 80px; text-align: left; }
    """

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(1)
        servers = [f"{role}-{number:02}" for role in ("web", "app", "db", "cache", "log") for number in range(1, 9)]
        orders = (rng.sample(range(_CABLES), _CABLES) for _ in range(6))
        self.cables = [
            Cable(servers[row], row, port + 1, lanes, (first_tray, second_tray), rng.choice(_COLOURS))
            for row, (port, first_tray, second_tray, *lanes) in enumerate(zip(*orders, strict=True))
        ]
        marked = rng.sample(self.cables, 20)
        self.retiring, self.faulty, self.spare = marked[:7], marked[7:16], marked[16:]

    def _render_ends(self, cable: Cable) -> str:
        use = tint("待下线", "amber") if cable in self.retiring else "在用"
        health = tint("丢包", "red") if cable in self.faulty else "正常"
        server = f"<b>{cable.server}</b><span>{use}</span>{self.checkbox(f'inspect:{cable.server}', '巡检')}"
        port = f"<b>端口 {cable.port}</b><span>{health}</span>{self.toggle(f'lock:{cable.port}', draw_icon('lock'))}"
        ends = (_SERVER_EDGE_PX - 230, cable.levels[0], server), (_PORT_EDGE_PX, cable.levels[-1], port)
        return "".join(place("", "device", (x, y - 13, 230, 26), text) for x, y, text in ends)

    def render_content(self) -> str:
        parts = [
            place("", "soft", (_SERVER_EDGE_PX - 230, 8, 230, 24), "服务器"),
            place("", "soft", (_PORT_EDGE_PX, 8, 230, 24), "交换机"),
            overlay(cable.draw() for cable in self.cables),
            *map(self._render_ends, self.cables),
        ]
        notes = "锁形图标：禁用端口", "网线只在圆角处转弯，十字交叉处互不相连", "所有改动立即生效"
        return panel("A3 机柜配线图", bar(button("导出图纸"), *notes), f'<div class="canvas">{"".join(parts)}</div>')


APP = App(Wiring)


@APP.register_screens
def rack(recording: Recording, page: Wiring) -> None:
    one, other, third, fourth = page.spare
    recording.add_target("server_port", "icon", f"禁用 {one.server} 所接的交换机端口", f"lock:{one.port}")
    recording.add_target(
        "port_server", "icon", f"给接在端口 {other.port} 上的服务器勾上“巡检”", f"inspect:{other.server}"
    )
    last = most((cable for cable in page.cables if cable.server.startswith("app")), lambda cable: cable.port)
    recording.add_target(
        "last_app_port", "icon", "在 app 开头的服务器所接的端口里，禁用编号最大的那个", f"lock:{last.port}"
    )
    below = only(cable for cable in page.cables if cable.port == third.port + 1)
    recording.add_target(
        "next_port",
        "icon",
        f"{third.server} 所接端口的下一号端口上接着另一台服务器，给那台勾上“巡检”",
        f"inspect:{below.server}",
    )
    recording.add_question(
        "port_number", f"{fourth.server} 接在交换机的几号端口上？只填数字。", fourth.port, f"lock:{fourth.port}"
    )
    low = [f"lock:{cable.port}" for cable in page.cables if cable.server.startswith("cache") and cable.port <= 20]
    recording.add_question(
        "caches_on_low_ports", "cache 开头的服务器里，有几台接在 1 到 20 号端口上？只填数字。", len(low), *low
    )


@APP.register_trajectory("按服务器列表从上到下，顺着网线找到每台“待下线”服务器所接的交换机端口，逐个禁用。")
def disable_ports(recording: Recording, page: Wiring) -> None:
    locks = [f"lock:{cable.port}" for cable in page.cables if cable in page.retiring]
    recording.do_in_order(map(click, locks))
    recording.complete(page.checked == set(locks))


@APP.register_trajectory("按端口号从小到大，顺着网线找到每个“丢包”端口所接的服务器，逐台勾上“巡检”。")
def inspect_servers(recording: Recording, page: Wiring) -> None:
    boxes = [f"inspect:{cable.server}" for cable in sorted(page.faulty, key=lambda cable: cable.port)]
    recording.do_in_order(map(click, boxes))
    recording.complete(page.checked == set(boxes))
