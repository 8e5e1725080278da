from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from random import Random

from _answers import redrawn
from _cast import after, as_csv, people, spoken
from _deliverables import Rows, Table, tabulated
from _office import chat_log, days, messy_date, relative, small_talk
from taskkit import Case

TITLE = "两个仓库的先进先出成本"
TITLE_EN = "Cost a quarter's stock from a faulty export"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_GOODS = ("菜籽油", "橄榄油", "陈醋", "生抽", "蜂蜜", "芝麻酱")
_STORES = ("东仓", "西仓")
_QUARTER = days(date(2026, 4, 1), date(2026, 6, 30))
_POLICY = """# 存货核算办法

存货按瓶核算，每个仓库的每种商品各自先进先出。单据按日期处理，同一天的按单号从小到大处理。本季度期初没有库存。

每张采购单是一个批次。批次的每瓶成本是采购单价加上这张单的运费分摊，运费按瓶均摊。“单价”一栏总是对应同一行的“单位”。\
供应商事后返利或补收差价的，视同这个批次从入库起就是调整后的成本。赠品也是一个批次，成本为零。

调拨从调出仓按先进先出取货。货到了调入仓，仍是原来的批次，按原采购单的先后排队，不按调拨日期排队。

销售退货回到原销售单的仓库，并冲减销售成本。原销售单跨了几个批次的，最后取的那些瓶先退，退回后仍归原批次。

报损按先进先出取货，计入损耗，不计入销售成本。

系统里的单据过账后不能修改。录错的由仓库主管{keeper}核实后在群里说明，按更正后的内容从原单日期重算；同一张单说过几次的，以最后一次为准。\
别人提的疑问，未经主管确认不作数。
"""


@dataclass(frozen=True)
class Movement:
    number: str
    day: date
    kind: str
    good: str
    store: str
    bottles: int
    cost: int = 0  # Cents a bottle, without freight.
    freight: int = 0  # Cents a bottle.
    origin: str = ""


class Stock:
    def __init__(self) -> None:
        self.lots: dict[tuple[str, str], list[tuple[str, int]]] = {(g, s): [] for g in _GOODS for s in _STORES}
        self.sold: dict[str, list[tuple[str, int]]] = {}
        self.expenses: Counter[tuple[str, str]] = Counter()

    def post(self, move: Movement, mistake: str = "") -> None:
        """Apply a movement. Each bottle is held as its lot's number and its cost."""
        shelf = self.lots[move.good, move.store]
        if move.kind in ("采购", "赠品"):
            shelf += [(move.number, move.cost + move.freight * (mistake != "没摊运费"))] * move.bottles
        elif move.kind == "退货":
            back = self.sold.get(move.origin, [])[-move.bottles :]
            shelf[:] = sorted(shelf + back)
            self.expenses[move.good, "销售"] -= sum(cost for _, cost in back)
        else:
            taken, shelf[:] = shelf[: move.bottles], shelf[move.bottles :]
            self.sold[move.number] = taken
            self.expenses[move.good, move.kind] += sum(cost for _, cost in taken)
            if move.kind == "调拨":
                other = self.lots[move.good, _other(move.store)]
                other[:] = other + taken if mistake == "调拨的货排到了最后" else sorted(other + taken)


def _other(store: str) -> str:
    return _STORES[store == _STORES[0]]


@redrawn
def make(rng: Random) -> Case:
    keeper, *staff = people(rng, 5)
    price, box = {good: rng.randrange(900, 6000, 50) for good in _GOODS}, {good: rng.choice([6, 12]) for good in _GOODS}
    repacked, repacked_on = rng.choice(_GOODS), date(2026, 5, rng.randint(8, 22))
    recoded, codes = (
        rng.choice(_GOODS),
        dict(zip(_GOODS, (f"SP{n}" for n in rng.sample(range(100, 500), 6)), strict=True)),
    )
    new_code, stock, serial = f"SP{rng.randint(600, 900)}", Stock(), rng.randint(1000, 5000)
    chat = small_talk(rng, [keeper, *staff], _QUARTER, 60)
    chat.append(
        (
            after(repacked_on, -6),
            f"{keeper}：{repacked}换包装了，{spoken(repacked_on)}起的单据一箱都是 {box[repacked] + 4} 瓶，商品表我没权限改",
        )
    )
    chat.append((date(2026, 5, 28), f"{keeper}：下个月换新系统，{recoded}的编码变成 {new_code}，东西还是那个东西"))
    real: list[Movement] = []
    returnable: list[Movement] = []

    def per_box(move: Movement) -> int:
        return box[move.good] + 4 * (move.good == repacked and move.day >= repacked_on)

    for day in _QUARTER:
        for good in rng.sample(_GOODS, 4):
            serial += 1
            store = rng.choice(_STORES)
            move, held = Movement(f"D{serial}", day, "", good, store, 0), len(stock.lots[good, store])
            kind = (
                "采购"
                if held < 40
                else rng.choices(["采购", "销售", "调拨", "报损", "退货", "赠品"], [2, 11, 3, 1, 2, 0.4])[0]
            )
            earlier = [sale for sale in returnable if sale.good == good]
            if kind == "采购":
                move = replace(
                    move,
                    kind=kind,
                    bottles=per_box(move) * rng.randint(6, 12),
                    cost=price[good] + rng.randrange(-300, 400, 10),
                    freight=rng.choice([0, 25, 50, 75]),
                )
            elif kind == "退货" and earlier:
                returnable.remove(sale := earlier[-1])
                move = replace(
                    move, kind=kind, store=sale.store, bottles=rng.randint(2, sale.bottles - 1), origin=sale.number
                )
            elif kind in ("报损", "赠品"):
                move = replace(move, kind=kind, bottles=rng.randint(2, 9))
            else:
                move = replace(
                    move,
                    kind="调拨" if kind == "调拨" else "销售",
                    bottles=rng.choice([per_box(move) * 2, rng.randint(8, 40)]),
                )
                returnable += [move] if move.kind == "销售" else []
            stock.post(move)
            real.append(move)

    recorded = {move.number: move for move in real}
    origins = {move.origin for move in real}
    discussed = rng.sample([m for m in real if m.kind in ("采购", "销售", "调拨") and m.number not in origins], 100)
    for move in discussed:
        told, off = after(move.day, rng.randint(1, 6)), rng.randint(2, 6)
        # A good has at most one movement a day, so the day and the good identify it.
        named = rng.choice([f"{move.number} ", *[f"{relative(rng, move.day, told)}那张{move.good}的{move.kind}单"] * 3])
        fault = rng.choice(
            [
                "数量",
                "仓库",
                "疑问",
                "改回",
                *(["返利", "补差", "运费"] * 2 if move.kind == "采购" else ["漏录", "数量"]),
            ]
        )
        if fault == "数量" and move.kind != "采购":
            recorded[move.number] = replace(move, bottles=move.bottles + (change := rng.choice([off, -off])))
            said = rng.choice(
                [
                    f"实际是 {move.bottles} 瓶",
                    f"实际比单上{'少' if change > 0 else '多'} {off} 瓶",
                    f"{'多' if change > 0 else '少'}录了 {off} 瓶",
                ]
            )
        elif fault == "仓库":
            recorded[move.number] = replace(move, store=_other(move.store))
            said = (
                "方向录反了"
                if move.kind == "调拨"
                else rng.choice(["仓库选错了，是另一个仓", f"其实走的是{move.store}"])
            )
        elif fault in ("返利", "补差"):
            recorded[move.number] = replace(move, cost=move.cost + off * (10 if fault == "返利" else -10))
            said = (
                f"供应商{'返给我们' if fault == '返利' else '要补收'}"
                + rng.choice([f"每瓶 {off} 毛", f"一共 {off * move.bottles / 10:g} 元"])
                + "，已经结了"
            )
        elif fault == "运费" and move.freight:
            recorded[move.number] = replace(move, freight=0)
            said = f"运费忘填了，是 {move.freight * move.bottles / 100:g} 元"
        elif fault == "漏录":
            del recorded[move.number]
            chat.append(
                (
                    told,
                    f"{keeper}：有张纸质单没进系统，得算上：{move.number}，{relative(rng, move.day, told)}从{move.store}{'卖出' if move.kind == '销售' else '调走'}{move.good} {move.bottles} 瓶",
                )
            )
            continue
        elif fault == "改回":
            said = "作废，货没动"
            chat.append(
                (
                    after(told, 3),
                    f"{keeper}：我前几天说作废的{spoken(move.day)}那张{move.good}单，查了监控，货确实动了，原单没问题",
                )
            )
        else:
            answer = rng.choice(["", f"\n{keeper}：我点过了，单子是对的"])
            chat.append((told, f"{rng.choice(staff)}：{named}是不是多录了 {off} 瓶？{answer}"))
            continue
        chat.append((told, f"{keeper}：{named}，{said}"))
    for move in rng.sample([m for m in real if m.kind == "销售" and m not in discussed and m.day.day < 25], 3):
        serial += 1
        recorded[f"D{serial}"] = replace(move, number=f"D{serial}")
        chat.append(
            (
                after(move.day, 7),
                f"{keeper}：{spoken(move.day)}卖的{move.good}被人用手工号段又录了一遍，单号大的那张不算",
            )
        )

    def export(month: int) -> str:
        rows: list[list[object]] = [
            ["单号", "日期", "类型", "商品编码", "仓库（调拨为调出仓）", "数量", "单位", "单价", "运费", "原单号"]
        ]
        for move in sorted((m for m in recorded.values() if m.day.month == month), key=lambda m: (m.good, m.number)):
            size = per_box(move) if move.bottles % per_box(move) == 0 and rng.random() < 0.7 else 1
            code = new_code if move.good == recoded and month == 6 else codes[move.good]
            rows.append(
                [
                    move.number,
                    messy_date(rng, move.day),
                    move.kind,
                    rng.choice([code, code, code.lower(), f"{code} "]),
                    move.store,
                    move.bottles // size,
                    "箱" if size > 1 else "瓶",
                    move.cost * size / 100 or "",
                    move.freight * move.bottles / 100 or "",
                    move.origin,
                ]
            )
        return as_csv(row[::-1] if month == 6 else row for row in rows)

    def solve(mistake: str) -> Rows:
        books = Stock()
        for move in recorded.values() if mistake == "没看群里的更正" else real:
            books.post(move, mistake)
        return {
            good: [
                books.expenses[good, "销售"] / 100,
                books.expenses[good, "报损"] / 100,
                *(sum(cost for _, cost in books.lots[good, store]) / 100 for store in _STORES),
            ]
            for good in _GOODS
        }

    return tabulated(
        "审计要二季度的存货成本，系统算的那份不能用。请按 核算办法.md，根据 单据/、商品.csv 和 仓库群.txt 重算。",
        Table(
            "成本.csv",
            "商品",
            "每种商品一行，写商品名",
            {"销售成本": "已冲减退货，元", "损耗": "元", "东仓期末金额": "元", "西仓期末金额": "元"},
        ),
        solve,
        ["没看群里的更正", "没摊运费", "调拨的货排到了最后"],
        files={
            "核算办法.md": _POLICY.format(keeper=keeper),
            "商品.csv": as_csv([["编码", "商品", "每箱瓶数"], *([codes[good], good, box[good]] for good in _GOODS)]),
            "单据/4月.csv": export(4).encode("gb18030"),
            "单据/5月.csv": export(5).encode("gb18030"),
            "单据/6月.csv": "\ufeff" + export(6),
            "仓库群.txt": chat_log(chat),
        },
    )
