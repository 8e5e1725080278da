from collections import Counter
from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import Redraw, redrawn
from _cast import after, digits, people, written
from _deliverables import NONE, Rows, Table, tabulated
from _office import days, places
from taskkit import Case, Page

TITLE = "十家供应商的实际控制人"
TITLE_EN = "Find who controlled ten suppliers on two dates"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_YEAR_END, _TODAY = date(2025, 12, 31), date(2026, 6, 30)
_RULES = """# 关联方核查口径

股权以市场监管部门的登记为准，从变更登记之日起算。只签了协议而没有登记的转让不算。持股比例是出资额占全部出资额的比例。

表决权比例等于持股比例，但交易所披露的表决权委托在有效期内的，委托人在该公司的全部表决权归受托人行使。委托不改变持股。

一个自然人自己能行使的表决权，加上他控制的各家公司能行使的表决权，超过一家公司的 50%（不含），他就控制这家公司，是它的实际控制人。没有这样的人，就是没有实际控制人。

穿透持股是沿每条持股路径把比例相乘，再把各条路径相加。
"""
Holdings = dict[str, dict[str, int]]


@dataclass(frozen=True)
class Proxy:
    firm: str
    giver: str
    taker: str
    first: date
    last: date


def _controllers(holdings: Holdings, proxies: list[Proxy], day: date) -> dict[str, str]:
    """A firm's shareholders come before it in `holdings`."""
    found: dict[str, str] = {}
    for firm, holders in holdings.items():
        lent = {p.giver: p.taker for p in proxies if p.firm == firm and p.first <= day <= p.last}
        votes: Counter[str] = Counter()
        for holder, share in holders.items():
            voter = lent.get(holder, holder)
            votes[found.get(voter, voter)] += share
        found[firm] = next((name for name, share in votes.items() if name and share > 50), "")
    return found


def _look_through(holdings: Holdings, firm: str, person: str) -> float:
    return sum(
        share * (_look_through(holdings, holder, person) / 100 if holder in holdings else holder == person)
        for holder, share in holdings[firm].items()
    )


@redrawn
def make(rng: Random) -> Case:
    persons, names = people(rng, 5), iter(places(rng, 60))
    layers = [
        [f"{next(names)}{trade}有限公司" for _ in range(count)]
        for trade, count in (("控股", 5), ("投资", 5), ("实业", 5), ("制造", 10))
    ]
    before: Holdings = {}
    for depth, layer in enumerate(layers):
        for firm in layer:
            owners = (
                rng.sample(persons, 4) if not depth else [*rng.sample(layers[depth - 1], 2), *rng.sample(persons, 2)]
            )
            shares = rng.choice(
                [
                    (55, 25, 20),
                    (60, 30, 10),
                    (40, 35, 25),
                    (50, 30, 20),
                    (45, 30, 15, 10),
                    (35, 20, 30, 15),
                    (55, 15, 20, 10),
                ]
            )
            before[firm] = dict(zip(owners, shares, strict=False))
    now = {firm: dict(holders) for firm, holders in before.items()}
    capital, former = (
        {firm: rng.choice([2, 4, 8, 12, 30]) for firm in before},
        {firm: f"{next(names)}发展有限公司" for firm in rng.sample(list(before), 5)},
    )
    records: dict[str, list[str]] = {firm: [] for firm in before}
    notices: list[Page] = []

    def announce(firm: str, title: str, day: date, text: str) -> None:
        notices.append(
            Page(
                f"https://pilu.example/gg/{digits(rng, 7)}",
                f"{firm}：{title}",
                f"股权交易所信息披露平台，公告内容由披露人提供并负责。\n公告日期：{written(day)}\n{text}",
            )
        )

    for firm, old_name in former.items():
        records[firm].append(f"{written(date(2025, 8, rng.randint(1, 28)))}，名称由“{old_name}”变更为现名。")
    proxies, lenders = [], rng.sample(list(before), 10)
    for firm, fate in zip(lenders, ["到期", "提前解除", "延长", "有效", "未生效"] * 2, strict=True):
        giver, taker = rng.sample(list(before[firm])[:3], 2)
        first = date(2026, 7, 15) if fate == "未生效" else date(2025, rng.randint(9, 11), 1)
        stated = date(2026, 3, 31) if fate in ("到期", "延长") else date(2027, 8, 31)
        last = {"提前解除": date(2026, 4, 20), "延长": date(2026, 12, 31)}.get(fate, stated)
        proxies.append(Proxy(firm, giver, taker, first, last))
        announce(
            firm,
            "关于股东签署协议的公告",
            after(first, -30),
            f"股东{giver}将其在本公司的全部表决权委托给股东{taker}行使，期限自{written(first)}至{written(stated)}。",
        )
        if last != stated:
            announce(
                firm,
                "股东协议的进展公告",
                date(2026, 3, 20),
                f"此前披露的表决权委托，经双方协商，{'提前于' if last < stated else '期限延至'}{written(last)}{'终止' * (last < stated)}。",
            )
    for firm in before:
        holders = now[firm]
        if rng.random() < 0.4:
            a, b = rng.sample(list(holders), 2)
            records[firm].append(
                f"{written(date(2025, 12, rng.randint(1, 30)))}，{a}将 {5 * capital[firm]} 万元出资转让给{b}。"
            )
        for day in sorted(rng.sample(days(date(2026, 1, 5), date(2026, 6, 20)), rng.choice([0, 1, 1, 2]))):
            seller = rng.choice([holder for holder in holders if holders[holder] > 15])
            buyer, share = (
                rng.choice([name for name in dict.fromkeys([*holders, *persons]) if name != seller]),
                rng.choice([10, 15]),
            )
            if rng.random() < 0.35:
                announce(
                    firm,
                    "股权转让公告",
                    date(2025, 12, rng.randint(10, 28)),
                    f"{seller}已与{buyer}签署协议，转让本公司 {share}% 的股权，尚需办理变更登记。",
                )
                if rng.random() < 0.5:
                    continue
            holders[seller] -= share
            holders[buyer] = holders.get(buyer, 0) + share
            records[firm].append(f"{written(day)}，{seller}将 {share * capital[firm]} 万元出资转让给{buyer}。")
    index = Page(
        "https://pilu.example/gg",
        "股权交易所 全部公告目录",
        "\n".join(f"{page.title} {page.url}" for page in rng.sample(notices, len(notices))),
    )
    pages = [index, *notices]
    for firm, holders in now.items():
        listed = "\n".join(
            f"{holder}，出资 {share * capital[firm]} 万元"
            for holder, share in rng.sample(list(holders.items()), len(holders))
        )
        text = f"市场监管部门企业登记公示，内容取自登记档案，随登记同步更新。\n更新日期：{written(_TODAY)}\n法定代表人：{rng.choice(persons)}\n现有股东：\n{listed}\n2025年以来的变更登记：\n"
        pages.append(
            Page(
                f"https://dengji.example/ent/{digits(rng, 7)}",
                f"{firm} 登记信息",
                text + ("\n".join(records[firm]) or "无") + f"\n股东之间的协议不属于登记事项，见 {index.url}",
            )
        )
    suppliers, person = layers[-1], persons[0]
    pages += [
        Page(
            f"https://chaqi.example/c/{digits(rng, 5)}",
            f"{firm} 实际控制人查询",
            f"商业查询网站，结果由算法推测，仅供参考，数据更新于2024年。\n疑似实际控制人：{rng.choice(persons)}",
        )
        for firm in suppliers
    ]

    def solve(mistake: str) -> Rows:
        known = [] if mistake == "没看表决权委托" else proxies
        then = _controllers(now if mistake == "没有回推年底的股权" else before, known, _YEAR_END)
        today = _controllers(now, known, _TODAY)
        shares = {
            firm: [
                float(held[firm].get(person, 0) if mistake == "没有穿透" else _look_through(held, firm, person))
                for held in (before, now)
            ]
            for firm in suppliers
        }
        return {firm: [then[firm] or NONE, today[firm] or NONE, *shares[firm]] for firm in suppliers}

    if any(sum(row[column] == NONE for row in solve("").values()) > 5 for column in (0, 1)):
        raise Redraw
    return tabulated(
        f"今天是{written(_TODAY)}。审计要核查董事{person}与供应商的关系。请按 核查口径.md，上网查清 供应商.txt 里每一家在去年年底和今天的情况。",
        Table(
            "核查.csv",
            "供应商",
            "每家一行，用名单上的名称",
            {
                "年底控制人": "2025年12月31日的实际控制人，没有就写“无”",
                "现控制人": "今天的实际控制人，没有就写“无”",
                "年底穿透持股": f"{person}的，百分数，保留两位小数，如 12.34",
                "现穿透持股": "同上，按今天",
            },
            aliases={
                firm: (firm[:4], former[firm], former[firm][:4]) if firm in former else (firm[:4],)
                for firm in suppliers
            },
        ),
        solve,
        ["没看表决权委托", "没有回推年底的股权", "没有穿透"],
        files={"核查口径.md": _RULES, "供应商.txt": "".join(f"{former.get(firm, firm)}\n" for firm in suppliers)},
        pages=pages,
    )
