from dataclasses import dataclass, replace
from datetime import date
from random import Random

from _answers import redrawn
from _cast import after, as_csv, brands, spoken
from _deliverables import Rows, Table, tabulated
from _office import days, relative, with_weekday
from taskkit import NEW_SESSION, Case

TITLE = "七次对话里谈定的菜价"
TITLE_EN = "Price deliveries from seven sessions of haggling"
CATEGORY = "memory"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_GOODS = ("五花肉", "鸡腿", "草鱼", "鸡蛋")
_CHORES = (
    "顺便帮我想三个下周的素菜。",
    "另外帮我写一句提醒大家节约粮食的标语。",
    "对了，300 人每人 2 两米饭，一顿要多少斤？",
    "再帮我拟一句催供应商开发票的话。",
    "还有，冰柜除霜一般多久一次？",
    "顺便想想夏天加个什么汤。",
)


@dataclass(frozen=True)
class Change:
    supplier: str
    good: str
    day: date
    kind: str  # 定价, 涨跌, 跟价 or 特价
    jiao: int
    leader: str = ""
    last: date = date.max


def _price(changes: list[Change], supplier: str, good: str, day: date, regular: bool = False) -> int:
    """Return the price in 角 for a 斤."""
    price, own = 0, [c for c in changes if (c.supplier, c.good) == (supplier, good) and c.day <= day]
    for change in sorted(own, key=lambda one: one.day):
        if change.kind == "跟价":
            price = _price(changes, change.leader, good, change.day, regular=True)
        elif change.kind != "特价":
            price = change.jiao + price * (change.kind == "涨跌")
    return price - sum(c.jiao for c in own if c.kind == "特价" and day <= c.last and not regular)


@redrawn
def make(rng: Random) -> Case:
    suppliers, start = [f"{name}食品" for name in brands(rng, 3)], date(2026, 3, 2 + 7 * rng.randrange(4))
    first, second, third = suppliers
    base = dict(zip(_GOODS, (150, 100, 80, 55), strict=True))
    changes = [Change(s, g, start, "定价", base[g] + rng.randint(-9, 9)) for s in suppliers for g in _GOODS]
    crate, bulk, carriage = rng.choice([20, 30]), rng.choice([60, 80]), rng.randrange(15, 40, 5)
    opening = "；".join(
        f"{s}：" + "、".join(f"{c.good} {c.jiao / 10:g}" for c in changes if c.supplier == s) for s in suppliers
    )
    turns = [
        f"今天是{with_weekday(start)}。我管食堂采购，以后每周新开一个对话跟你说说价格，你看不到以前的聊天，请自己记在工作区里。过一阵我会拿这段时间任意一天的送货单来找你对账。\n"
        f"今天起的价（元/斤）：{opening}。\n价格一般看送货那天，只有{second}是看下单那天。鸡蛋有时论筐，一筐 {crate} 斤。"
        "我说涨多少、降多少，都是在生效前一天的常规价上加减；说跟谁一个价，是取那家在生效当天的常规价，之后各走各的。前面的价要是更正了，后面这些都跟着重算。特价是在当天常规价上减，过期就恢复。"
    ]
    unrevised, remarks = (
        list(changes),
        {
            1: f"{first}答应了，一张单满 {bulk} 斤的，每斤再便宜两毛，从开始合作那天就算，跟特价可以叠加。",
            2: f"{third}周六、周日送货每单要加 {carriage} 元车费，之前的也一样。",
            4: f"{second}每张单不满一元的零头都抹掉，之前的单也照抹。",
            5: f"周末要车费的那家松口了，{spoken(after(start, 28))}起送的货，周六不收了。",
        },
    )
    previous: list[Change] = []
    for week in range(1, 7):
        today, lines, current = after(start, 7 * week), [remarks[week]] if week in remarks else [], list[Change]()
        for old in rng.sample(previous, min(len(previous), 3)):
            named, fault = f"上次说的{old.supplier[:2]}{old.good}那件事", rng.choice(["取消", "日期", "幅度"])
            changes.remove(old)
            if fault == "幅度" and old.kind != "跟价":
                changes.append(replace(old, jiao=old.jiao + (2 if old.jiao > 0 else -2)))
                lines.append(
                    f"{named}，我报错了，"
                    + ("每斤的价比我说的高两毛。" if old.kind == "定价" else "幅度比我说的大两毛一斤。")
                )
            elif fault == "日期":
                changes.append(replace(old, day=after(old.day, 1)))
                lines.append(f"{named}，开始的日子晚一天，别的不变。")
            else:
                lines.append(f"{named}，最后没执行，当我没说过。")
        for supplier, good in rng.sample([(s, g) for s in suppliers for g in _GOODS], 9):
            day, kind = (
                after(today, rng.randint(0, 4)),
                rng.choices(["定价", "涨跌", "跟价", "特价", "传闻"], [2, 4, 2, 2, 1.5])[0],
            )
            change, when, named = (
                Change(supplier, good, day, kind, rng.randint(3, 9)),
                relative(rng, day, today),
                f"{supplier[:2]}的{good}",
            )
            if kind == "跟价" and supplier != first:
                change = replace(change, leader=rng.choice(suppliers[: suppliers.index(supplier)]))
                lines.append(f"{named}，我压了压，{when}起跟{change.leader[:2]}一个价。")
            elif kind == "定价":
                change = replace(change, jiao=base[good] + rng.randint(-15, 15))
                quoted = rng.choice(
                    [
                        f"{change.jiao / 10:g} 一斤",
                        f"每公斤 {change.jiao / 5:g}",
                        *[f"一筐 {change.jiao * crate / 10:g}"] * 3 * (good == "鸡蛋"),
                    ]
                )
                lines.append(
                    f"{named}，{rng.choice(['', f'开口要 {change.jiao / 10 + 1.2:.1f} 一斤，最后'])}说好{when}起 {quoted}。"
                )
            elif kind == "特价":
                length = rng.randint(4, 9)
                change = replace(change, last=after(day, length - 1))
                lines.append(f"{named}{when}起搞特价，每斤让 {change.jiao} 毛，最后一天是{spoken(change.last)}。")
            elif kind == "传闻":
                lines.append(
                    rng.choice(
                        [
                            f"{named}想从{when}起涨 {change.jiao} 毛，我没松口。",
                            f"听隔壁食堂说，{named}给他们降了 {change.jiao} 毛，我们没这待遇。",
                        ]
                    )
                )
                continue
            else:
                change = replace(change, kind="涨跌", jiao=change.jiao * rng.choice([1, -1]))
                lines.append(f"{when}起，{named}每斤{'涨' if change.jiao > 0 else '降'} {abs(change.jiao)} 毛。")
            # Two special prices for one thing never overlap, since nobody has said whether they add up.
            if kind == "特价" and any(
                c.kind == kind and (c.supplier, c.good) == (supplier, good) and c.last >= day for c in unrevised
            ):
                lines.pop()
                continue
            current.append(change)
        changes, unrevised, previous = changes + current, unrevised + current, current
        turns += [
            NEW_SESSION,
            f"今天是{with_weekday(today)}，这周的价格你记一下。\n" + "".join(lines) + f"\n{_CHORES[week - 1]}",
        ]

    deliveries = {
        f"S{number}": (supplier, rng.choice(_GOODS), after(day, -rng.randint(1, 3)), day, rng.randint(12, 110))
        for number, (day, supplier) in enumerate(
            zip(sorted(rng.choices(days(after(start, 4), after(start, 50)), k=60)), suppliers * 20, strict=True), 101
        )
    }

    def solve(mistake: str) -> Rows:
        rows = {}
        for number, (supplier, good, ordered, delivered, jin) in deliveries.items():
            day = (
                after(start, 50)
                if mistake == "只记了最新价"
                else ordered
                if supplier == second and mistake != "都按送货日"
                else delivered
            )
            jiao = (
                _price(unrevised if mistake == "忘了更正" else changes, supplier, good, day)
                - 2 * (supplier == first and jin >= bulk)
            ) * jin
            if supplier == third and (
                delivered.weekday() == 6 or (delivered.weekday() == 5 and delivered < after(start, 28))
            ):
                jiao += carriage * 10
            rows[number] = [float(jiao // 10) if supplier == second else jiao / 10]
        return rows

    listing = as_csv(
        [["单号", "供应商", "品名", "下单日", "送货日", "斤"], *([number, *row] for number, row in deliveries.items())]
    )
    return tabulated(
        [*turns, NEW_SESSION, f"该对账了。请按我这些天跟你说过的，算出每张送货单该付多少。\n\n{listing}"],
        Table(
            "应付.csv",
            "单号",
            "每张送货单一行",
            {"应付金额": "元"},
            groups={number: f"{row[0]}的单" for number, row in deliveries.items()},
        ),
        solve,
        ["只记了最新价", "都按送货日", "忘了更正"],
    )
