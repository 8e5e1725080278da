from dataclasses import dataclass, replace
from random import Random

from _answers import answered, redrawn
from _cast import after, brands, digits, weekday, wide, written
from taskkit import Case

TITLE = "增值税发票核对"
TITLE_EN = "Audit a batch of VAT invoices"
CATEGORY = "data_processing"
DIFFICULTY = "medium"

_RULES = """# 进项发票审核规则

本公司：{name}
纳税人识别号：{code}

1. 只有专用发票可以抵扣，普通发票不能。
2. 发票号码相同的是同一张，被重复提交了，只算一次。
3. 购买方的名称或识别号与本公司不完全一致的，是抬头有误，不能抵扣。
4. 金额 × 税率与票面税额相差超过 0.06 元的，是税额有误，不能抵扣。
5. 餐饮服务不能抵扣，即使开的是专用发票。
6. 红字专用发票的税额是负数，要从可抵扣税额中冲减。
"""
_ITEMS = (("*电子设备*显示器", 13), ("*运输服务*货运费", 9), ("*信息技术服务*云主机", 6), ("*纸制品*包装箱", 13))


@dataclass(frozen=True)
class Invoice:
    number: str
    item: str
    rate: int
    cents: int
    tax: int
    buyer: str
    code: str
    kind: str = "增值税专用发票"


@redrawn
def make(rng: Random) -> Case:
    own, *sellers = brands(rng, 6)
    name, code, start = f"{own}智能科技有限公司", f"91990000MA{digits(rng, 7)}K", weekday(rng, 0)

    def invoice(item: tuple[str, int] | None = None, sign: int = 1) -> Invoice:
        (title, rate), cents = item or rng.choice(_ITEMS), rng.randint(50_000, 4_000_000)
        return Invoice(
            "26" + digits(rng, 18), title, rate, sign * cents, sign * ((cents * rate + 50) // 100), name, code
        )

    def text(one: Invoice) -> str:
        own = Random(one.number)  # A second scan of an invoice says the same, in another layout.
        fields = {
            "发票号码": one.number,
            "开票日期": written(after(start, own.randrange(25))),
            "购买方名称": one.buyer,
            "购买方识别号": one.code,
            "销售方名称": f"{own.choice(sellers)}商务有限公司",
            "项目名称": one.item,
            "金额": f"¥{one.cents / 100:,.2f}",
            "税率": f"{one.rate}%",
            "税额": f"¥{one.tax / 100:,.2f}",
            "价税合计": f"¥{(one.cents + one.tax) / 100:,.2f}",
        }
        colon = rng.choice(["：", ": ", "\u3000"])
        shown = wide if colon == "\u3000" else str
        title = f"电子发票（{one.kind}）" + " 红字（冲上月已抵扣的发票）" * (one.cents < 0)
        return "\n".join([title, *(f"{key}{colon}{shown(value)}" for key, value in fields.items())]) + "\n"

    good, red, meal = [invoice() for _ in range(14)], invoice(sign=-1), invoice(("*餐饮服务*餐费", 6))
    good[0] = replace(good[0], tax=good[0].tax + 3)
    ordinary, twice = [replace(invoice(), kind="普通发票") for _ in range(3)], rng.sample(good, 2)
    misnamed = [replace(invoice(), buyer=name.replace("智能", "智慧")), replace(invoice(), code=code[:-1] + "X")]
    miscounted = [replace(one, tax=one.tax + rng.choice([-900, 90, 1800])) for one in (invoice(), invoice())]
    batch = [*good, red, meal, *ordinary, *twice, *misnamed, *miscounted]
    rng.shuffle(batch)

    def tax(invoices: list[Invoice]) -> float:
        return sum(one.tax for one in invoices) / 100

    return answered(
        "发票/ 里是本月收到的进项发票（已识别成文本）。请按 审核规则.md 逐张核对。",
        {
            "可抵扣税额": ("冲减红字之后的合计，元，精确到分", tax([*good, red])),
            "重复提交": ("发票号码列表，每个号码写一次", {one.number for one in twice}),
            "抬头有误": ("发票号码列表", {one.number for one in misnamed}),
            "税额有误": ("发票号码列表", {one.number for one in miscounted}),
        },
        {
            "普通发票也抵扣了": {"可抵扣税额": tax([*good, red, *ordinary])},
            "没冲减红字": {"可抵扣税额": tax(good)},
            "只核对了名称": {"可抵扣税额": tax([*good, red, misnamed[1]]), "抬头有误": {misnamed[0].number}},
            "没给尾差留余地": {"税额有误": {one.number for one in [*miscounted, good[0]]}},
        },
        files={
            "审核规则.md": _RULES.format(name=name, code=code),
            **{f"发票/{n:02}.txt": text(one) for n, one in enumerate(batch, 1)},
        },
    )
