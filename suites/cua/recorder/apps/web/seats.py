"""A theatre's seat map. Seats are numbered outwards from the middle, odd on the right and even on the left."""

import random
from dataclasses import dataclass

from ...selection import least, most
from ...web.actions import click
from ...web.page import ULTRA_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, panel, paragraphs, place, split, table
from ._names import invent_names

_ROWS, _COLUMNS = range(1, 45), range(72)
_AISLES = (18, 54)  # An aisle runs to the left of each of these columns.
_PRICES = (880, 680, 480, 280)


@dataclass(frozen=True)
class Seat:
    row: int
    column: int

    @property
    def number(self) -> int:
        middle = len(_COLUMNS) // 2
        return 2 * (middle - self.column) if self.column < middle else 2 * (self.column - middle) + 1

    @property
    def block(self) -> int:
        return sum(self.column >= aisle for aisle in _AISLES)

    @property
    def price(self) -> int:
        return _PRICES[min((self.row - 1) // 11 + (self.block != 1), 3)]

    @property
    def key(self) -> str:
        return f"seat:{self.row}:{self.number}"

    @property
    def label(self) -> str:
        return f"{self.row}排{self.number}座"


class Seats(Page):
    name, scenario, size = "剧院选座", "daily", ULTRA_HD
    menus = "演出 场馆 我的订单 会员 帮助"
    style = """
        .seat { display: inline-block; width: 28px; height: 26px; line-height: 24px; text-align: center; border: 1px solid #77808c; }
        .sold { border-color: #e2e5e9; background: #e2e5e9; color: #5d6773; }
        .p880 { background: #ffb9b0; } .p680 { background: #ffe08a; } .p480 { background: #aee3b4; } .p280 { background: #b3d6ff; }
        .seat.on { background: #3b2a8f; color: #fff; }
        .bar .seat { height: 22px; vertical-align: middle; }
        .stage { background: var(--well); line-height: 60px; }
    """

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(4)
        self.seats = [Seat(row, column) for row in _ROWS for column in _COLUMNS]
        self.free = [seat for seat in self.seats if rng.random() < 0.24]
        self.friends = dict(
            zip(invent_names(rng, 24), rng.sample([s for s in self.seats if s not in self.free], 24), strict=True)
        )
        self.teams = {
            name: ("合唱团", "同学", "同事", "家人")[place * 7 % 4] for place, name in enumerate(self.friends)
        }

    def find_nearest(self, to: Seat) -> Seat:
        """Find the free seat of the same row with the fewest seats between."""
        return least((seat for seat in self.free if seat.row == to.row), lambda seat: abs(seat.column - to.column))

    def list_pairs(self, row: int) -> list[tuple[Seat, Seat]]:
        """List the row's pairs of free seats, side by side without an aisle, from left to right."""
        pairs = ((left, Seat(row, left.column + 1)) for left in self.free if left.row == row)
        return [(left, right) for left, right in pairs if right in self.free and left.block == right.block]

    def _render_map(self) -> str:
        parts, free = [place("", "stage", (900, 20, 1200, 60), "舞台")], set(self.free)
        for seat in self.seats:
            box = 130 + seat.column * 36 + seat.block * 70, 70 + seat.row * 43, 28, 26
            if seat in free:
                parts.append(place("", "", box, self.toggle(seat.key, str(seat.number), f"seat p{seat.price}")))
            else:
                parts.append(place(seat.key, "seat sold", box, seat.number))
        parts += [place("", "", (left, 73 + row * 43, 60, 28), f"{row}排") for row in _ROWS for left in (50, 2880)]
        return f'<div class="canvas">{"".join(parts)}</div>'

    def render_content(self) -> str:
        prices = (f'<span class="seat p{price}"></span> {price} 元' for price in _PRICES)
        key = bar(*prices, '<span class="seat sold"></span> 已售', '<span class="seat on"></span> 已选')
        friends = {name: [name, self.teams[name], seat.label] for name, seat in self.friends.items()}
        chosen = [seat for seat in self.free if seat.key in self.checked]
        order = paragraphs(
            *(f"{seat.label}　{seat.price} 元" for seat in chosen),
            f"共 {len(chosen)} 张，{sum(seat.price for seat in chosen)} 元",
        )
        side = [
            panel("已购票的好友", table("friend", ["姓名", "分组", "座位"], friends)),
            panel("我的选座", bar(button("确认选座"), button("清空"), button("更换场次")), order),
        ]
        return split(
            "columns",
            "3000px 1fr",
            [panel("话剧《渡口》 11月14日 19:30", key, self._render_map()), split("rows", "900px 1fr", side)],
        )


APP = App(Seats)


@APP.register_screens
def hall(recording: Recording, page: Seats) -> None:
    seat = [each for each in page.free if each.row == 37][6]
    recording.add_target("named_seat", "text", f"选中 {seat.label}", seat.key)
    name, taken = next((name, at) for name, at in page.friends.items() if Seat(at.row + 1, at.column) in page.free)
    recording.add_target(
        "behind_friend", "text", f"选中好友{name}正后方一排的那个座位", Seat(taken.row + 1, taken.column).key
    )
    central = least((s for s in page.free if s.row == 17), lambda s: s.number)
    recording.add_target("lowest_number", "text", "在第 17 排还能买的座位里，选座号最小的那个", central.key)
    aisle = most((s for s in page.free if s.column == _AISLES[1] - 1 and s.price == 680), lambda s: s.row)
    recording.add_target(
        "aisle_seat", "text", "在中间区域紧靠右侧过道的那一列里，选最靠后的一个还能买的 680 元座位", aisle.key
    )
    free = [s.key for s in page.free if s.row == 26]
    recording.add_question("free_in_row", "第 26 排还有几个座位可以买？只填数字。", len(free), *free)
    row = [s for s in page.free if s.row == 19]
    recording.add_question(
        "row_price",
        "把第 19 排还能买的座位全部买下，一共要多少元？只填数字，不带千位分隔符。",
        sum(s.price for s in row),
        *(s.key for s in row),
    )
    left = [at.key for at in page.friends.values() if at.block == 0]
    recording.add_question(
        "friends_on_left",
        "两条过道把座位图分成左、中、右三个区域。已购票的好友有几位坐在图中左边的区域？只填数字。",
        len(left),
        *left,
    )


@APP.register_trajectory(
    "依次在第 16、28、39 排各买两个彼此相邻、不隔过道的座位。每排取图中最靠右的一对，先点左边的座位再点右边的，最后点“确认选座”。"
)
def buy_pairs(recording: Recording, page: Seats) -> None:
    keys = [seat.key for row in (16, 28, 39) for seat in page.list_pairs(row)[-1]]
    recording.do_in_order(map(click, keys))
    recording.do(click("确认选座"))
    recording.complete(page.checked == set(keys))


@APP.register_trajectory(
    "按好友列表从上到下，给“合唱团”分组的每位好友各加一个座位：选与这位好友同一排、中间隔的座位最少的那个空位，然后点“确认选座”。"
)
def join_friends(recording: Recording, page: Seats) -> None:
    singers = [seat for name, seat in page.friends.items() if page.teams[name] == "合唱团"]
    nearest = [page.find_nearest(seat) for seat in singers]
    recording.do_in_order(click(seat.key) for seat in nearest)
    recording.do(click("确认选座"))
    recording.complete(
        len(page.checked) == len(singers) and all(a.block == b.block for a, b in zip(singers, nearest, strict=True))
    )
