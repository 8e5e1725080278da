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
_ENQUIRIES = ((3, 9), (12, 15), (21, 24), (30, 33), (36, 41), (7, 28), (14, 38), (23, 43))  # Each is two rows.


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

    def list_free(self, row: int) -> list[Seat]:
        return [seat for seat in self.free if seat.row == row]

    def is_free_beside(self, seat: Seat, rows: int, columns: int) -> bool:
        """Tell whether the seat so far behind and to the right is free, with no aisle between."""
        other = Seat(seat.row + rows, seat.column + columns)
        return other.block == seat.block and other in self.free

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
            panel("团体询票单", *(bar(self.field(f"free:{a}"), f"{a}排和{b}排的余票合计") for a, b in _ENQUIRIES)),
            panel("我的选座", bar(button("确认选座"), button("清空"), button("更换场次")), order),
        ]
        return split(
            "columns",
            "3000px 1fr",
            [panel("话剧《渡口》 11月14日 19:30", key, self._render_map()), split("rows", "760px 360px 1fr", side)],
        )


APP = App(Seats)


@APP.register_screens
def hall(recording: Recording, page: Seats) -> None:
    emptiest = most(range(21, 31), lambda row: len(page.list_free(row)))
    recording.add_target(
        "emptiest_row",
        "text",
        "第 21 到 30 排里，哪一排余票最多？选中那一排图中最靠左的空位",
        page.list_free(emptiest)[0].key,
    )
    fullest = least(range(34, 45), lambda row: len(page.list_free(row)))
    recording.add_target(
        "fullest_row",
        "text",
        "第 34 到 44 排里，哪一排余票最少？选中那一排图中最靠右的空位",
        page.list_free(fullest)[-1].key,
    )
    squares = [s for s in page.free if all(page.is_free_beside(s, *at) for at in ((0, 1), (1, 0), (1, 1)))]
    recording.add_target(
        "square_of_four",
        "text",
        "一家四口想坐成前后两排、每排两座的方块，不隔过道。在全是空位的这种方块里找最靠后的一个，选中它左上角的座位",
        most(squares, lambda s: s.row).key,
    )
    column = most(range(*_AISLES), lambda each: sum(s.column == each for s in page.free))
    recording.add_target(
        "emptiest_column",
        "text",
        "中间区域里，座号相同的座位排成一列。找出余票最多的一列，选中这一列最靠前的空位",
        least((s for s in page.free if s.column == column), lambda s: s.row).key,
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
    "想坐得宽敞些，请找这样的空位：它的左邻、右邻（都不隔过道）和正前方那个座位也都未售出。从第 2 排往后、同一排从左到右，依次选中所有这样的座位。不用确认。"
)
def pick_roomy(recording: Recording, page: Seats) -> None:
    roomy = [s.key for s in page.free if all(page.is_free_beside(s, *at) for at in ((0, -1), (0, 1), (-1, 0)))]
    recording.do_in_order(map(click, roomy))
    recording.complete(page.checked == set(roomy))


@APP.register_trajectory(
    "照座位图数出还能买的座位，从上到下填完“团体询票单”。光标已在第一格；每步只填一格，输入数字并回车，光标就到下一格。填完即可，不用选座。"
)
def answer_enquiries(recording: Recording, page: Seats) -> None:
    recording.fill_in({f"free:{a}": len(page.list_free(a) + page.list_free(b)) for a, b in _ENQUIRIES})
