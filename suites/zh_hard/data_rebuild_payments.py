from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from random import Random

from _cast import after, as_csv, brands, people
from _inference import rebuilt
from _office import days, places
from taskkit import Case

TITLE = "把没有附言的回款核销到发票"
TITLE_EN = "Match unlabelled lump payments to invoices"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_YEAR_END = date(2026, 12, 31)
_ORDER_DAYS = days(date(2026, 1, 4), date(2026, 10, 15))
_UNPAID = "未付"
_NOTES = """# 交接说明

今年的回款一笔都没核销，银行回单上也没有附言。我知道的只有这些：

- 每家客户付款都有自己的老规矩，全年没变过，各家不一样。
- 他们内部都把我们的发票分成几本账，一笔款只结一本账上排在最前面的若干张，不跳着付。账按什么分、按哪个日子排队，我没问出来。
- 很少有照票面付的。手续费、质保金、运费、短少、退货、早付折扣、抹零，我都听人提起过，有的还不止一样，记不清是哪家了。
- 他们算钱的依据都在这几张表里，算完才四舍五入到分，从没算错过。
- 一张发票只归结它的那一笔款。扣下的钱就算后来随别的款补来了，也不改归属。
"""


@dataclass(frozen=True)
class Invoice:
    ordered: date
    received: date
    issued: date
    project: str
    buyer: str
    depot: str
    kind: str
    term: int
    tax: int
    price: int
    count: int
    accepted: int
    freight: int

    @property
    def yuan(self) -> float:
        return self.price * self.count / 100

    @property
    def particulars(self) -> tuple[object, ...]:
        return self.project, self.buyer, self.kind, self.term, self.price / 100, self.count


@dataclass(frozen=True)
class Payment:
    day: date
    invoices: Sequence[Invoice]
    previous: Sequence[Invoice]  # What the customer's payment before this one settled.
    returns: float  # The value of the goods sent back since then.

    def total(self, value: Callable[[Invoice], float] = lambda one: one.yuan) -> float:
        return sum(map(value, self.invoices))


Habit = tuple[Callable[[Invoice], str], Callable[[Invoice], date], Callable[[Payment], float]]


def _draw_habits(rng: Random) -> dict[str, Habit]:
    """Return each habit's way of dividing the invoices, of ordering them, and of working out a payment."""
    fee, kept, window = rng.randrange(15, 60, 5), rng.choice([0.06, 0.08, 0.1]), rng.choice([45, 60])
    return {
        "按项目和开票日，扣手续费": (lambda i: i.project, lambda i: i.issued, lambda p: p.total() - fee),
        "按仓库和下单日，扣质保金": (lambda i: i.depot, lambda i: i.ordered, lambda p: p.total() * (1 - kept)),
        "按采购员和签收日，照实收付": (
            lambda i: i.buyer,
            lambda i: i.received,
            lambda p: p.total(lambda i: i.price * i.accepted / 100),
        ),
        "按采购员和开票日，设备按不含税价扣质保金": (
            lambda i: i.buyer,
            lambda i: i.issued,
            lambda p: p.total(lambda i: i.yuan * (1 - 0.15 * (i.kind == "设备") / (1 + i.tax / 100))),
        ),
        "按品类和签收后的到期日，扣运费和手续费": (
            lambda i: i.kind,
            lambda i: after(i.received, i.term),
            lambda p: p.total(lambda i: i.yuan - i.freight) - fee,
        ),
        "按仓库和签收日，照实收付，付得早的打折": (
            lambda i: i.depot,
            lambda i: i.received,
            lambda p: p.total(lambda i: i.price * i.accepted / 100 * (1 - 0.03 * ((p.day - i.issued).days <= window))),
        ),
        "按项目和下单日，扣质保金和上次付款以来的退货": (
            lambda i: i.project,
            lambda i: i.ordered,
            lambda p: p.total() * (1 - kept) - p.returns,
        ),
        "按采购员和开票后的到期日，压两成随下一笔付": (
            lambda i: i.buyer,
            lambda i: after(i.issued, i.term),
            lambda p: 0.8 * p.total() + 0.2 * sum(i.yuan for i in p.previous),
        ),
        "按项目加税率和签收日，扣运费，每张抹去不足百元的零头": (
            lambda i: f"{i.project}{i.tax}",
            lambda i: i.received,
            lambda p: p.total(lambda i: (i.yuan - i.freight) // 100 * 100),
        ),
        "按仓库和开票日，先付不含税价，税款随下一笔付": (
            lambda i: i.depot,
            lambda i: i.issued,
            lambda p: (
                p.total(lambda i: i.yuan / (1 + i.tax / 100)) + sum(i.yuan * i.tax / (100 + i.tax) for i in p.previous)
            ),
        ),
    }


def _draw_invoices(rng: Random) -> list[Invoice]:
    projects, buyers, invoices = places(rng, 3), people(rng, 3), []
    for ordered in rng.choices(_ORDER_DAYS, k=200):
        received, count = after(ordered, rng.randint(2, 35)), rng.randint(30, 120)
        invoices.append(
            Invoice(
                ordered,
                received,
                after(received, rng.randint(0, 30)),
                rng.choice(projects),
                rng.choice(buyers),
                rng.choice(["一号库", "二号库", "三号库"]),
                rng.choice(["设备", "配件", "耗材"]),
                rng.choice([15, 30, 45]),
                rng.choice([9, 13]),
                rng.randint(4000, 12_000),
                count,
                count - rng.choice([0, rng.randint(1, count // 4)]),
                rng.randrange(60, 900, 5),
            )
        )
    return invoices


def _cut_batches(rng: Random, invoices: Sequence[Invoice], habit: Habit) -> list[tuple[date, list[Invoice]]]:
    """Return the days of a customer's payments and what they settle. Invoices of one date stay together."""
    ledger_of, date_of, _ = habit
    ledgers = defaultdict[str, list[Invoice]](list)
    for invoice in sorted(invoices, key=date_of):
        ledgers[ledger_of(invoice)].append(invoice)
    batches: dict[date, list[Invoice]] = {}
    for queue in ledgers.values():
        day = _ORDER_DAYS[0]
        while len(queue) >= 10:
            cutoff = date_of(queue[rng.randint(4, 9)])
            batch = [one for one in queue if date_of(one) <= cutoff]
            day = max(day, after(max(cutoff, *(one.issued for one in batch)), rng.randint(3, 40)))
            while day in batches:
                day = after(day, 1)
            batches[day], queue = batch, queue[len(batch) :]
    return [(day, batches[day]) for day in sorted(batches) if day <= _YEAR_END]


def make(rng: Random) -> Case:
    habits = _draw_habits(rng)
    customers = dict(zip((f"{name}建设" for name in brands(rng, len(habits))), habits, strict=True))
    invoices = {customer: _draw_invoices(rng) for customer in customers}
    issued = sorted(((one, name) for name in customers for one in invoices[name]), key=lambda pair: pair[0].issued)
    number = {one: f"F{at}" for at, (one, _) in enumerate(issued, 10_001)}
    truth, oldest_first = (dict.fromkeys(number.values(), _UNPAID) for _ in range(2))
    receipts, returns, groups = [], [], {}
    serials = iter(rng.sample(range(1000, 10_000), 1000))
    for customer, name in customers.items():
        sent_back = [(day, customer, rng.randint(20_000, 250_000) / 100) for day in rng.sample(_ORDER_DAYS[45:], 30)]
        returns += sent_back
        waiting = sorted(invoices[customer], key=lambda one: one.issued)
        last_day, previous = date.min, list[Invoice]()
        for day, batch in _cut_batches(rng, invoices[customer], habits[name]):
            credit = sum(yuan for when, _, yuan in sent_back if last_day < when <= day)
            yuan, serial = habits[name][2](Payment(day, batch, previous, credit)), f"H{next(serials)}"
            receipts.append((day, serial, customer, f"{yuan + 1e-7:.2f}"))
            truth |= {number[one]: serial for one in batch}
            while waiting and yuan > waiting[0].yuan / 2:
                yuan -= waiting[0].yuan
                oldest_first[number[waiting.pop(0)]] = serial
            last_day, previous = day, batch
        keys = sorted(number[one] for one in invoices[customer])
        groups[f"{customer}：{name}"] = [key for key in keys if truth[key] not in (oldest_first[key], _UNPAID)]
    bills = as_csv(
        [number[i], name, i.issued, f"{i.yuan:.2f}", f"{i.tax}%", i.ordered, *i.particulars] for i, name in issued
    )
    deliveries = sorted((i.received, number[i], i.depot, i.accepted, i.freight) for i in number)
    return rebuilt(
        "应收会计离职了，留下一年没核销的回款。请读一下 交接说明.md，从当前目录的几张表里推出每家客户付款的规矩，查清每张发票是哪一笔回款结的。"
        f"到年底还没结的写“{_UNPAID}”。验收时每家客户单算，已结的发票对上九成才算查清，查清的客户越多越好。",
        "核销.csv",
        "发票号",
        "流水号",
        truth,
        groups,
        {
            "先开的先结": oldest_first,
            "全写未付": dict.fromkeys(truth, _UNPAID),
            "只查清一家": oldest_first | {key: truth[key] for key in next(iter(groups.values()))},
        },
        {
            "交接说明.md": _NOTES,
            "发票.csv": f"发票号,客户,开票日,价税合计,税率,下单日,项目,采购员,品类,账期天数,含税单价,数量\n{bills}",
            "签收.csv": as_csv([["签收日", "发票号", "仓库", "实收数量", "客户垫付运费"], *deliveries]),
            "退货.csv": as_csv([["退货日", "客户", "金额"], *sorted(returns)]),
            "回款.csv": as_csv([["到账日", "流水号", "客户", "金额"], *sorted(receipts)]),
        },
    )
