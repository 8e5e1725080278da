from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import redrawn
from _cast import after, as_csv, digits, people, spoken
from _deliverables import Rows, Table, tabulated
from _office import chat_log, days, messy_date, messy_yuan, places, relative, small_talk
from taskkit import Case

TITLE = "半年应收账款核销"
TITLE_EN = "Match half a year of receipts to invoices"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_START, _END = date(2026, 1, 5), date(2026, 6, 30)
_POLICY = """# 应收账款管理办法

## 账期
到期日是开票日加账期天数，逢节假日不顺延。各客户的账期见客户表。调整账期、给某张发票展期、给予折让，都只有财务经理{manager}同意才算数，\
销售人员答应客户的不算。折让视同这张发票从一开始就少开了这么多。

## 回款
回款以银行流水为准，按到账日逐笔核销。被银行退回的款项视同从未到账。户名不是客户本身的，须经会计{clerk}确认是替哪家客户付的，否则与货款无关。

附言指明了发票的，先冲那一张。附言写错或没写的，会计向客户核实后会在群里说明，以会计最后的说明为准，并从到账日起算。\
没有指明发票的款，以及冲完指定发票后多出的款，冲该客户在到账日已经开出而未结清的发票：到期日早的先冲，到期日相同则开票日早的先冲。\
这里的到期日一律用最终确定的到期日。

指明了发票的款，冲完后这张发票如果只差 50 元以内（含），差额是对方银行扣的手续费，当天免收，发票视为结清。没有指明发票的款不适用这一条。

## 违约金
从到期日的次日起，每天按这张发票尚欠金额的万分之五计收，不计复利。某笔钱到账的当天，这部分金额仍计违约金，次日起不再计；免收的手续费同理。\
已经结清的发票，此前产生的违约金照收。违约金单独结算，回款不冲违约金。按客户加总后四舍五入到分。
"""


@dataclass
class Invoice:
    number: str
    client: str
    day: date
    cents: int
    term: int
    allowance: int = 0
    extension: int = 0
    refused_extension: int = 0


@dataclass
class Receipt:
    client: str
    day: date
    cents: int
    meant: Invoice | None
    noted: Invoice | None  # What the bank's memo says.
    payer: str
    returned: bool = False


def _settle(invoices: list[Invoice], receipts: list[Receipt], mistake: str = "") -> tuple[dict[str, int], list[float]]:
    """Return what is left of each of one client's invoices, and the client's balance, overdue amount and penalty."""
    extra = {i.number: i.extension + i.refused_extension * (mistake == "销售答应的展期也算了") for i in invoices}
    due = {i.number: after(i.day, i.term + extra[i.number]) for i in invoices}
    left, cent_days = {i.number: i.cents - i.allowance for i in invoices}, 0

    def reduce(number: str, cents: int, day: date) -> None:
        nonlocal cent_days
        left[number] -= cents
        cent_days += cents * max((day - due[number]).days, 0)

    for receipt in receipts:
        if receipt.returned and mistake != "退回的款也算了":
            continue
        cents, named = receipt.cents, receipt.noted if mistake == "只看附言" else receipt.meant
        queue = sorted((i for i in invoices if i.day <= receipt.day), key=lambda i: (due[i.number], i.day))
        for invoice in [named, *queue] if named else queue:
            paid = min(cents, left[invoice.number])
            reduce(invoice.number, paid, receipt.day)
            cents -= paid
        if named and left[named.number] <= 5000 and mistake != "没免手续费":
            reduce(named.number, left[named.number], receipt.day)
    cent_days += sum(cents * max((_END - due[number]).days, 0) for number, cents in left.items())
    overdue = sum(cents for number, cents in left.items() if due[number] < _END)
    return left, [sum(left.values()) / 100, overdue / 100, cent_days / 200_000]


@redrawn
def make(rng: Random) -> Case:
    names, (manager, clerk, *sellers) = places(rng, 28), people(rng, 6)
    clients = {f"{name}{rng.choice(['商贸', '机电', '建材'])}有限公司": name for name in names[:12]}
    terms, tails = {client: rng.choice([30, 45, 60]) for client in clients}, iter(rng.sample(range(1000, 9999), 200))
    chat = small_talk(rng, [manager, clerk, *sellers], days(_START, _END), 70)
    invoices: dict[str, list[Invoice]] = {}
    receipts: dict[str, list[Receipt]] = {}

    def call(invoice: Invoice) -> str:
        return rng.choice([f"尾号{invoice.number[-4:]}的发票", f"{spoken(invoice.day)}开的那张票"])

    def ask(day: date, request: str, granted: bool) -> None:
        seller = rng.choice(sellers)
        yes, no = (
            ["可以，照这个办", "下不为例，这次同意", "我没意见，改吧"],
            ["这个口子不能开", "我不同意，维持原样", "理由不充分，还按原来的"],
        )
        chat.append((day, f"{seller}：{request}{rng.choice(['', '，我口头已经答应他们了', '，请领导批'])}"))
        chat.append((day, f"{manager}：@{seller} {rng.choice(yes if granted else no)}"))

    for index, (client, short) in enumerate(clients.items()):
        changed, new_term, granted = (
            date(2026, rng.randint(3, 4), 1),
            terms[client] + rng.choice([-15, 15, 30]),
            index % 3 > 0,
        )
        ask(
            after(changed, -rng.randint(2, 9)),
            f"{short}从{spoken(changed)}起新开的票，账期想改成 {new_term} 天",
            granted,
        )
        own = invoices[client] = [
            Invoice(
                f"2644{next(tails)}",
                client,
                day,
                rng.randint(400_000, 6_000_000),
                new_term if granted and day >= changed else terms[client],
            )
            for day in sorted(rng.sample(days(_START, date(2026, 6, 12)), 15))
        ]
        for invoice, kind in zip(rng.sample(own, 5), ("展期", "不展期", "折让", "不折让", "只是答应"), strict=True):
            day, length, cut = (
                after(invoice.day, rng.randint(1, 6)),
                rng.choice([10, 15, 20]),
                rng.randrange(200, 1500, 50),
            )
            if kind == "只是答应":
                chat.append((day, f"{rng.choice(sellers)}：{short}{call(invoice)}，我跟他们说了晚 {length} 天付也行"))
            elif kind.endswith("展期"):
                ask(
                    day,
                    rng.choice(
                        [
                            f"{short}{call(invoice)}，想再宽限 {length} 天",
                            f"{short}资金紧，{call(invoice)}到期日能不能往后推 {length} 天",
                        ]
                    ),
                    kind == "展期",
                )
            else:
                ask(
                    day,
                    rng.choice(
                        [
                            f"{short}{call(invoice)}，货有磕碰，想少收 {cut} 元",
                            f"给{short}{call(invoice)}让 {cut} 元行不行，送晚了",
                        ]
                    ),
                    kind == "折让",
                )
            invoice.extension, invoice.allowance = length * (kind == "展期"), cut * 100 * (kind == "折让")
            invoice.refused_extension = length * (kind in ("不展期", "只是答应"))
        paid = receipts[client] = []
        agent = f"{names[12 + index]}供应链有限公司"
        for day in sorted(rng.sample(days(date(2026, 2, 10), date(2026, 6, 24)), 13)):
            left = _settle(own, paid)[0]
            unpaid = [i for i in own if after(i.day, 8) < day and left[i.number] > 100_000]
            if len(unpaid) < 2:
                continue
            meant = rng.choice([None, *rng.sample(unpaid, 2)])
            owed = left[(meant or unpaid[0]).number]
            cents = rng.choice(
                [owed, owed - rng.choice([1500, 2500, 5000, 6000]), owed // 20_000 * 10_000, owed + 80_000]
            )
            receipt = Receipt(
                client, day, cents, meant, meant, agent if rng.random() < 0.12 else client, rng.random() < 0.07
            )
            paid.append(receipt)
            told = after(day, rng.randint(1, 3))
            when = relative(rng, day, told)
            if receipt.payer != client:
                chat.append((told, f"{clerk}：{when}{agent[:2]}供应链打来的那笔，收到代付函了，是替{short}付的"))
            if meant and not receipt.returned and rng.random() < 0.35:
                receipt.noted = rng.choice([None, next(i for i in unpaid if i is not meant)])
                if rng.random() < 0.3:
                    chat.append((told, f"{clerk}：{short}{when}到的款，对方出纳说不指定发票"))
                    told = after(told, 2)
                    chat.append(
                        (told, f"{clerk}：{short}又来电话改口了，{relative(rng, day, told)}那笔要冲{call(meant)}")
                    )
                else:
                    chat.append(
                        (
                            told,
                            f"{clerk}："
                            + rng.choice(
                                [
                                    f"跟{short}核实了，{when}那笔付的是{call(meant)}",
                                    f"{short}{when}的回款别看附言，人家要结的是{call(meant)}",
                                ]
                            ),
                        )
                    )
            elif not meant and rng.random() < 0.3:
                chat.append((told, f"{rng.choice(sellers)}：{short}{when}那笔，我猜是付{call(unpaid[-1])}的吧"))

    bank: list[tuple[date, str, str, int, str]] = []
    for receipt in (one for paid in receipts.values() for one in paid):
        serial, noted = "B" + digits(rng, 9), receipt.noted
        memo = (
            rng.choice([f"发票{noted.number}", f"付{call(noted)}", f"货款 票号后四位{noted.number[-4:]}"])
            if noted
            else rng.choice(["货款", "", "往来款"])
        )
        bank.append((receipt.day, serial, receipt.payer, receipt.cents, memo))
        if receipt.returned:
            bank.append(
                (after(receipt.day, 2), "B" + digits(rng, 9), receipt.payer, -receipt.cents, f"退回 原流水{serial}")
            )
    for name, short in zip(names[24:], clients.values(), strict=False):
        day = rng.choice(days(date(2026, 3, 1), date(2026, 6, 20)))
        bank.append((day, "B" + digits(rng, 9), f"{name}供应链有限公司", rng.randint(30, 200) * 10_000, "往来款"))
        chat.append(
            (
                after(day, 1),
                f"{rng.choice(sellers)}：昨天{name}供应链那笔会不会是替{short}付的？\n{clerk}：问过了，不是，那是退给我们的押金",
            )
        )
    bank.sort()

    def statement(first: date, last: date) -> str:
        rows = (
            [serial, messy_date(rng, day), payer, messy_yuan(rng, cents) if cents > 0 else f"{cents / 100:.2f}", memo]
            for day, serial, payer, cents, memo in bank
            if first <= day <= last
        )
        return as_csv([["流水号", "到账日", "对方户名", "金额", "附言"], *rows])

    def solve(mistake: str) -> Rows:
        return {client: _settle(invoices[client], receipts[client], mistake)[1] for client in clients}

    issued = sorted((invoice for own in invoices.values() for invoice in own), key=lambda invoice: invoice.day)
    return tabulated(
        "要给客户发半年对账单了。请按 管理办法.md，把目录里的发票和回款核销到2026年6月30日（含当天）。年初没有欠款。发票表和客户表是系统导出的，之后的变动只在 财务群.txt 里。",
        Table(
            "对账.csv",
            "客户",
            "每家客户一行",
            {
                "应收余额": "元，不含违约金",
                "逾期金额": "余额中到期日早于6月30日的部分，元",
                "违约金": "累计到6月30日，元",
            },
            aliases={client: (client.removesuffix("有限公司"), short) for client, short in clients.items()},
        ),
        solve,
        ["只看附言", "退回的款也算了", "没免手续费", "销售答应的展期也算了"],
        files={
            "管理办法.md": _POLICY.format(manager=manager, clerk=clerk),
            "客户.csv": as_csv([["客户", "年初账期（天）"], *terms.items()]),
            "发票.csv": as_csv(
                [
                    ["发票号", "客户", "开票日", "金额"],
                    *(
                        [
                            i.number,
                            rng.choice([i.client, clients[i.client]]),
                            messy_date(rng, i.day),
                            messy_yuan(rng, i.cents),
                        ]
                        for i in issued
                    ),
                ]
            ),
            "流水/第一次导出.csv": statement(_START, date(2026, 4, 20)).encode("gb18030"),
            "流水/第二次导出.csv": statement(date(2026, 4, 1), _END),
            "财务群.txt": chat_log(chat),
        },
    )
