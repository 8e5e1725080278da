"""A railway's booking page, with a timetable, the seats that are left, and a list of passengers."""

import random
from dataclasses import dataclass

from ...selection import highest, least, most
from ...web.actions import click, type_text
from ...web.page import FULL_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, draw_icon, legend, panel, split, table, tint
from ._names import invent_names

_CLASSES = ("商务座", "一等座", "二等座")
_ICONS = {"star": "收藏", "bell": "余票提醒"}


def _format_time(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


@dataclass(frozen=True)
class Train:
    number: str
    origin: str
    destination: str
    leaves: int  # This and `arrives` count the minutes since midnight.
    arrives: int
    seats: dict[str, int]
    fares: dict[str, int]

    @property
    def minutes(self) -> int:
        return self.arrives - self.leaves


@dataclass(frozen=True)
class Passenger:
    name: str
    born: str
    phone: str
    verified: bool


def _draw_train(rng: random.Random, number: int, leaves: int) -> Train:
    fare = rng.randrange(280, 420)
    fares = dict(zip(_CLASSES, (fare * 3 + rng.randrange(90), fare * 8 // 5 + rng.randrange(60), fare), strict=True))
    seats = {name: max(rng.randrange(-6, 19), 0) for name in _CLASSES}
    stations = rng.choice(("云州东", "云州南", "云州西")), rng.choice(("临川", "临川北"))
    return Train(f"G{number}", *stations, leaves, leaves + rng.randrange(170, 290), seats, fares)


class Trains(Page):
    name, scenario, size = "铁路订票", "daily", FULL_HD
    menus = "车票 候补 订单 会员 帮助"

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(5)
        times = zip(rng.sample(range(1610, 1700), 42), sorted(rng.sample(range(370, 1130), 42)), strict=True)
        self.trains = [_draw_train(rng, number, leaves) for number, leaves in times]
        self.passengers = [
            Passenger(
                name,
                f"{rng.randrange(1948, 2016)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}",
                f"1** **** {rng.randrange(1000, 9999)}",
                rng.random() < 0.7,
            )
            for name in invent_names(rng, 28)
        ]

    def _render_seats(self, train: Train, name: str) -> list[str]:
        left = train.seats[name]
        choice = self.checkbox(f"book:{train.number}:{name}", f"¥{train.fares[name]}")
        return [choice, tint(left, "green") if left else tint("无", "soft")]

    def render_content(self) -> str:
        trains = {
            t.number: [
                *(t.number, t.origin, t.destination, _format_time(t.leaves), _format_time(t.arrives)),
                *(cell for name in _CLASSES for cell in self._render_seats(t, name)),
                "".join(self.toggle(f"{icon}:{t.number}", draw_icon(icon)) for icon in _ICONS),
            ]
            for t in self.trains
        }
        headings = [
            "车次",
            "出发站",
            "到达站",
            "出发",
            "到达",
            *(f"{name}{part}" for name in _CLASSES for part in ("票价", "余票")),
            "操作",
        ]
        people = {
            p.name: [
                self.checkbox(f"passenger:{p.name}"),
                p.name,
                p.born,
                p.phone,
                "已核验" if p.verified else "待核验",
            ]
            for p in self.passengers
        }
        order = (
            bar(f"联系人手机尾号 {self.field('phone')}"),
            bar(f"报销单号 {self.field('claim')}"),
            bar(button("提交订单"), button("加入候补")),
        )
        side = [
            panel("乘车人", table("person", ["选择", "姓名", "出生日期", "手机", "身份"], people)),
            panel("订单", *order),
        ]
        timetable = panel("云州 → 临川　11月6日", legend(_ICONS), table("train", headings, trains))
        return split("columns", "1380px 1fr", [timetable, split("rows", "700px 1fr", side)])


APP = App(Trains)


@APP.register_screens
def timetable(recording: Recording, page: Trains) -> None:
    fastest = least(page.trains, lambda t: t.minutes)
    recording.add_target("fastest", "icon", "收藏全程用时最短的那趟车", f"star:{fastest.number}")
    latest = most(
        (t for t in page.trains if t.arrives < 17 * 60 and t.destination == "临川北" and not t.seats["二等座"]),
        lambda t: t.arrives,
    )
    recording.add_target(
        "sold_out_alert",
        "icon",
        "在 17:00 前到达临川北、二等座已无票的车次里，给到达最晚的那趟设置余票提醒",
        f"bell:{latest.number}",
    )
    long = [f"train:{t.number}:到达" for t in page.trains if t.minutes > 270]
    recording.add_question("long_journeys", "全程用时超过 4 小时 30 分的车次有几趟？只填数字。", len(long), *long)
    south = [t for t in page.trains if (t.origin, t.destination) == ("云州南", "临川北")]
    recording.add_question(
        "seats_left",
        "从云州南到临川北的各趟车，二等座余票合计多少张？只填数字。",
        sum(t.seats["二等座"] for t in south),
        *(f"train:{t.number}:二等座余票" for t in south),
    )
    own = max(page.trains[5:25], key=lambda t: t.minutes)
    passing = [f"train:{t.number}:到达" for t in page.trains if t.leaves > own.leaves and t.arrives < own.arrives]
    recording.add_question(
        "overtaking", f"不论车站，比 {own.number} 晚出发却比它早到达的车次有几趟？只填数字。", len(passing), *passing
    )


@APP.register_trajectory(
    "给身份已核验的乘车人中最年长的 3 位订票。先在 12:00 以后出发、一等座余票够 3 张的车次里，勾选用时最短那趟的一等座；"
    "再勾选这 3 位乘车人（顺序不限）；然后点“联系人手机尾号”输入框，填入其中最年轻那位的 4 位尾号；最后点“提交订单”。"
)
def book_for_elders(recording: Recording, page: Trains) -> None:
    train = least((t for t in page.trains if t.leaves > 12 * 60 and t.seats["一等座"] >= 3), lambda t: t.minutes)
    elders = highest((p for p in page.passengers if p.verified), lambda p: -int(p.born.replace("-", "")), 3)
    recording.do(click(f"book:{train.number}:一等座"))
    recording.do_in_any_order(click(f"passenger:{person.name}") for person in elders)
    recording.do(click("phone"))
    recording.do(type_text(elders[-1].phone[-4:]))
    recording.do(click("提交订单"))
    recording.complete(len(page.checked) == 4 and page.values == {"phone": elders[-1].phone[-4:]})
