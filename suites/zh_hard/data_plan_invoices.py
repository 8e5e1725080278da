from dataclasses import dataclass
from itertools import combinations
from math import comb
from random import Random

from _answers import redrawn
from _cast import as_csv
from _office import messy_yuan, places
from _planning import CHAT, Cells, Plan, Rows, group_chat, labels, planned, require, require_once
from taskkit import Case

TITLE = "给尽量多的回款凑齐发票"
TITLE_EN = "Match as many payments as possible to invoices"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_MOST_INVOICES = 4
# Each client's number of payments, and about how many sets of invoices add up to a payment by chance.
_CLIENTS = tuple((payments, chance) for payments in (30, 36, 42, 48) for chance in (16, 21, 27, 34))
_COMPETENT_UNMATCHED = 76


@dataclass(frozen=True)
class Ledger:
    payments: dict[str, tuple[str, int]]  # The client and the cents of each.
    invoices: dict[str, tuple[str, int]]

    def count_unmatched(self, cells: Cells) -> int:
        require_once((invoice for _, invoice in cells), self.invoices, "发票")
        matched: dict[str, list[int]] = {}
        for payment, invoice in cells:
            require(payment in self.payments, "只列出需要核销的回款", payment or "空")
            client, (billed, cents) = self.payments[payment][0], self.invoices[invoice]
            require(billed == client, f"{payment} 只核销{client}的发票", f"{invoice} 属于{billed}")
            matched.setdefault(payment, []).append(cents)
        for payment, amounts in matched.items():
            paid = self.payments[payment][1]
            require(len(amounts) <= _MOST_INVOICES, f"{payment} 至多 {_MOST_INVOICES} 张发票", f"{len(amounts)} 张")
            require(sum(amounts) == paid, f"{payment} 的发票合计 {paid / 100:.2f}", f"{sum(amounts) / 100:.2f}")
        return len(self.payments) - len(matched)

    def plan_greedily(self) -> Rows:
        """Give each payment in turn the first four unused invoices that add up to it."""
        rows: list[tuple[str, str]] = []
        for client in sorted({client for client, _ in self.payments.values()}):
            unused = {code: cents for code, (billed, cents) in sorted(self.invoices.items()) if billed == client}
            pairs = {unused[a] + unused[b]: (a, b) for a, b in combinations(unused, 2)}
            for payment, (payer, paid) in sorted(self.payments.items()):
                if payer != client:
                    continue
                sets = ((*pair, *pairs[paid - cents]) for cents, pair in pairs.items() if paid - cents in pairs)
                for invoice in next((one for one in sets if len(unused.keys() & one) == len(one)), ()):
                    rows.append((payment, invoice))
                    del unused[invoice]
        return rows


def draw(rng: Random) -> tuple[Ledger, list[tuple[str, str]]]:
    total = sum(payments for payments, _ in _CLIENTS)
    payment_codes, invoice_codes = iter(labels(rng, "H", total)), iter(labels(rng, "F", total * _MOST_INVOICES))
    ledger, planted = Ledger({}, {}), []
    for name, (payments, chance) in zip(places(rng, len(_CLIENTS)), _CLIENTS, strict=True):
        client, spread = f"{name}商贸", comb(payments * _MOST_INVOICES, _MOST_INVOICES) // (2 * chance)
        for _ in range(payments):
            payment = next(payment_codes)
            amounts = {next(invoice_codes): spread // 10 + rng.randrange(spread) for _ in range(_MOST_INVOICES)}
            ledger.payments[payment] = (client, sum(amounts.values()))
            ledger.invoices.update({invoice: (client, cents) for invoice, cents in amounts.items()})
            planted += [(payment, invoice) for invoice in amounts]
    return ledger, planted


def _write_table(rng: Random, key: str, entries: dict[str, tuple[str, int]]) -> str:
    rows = ([code, client, messy_yuan(rng, cents)] for code, (client, cents) in sorted(entries.items()))
    return as_csv([[key, "客户", "金额"], *rows])


@redrawn
def make(rng: Random) -> Case:
    ledger, planted = draw(rng)
    payments, invoices = dict(ledger.payments), dict(ledger.invoices)
    mistyped, misfiled, disputed, reissued = rng.sample(list(invoices), 4)
    short, void = rng.choice(list(payments)), f"F{1001 + len(invoices)}"
    invoices[mistyped] = (invoices[mistyped][0], invoices[mistyped][1] + 900)
    other_client = rng.choice(sorted({client for client, _ in payments.values()} - {invoices[misfiled][0]}))
    invoices[misfiled] = (other_client, invoices[misfiled][1])
    invoices[void] = invoices[reissued]
    payments[short] = (payments[short][0], payments[short][1] - 1500)
    notices = [
        f"{disputed} 客户有异议，先不要核销",
        f"{mistyped} 的金额录错了，票面是 {ledger.invoices[mistyped][1] / 100:.2f} 元",
        f"{void} 和 {reissued} 开重了，{void} 已经作废",
        f"{short} 到账时被银行扣了 15 元手续费，核销时按表里的金额加 15 元算",
        f"{misfiled} 挂错了客户，其实是开给{ledger.invoices[misfiled][0]}的",
        f"{disputed} 的异议撤回了，可以正常核销",
    ]
    return planned(
        "客户打款从来不注明付的是哪几张发票，现在要在系统里核销。客户都同意，只要金额对得上，怎么搭配都行。"
        "请给尽量多的回款配上发票，每张用到的发票一行；配不上的回款不用列。\n"
        "规定：\n1. 一笔回款只能配同一个客户的发票，发票合计要和回款金额一分不差。\n"
        f"2. 一笔回款至多配 {_MOST_INVOICES} 张发票。\n3. 一张发票只能整张用一次，作废的不能用。",
        {
            "回款.csv": _write_table(rng, "回款号", payments),
            "发票.csv": _write_table(rng, "发票号", invoices),
            CHAT: group_chat(rng, notices),
        },
        Plan("核销.csv", ("回款号", "发票号"), "没配上的回款笔数", ledger.count_unmatched),
        planted=planted,
        plain=ledger.plan_greedily(),
        competent=_COMPETENT_UNMATCHED,
        broken={
            "用了作废的发票": [(payment, void if invoice == reissued else invoice) for payment, invoice in planted],
            "金额没凑齐": planted[1:],
            "一张发票用两次": [*planted, planted[0]],
        },
    )
