from collections import Counter
from dataclasses import dataclass
from datetime import date
from random import Random
from typing import Any

from _answers import answered, best, redrawn
from _cast import as_csv, brands, digits, in_wan, wide
from taskkit import Case

TITLE = "银行流水汇总"
TITLE_EN = "Sum up a GB18030 bank statement"
CATEGORY = "data_processing"
DIFFICULTY = "medium"

_PROMPT = """流水.csv 是从网银导出、又被几位同事改过的上月流水。请帮我汇总经营收支：

- 导出时有重叠，流水号相同的是同一笔。
- 摘要为“冲正”的记录，和它冲掉的那一笔，都不算。
- 与本公司自己其他账户之间的往来不算。
- 户名只是全角、半角不同的，是同一家。以“万”为单位的金额也是精确值。"""
_SOLVER = """import collections, csv, json, unicodedata
lines = open("流水.csv", encoding="gb18030").read().splitlines()
rows = [[unicodedata.normalize("NFKC", cell) for cell in row] for row in csv.reader(lines)]
own, rows = rows[0][0].partition(":")[2], {row[0]: row for row in rows[3:] if len(row) == 7}
gone = {row[6][-10:] for row in rows.values() if row[2] == "冲正"}
rows = [row for row in rows.values() if row[2] != "冲正" and row[0] not in gone and row[3] != own]
def yuan(text): return float(text.replace(",", "").rstrip("万") or 0) * (10000 if "万" in text else 1)
paid = collections.Counter()
for row in rows: paid[row[3]] += yuan(row[4])
json.dump({"收入合计": sum(yuan(row[5]) for row in rows), "支出合计": sum(paid.values()),
    "付款最多的对方": max(paid, key=paid.get), "向其付款合计": max(paid.values()),
    "最大一笔收入的日期": max(rows, key=lambda row: yuan(row[5]))[1]}, open("结果.json", "w"))
"""


@dataclass(frozen=True)
class Entry:
    serial: str
    day: date
    party: str
    cents: int  # Negative for a payment.
    summary: str = "货款"
    note: str = ""


def _totals(entries: list[Entry]) -> dict[str, Any]:
    paid: Counter[str] = Counter()
    for entry in entries:
        paid[entry.party] += max(-entry.cents, 0)
    return {
        "收入合计": sum(max(entry.cents, 0) for entry in entries) / 100,
        "支出合计": sum(paid.values()) / 100,
        "付款最多的对方": best(paid),
        "向其付款合计": max(paid.values()) / 100,
        "最大一笔收入的日期": best({entry: entry.cents for entry in entries}).day,
    }


@redrawn
def make(rng: Random) -> Case:
    own, *others = (f"{name}（{rng.choice(['华东', '华南', '西部'])}）实业有限公司" for name in brands(rng, 9))
    month, serials = rng.randint(1, 11), iter(rng.sample(range(10**9, 10**10), 200))

    def entry(party: str, cents: int, summary: str = "货款", note: str = "", day: date | None = None) -> Entry:
        return Entry(str(next(serials)), day or date(2026, month, rng.randint(1, 28)), party, cents, summary, note)

    def amount() -> int:
        return rng.randint(100, 1500) * 10_000 if rng.random() < 0.3 else rng.randint(20_000, 6_000_000)

    def cell(cents: int) -> str:
        plain = f"{cents / 100:,.2f}"
        return (
            ""
            if cents <= 0
            else in_wan(cents / 100)
            if cents % 10_000 == 0
            else rng.choice([plain, plain, wide(plain)])
        )

    real = [entry(rng.choice(others[:4]), amount()) for _ in range(45)] + [
        entry(rng.choice(others[4:]), -amount()) for _ in range(55)
    ]
    undone = [entry(others[4], -amount()), entry(others[0], 20_000_000)]
    undone += [entry(one.party, -one.cents, "冲正", f"原流水号 {one.serial}", one.day) for one in undone]
    inner, twice = [entry(own, sign * rng.randint(20, 40) * 1_000_000, "转账") for sign in (1, -1)], rng.sample(real, 5)
    rows: list[list[object]] = [[f"户名：{own}"], [f"账号：****{digits(rng, 4)}", "币种：人民币", "单位：元"]]
    rows.append(["流水号", "交易日期", "摘要", "对方户名", "借方（支出）", "贷方（收入）", "备注"])
    for one in sorted(real + undone + inner, key=lambda one: one.day) + twice:
        party = rng.choice([one.party, one.party.replace("（", "(").replace("）", ")")])
        rows.append([one.serial, f"{one.day:%Y%m%d}", one.summary, party, cell(-one.cents), cell(one.cents), one.note])
    meanings = ("元，精确到分", "元，精确到分", "户名", "元，精确到分", "年-月-日")
    unscaled = [Entry(e.serial, e.day, e.party, e.cents // 10_000 if e.cents % 10_000 == 0 else e.cents) for e in real]
    totals = _totals(real)
    payee = totals["付款最多的对方"]
    return answered(
        _PROMPT,
        {key: (meaning, value) for meaning, (key, value) in zip(meanings, totals.items(), strict=True)},
        {
            "没去重": _totals(real + twice),
            "没剔除冲正": _totals(real + undone),
            "算上了内部往来": _totals(real + inner),
            "漏了“万”": _totals(unscaled),
        },
        files={"流水.csv": as_csv([*rows, ["以上内容仅供参考"]]).replace("\n", "\r\n").encode("gb18030")},
        solver=_SOLVER,
        also={
            "付款最多的对方": [
                payee.removesuffix("有限公司"),
                payee.replace("有限", ""),
                f"{payee[:2]}实业",
                payee[:2],
            ],
            "支出合计": [-totals["支出合计"]],
            "向其付款合计": [-totals["向其付款合计"]],
        },
    )
