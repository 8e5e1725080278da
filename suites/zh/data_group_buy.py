from random import Random

from _cast import as_csv, people, traditional, wide
from taskkit import Case, Solution, Work, expect, mentions, same

TITLE = "团购接龙对账"
TITLE_EN = "Total a group-buy thread"
CATEGORY = "data_processing"
DIFFICULTY = "easy"

_OUTPUT = "对账.csv"
_TOTALS = ("合计", "总计", "共计", "总额", "总金额", "总共", "汇总", "total")
_COUNTS = "零一两三四五六七八九"


def make(rng: Random) -> Case:
    host, changer, adder, metric, quitter, late, *steady = people(rng, 10)
    goods = rng.sample(["脐橙", "冬枣", "蜜薯", "香梨", "板栗"], 3)
    price = dict(zip(goods, (n / 2 for n in rng.sample(range(7, 30), 3)), strict=True))
    orders = {
        name: {item: rng.randint(2, 5) for item in rng.sample(goods, 2)} for name in [changer, adder, quitter, *steady]
    }
    listed = "，".join(f"{item} {cost:g} 元/斤" for item, cost in price.items())
    lines = [f"[18:00] {host}：今晚团购：{listed}。21:00 截单，之后的下单和改动都不算。"]
    for minute, name in enumerate(rng.sample(list(orders), len(orders))):
        wants = (f"{item}{rng.choice([str(count), _COUNTS[count]])}斤" for item, count in orders[name].items())
        lines.append(f"[18:{10 + minute * 6}] {name}：{'，'.join(wants)}")
    changed, added, kilos, more = (
        next(iter(orders[changer])),
        next(iter(orders[adder])),
        rng.randint(2, 4),
        rng.randint(1, 3),
    )
    lines += [
        f"[19:05] {metric}：{goods[0]}来 {kilos} 公斤",
        f"[19:20] {steady[1]}：上次的{goods[1]}真不错，我家一周吃了 6 斤",
        f"[19:42] {changer}：我的{changed}改成 {orders[changer][changed] + 3} 斤，别的不变",
        f"[20:15] {adder}：{added}再加{_COUNTS[more]}斤",
        f"[20:48] {quitter}：明天出差，我的都不要了，抱歉",
        f"[21:07] {late}：还来得及吗？{goods[2]} 3 斤",
        f"[21:15] {steady[0]}：我也再加 2 斤{goods[0]}",
    ]
    first = {name: sum(price[item] * count for item, count in order.items()) for name, order in orders.items()}
    due = {name: first[name] for name in steady} | {
        changer: first[changer] + 3 * price[changed],
        adder: first[adder] + more * price[added],
        metric: kilos * 2 * price[goods[0]],
    }

    def check(work: Work) -> dict[str, int]:
        rows = [row for row in work.table(_OUTPUT, "应付金额") if row["姓名"] and not mentions(row["姓名"], _TOTALS)]

        def right(*names: str) -> int:
            found = {name: [row["应付金额"] for row in rows if same(row["姓名"], name)] for name in names}
            passed = all(any(same(amount, due[name]) for amount in found[name]) for name in names)
            return expect(passed, {name: due[name] for name in names}, found)

        return {
            "没改过单的人": right(*steady[1:]),
            "改单和加单": right(changer, adder),
            "公斤换算成斤": right(metric),
            "截单后的改动不算": right(steady[0]),
            "名单不多不少": same([row["姓名"] for row in rows], set(due)),
        }

    def sheet(amounts: dict[str, float]) -> Solution:
        return Solution({_OUTPUT: as_csv([["姓名", "应付金额"], *amounts.items()])})

    otherwise = "\n".join(
        ["應付金額，姓名", *(f"{wide(f'{due[name]:.2f}')}元，{traditional(name)}" for name in sorted(due))]
    )
    return Case(
        prompt=f"接龙.txt 是小区团购群今晚的消息。请帮团长算好每个人该付多少钱，存为 {_OUTPUT}，两列：姓名、应付金额（元）。不用付钱的人不要列。",
        files={"接龙.txt": "\n".join(lines) + "\n"},
        outputs=[_OUTPUT],
        check=check,
        right=[
            sheet(due),
            Solution({_OUTPUT: f"{otherwise}\n{sum(due.values())}，合计\n"}),
            sheet(due | {"总金额（7 人）": sum(due.values())}),
            sheet(due | {"": sum(due.values())}),
            Solution(
                {_OUTPUT: as_csv([["姓名", "应付金额/元"], *([name, f"{due[name]}（共 2 样）"] for name in due)])}
            ),
        ],
        wrong={
            "公斤当成了斤": sheet(due | {metric: due[metric] / 2}),
            "没看到改单": sheet(due | {changer: first[changer]}),
            "截单后的也算了": sheet(due | {late: 3 * price[goods[2]], steady[0]: due[steady[0]] + 2 * price[goods[0]]}),
            "取消的人还在": sheet(due | {quitter: first[quitter]}),
        },
    )
