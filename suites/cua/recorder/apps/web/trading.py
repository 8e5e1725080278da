"""A trading terminal for invented shares, with quotes, holdings, open orders and an order form."""

import random
from dataclasses import dataclass
from itertools import product

from ...selection import highest, most
from ...web.actions import click
from ...web.page import QUAD_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, icon_buttons, legend, panel, split, table, tint

_QUOTE_ICONS = {"chart": "K线", "bell": "预警", "star": "置顶"}
_ORDER_ICONS = {"pencil": "改单", "copy": "复制", "close": "撤单"}
_SECTORS = ("电子", "医药", "能源", "材料", "物流")


def _format_price(cents: int) -> str:
    return f"{cents / 100:.2f}"


@dataclass(frozen=True)
class Share:
    code: str
    name: str
    last: int  # Prices are in cents.
    change: float
    turnover: float


@dataclass(frozen=True)
class Holding:
    share: Share
    held: int
    available: int
    cost: int


@dataclass
class Order:
    number: str
    share: Share
    side: str
    price: int
    wanted: int
    filled: int
    state: str = "挂单中"


class Trading(Page):
    name, scenario, size, dark = "证券交易终端", "professional", QUAD_HD, True
    menus = "行情 交易 查询 资讯 工具 帮助"

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(3)
        names = rng.sample(["".join(parts) for parts in product("岚澄珩砚", "舟屿岑川", _SECTORS)], 58)
        self.shares = [
            Share(
                str(code), name, rng.randrange(800, 6000), rng.randrange(-700, 700) / 100, rng.randrange(20, 990) / 100
            )
            for code, name in zip(sorted(rng.sample(range(790100, 790400), 58)), names, strict=True)
        ]
        self.holdings = [
            Holding(
                share,
                held := rng.randrange(20, 90) * 100,
                held - rng.randrange(15) * 100,
                share.last + rng.choice((-1, 1)) * rng.randrange(20, 400),
            )
            for share in rng.sample(self.shares, 18)
        ]
        self.orders = []
        for number, share in enumerate(rng.sample(self.shares, 28)):
            side, wanted = rng.choice(("买入", "卖出")), rng.randrange(5, 40) * 100
            gap = rng.randrange(110, 190) if rng.random() < 0.35 else rng.randrange(5, 90)
            price = share.last + (gap if side == "卖出" else -gap)
            self.orders.append(
                Order(f"W{5200 + number * 3}", share, side, price, wanted, rng.randrange(wanted // 100) * 100)
            )

    def on_press(self, key: str) -> None:
        super().on_press(key)
        for order in self.orders:
            if key == f"close:{order.number}":
                order.state = "已撤单"

    def render_content(self) -> str:
        quotes = {
            s.code: [
                *(s.code, s.name, _format_price(s.last), tint(f"{s.change:+.2f}", "red" if s.change > 0 else "green")),
                *(
                    _format_price(s.last - 1),
                    _format_price(s.last + 2),
                    f"{s.turnover:.2f}",
                    icon_buttons(s.code, _QUOTE_ICONS),
                ),
            ]
            for s in self.shares
        }
        holdings = {
            h.share.code: [h.share.code, h.share.name, h.held, h.available, _format_price(h.cost)]
            for h in self.holdings
        }
        orders = {
            o.number: [
                *(o.number, o.share.code, o.side, _format_price(o.price), o.wanted, o.filled),
                *(tint(o.state, "amber" if o.state == "已撤单" else ""), icon_buttons(o.number, _ORDER_ICONS)),
            ]
            for o in self.orders
        }
        form = bar(
            *(f"{label} {self.field(label)}" for label in ("代码", "价格", "数量")),
            button("买入下单"),
            button("卖出下单"),
        )
        side = [
            panel("下单", form),
            panel("持仓", table("holding", ["代码", "名称", "持有数量", "可卖数量", "成本价"], holdings)),
            panel(
                "当日委托",
                legend(_ORDER_ICONS),
                table("order", ["委托号", "代码", "方向", "委托价", "委托数量", "已成交", "状态", "操作"], orders),
            ),
        ]
        watched = panel(
            "自选行情",
            legend(_QUOTE_ICONS),
            table("quote", ["代码", "名称", "最新价", "涨跌幅 %", "买一价", "卖一价", "换手率 %", "操作"], quotes),
        )
        return split("columns", "1300px 1fr", [watched, split("rows", "90px 510px 1fr", side)])


APP = App(Trading)


@APP.register_screens
def desk(recording: Recording, page: Trading) -> None:
    active = most((s for s in page.shares if s.name.endswith("材料") and s.change < 0), lambda s: s.turnover)
    recording.add_target(
        "active_faller", "icon", "名称以“材料”结尾且今天下跌的股票里，打开换手率最高那只的K线", f"chart:{active.code}"
    )
    losing = [f"holding:{h.share.code}:成本价" for h in page.holdings if h.share.last < h.cost]
    recording.add_question("losing_holdings", "持仓里最新价低于成本价的股票有几只？只填数字。", len(losing), *losing)
    locked = most(page.holdings, lambda h: h.held - h.available)
    recording.add_question(
        "locked_value",
        "持有数量与可卖数量相差最大的那只股票，按最新价算，全部持有数量值多少元？只填整数，不带千位分隔符。",
        locked.held * locked.share.last // 100,
        f"holding:{locked.share.code}",
        f"quote:{locked.share.code}:最新价",
    )


@APP.register_trajectory(
    "撤掉离市价最远的 7 笔委托，买入卖出都算。偏离比例是委托价与该股票最新价之差的绝对值除以最新价，请按它从大到小逐笔撤单。"
)
def cancel_farthest(recording: Recording, page: Trading) -> None:
    farthest = highest(page.orders, lambda o: round(abs(o.price - o.share.last) / o.share.last, 3), 7)
    recording.do_in_order(click(f"close:{order.number}") for order in farthest)
    recording.complete(all((order.state == "已撤单") == (order in farthest) for order in page.orders))
