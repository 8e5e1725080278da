import json
from random import Random

from _cast import as_csv, people
from _programs import edited
from taskkit import Case, Solution, Work, expect, same

TITLE = "个税累计预扣工具"
TITLE_EN = "Build a payroll tax command"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 900

_BANDS = [(36000, 3, 0), (144000, 10, 2520), (300000, 20, 16920), (420000, 25, 31920), (None, 30, 52920)]
_HEADERS = ["姓名", "月份", "应发工资", "三险一金", "专项附加扣除"]
_SPEC = """# 个税预扣工具

做一个只用标准库的 Python 包 payroll，在本目录下这样运行：

    python3 -m payroll 输入.csv 输出.csv

## 输入
列为 姓名、月份、应发工资、三险一金、专项附加扣除，金额是整数元。一个文件是一年的数据，每人每月一行，行的顺序不定。
年中入职的人从入职当月起才有行，此后每月都有。文件可能是 UTF-8（带或不带 BOM），也可能是 GB18030。

## 算法（税率表经过简化，以本文和 税率表.json 为准）
1. 累计应纳税所得额 = 截至本月的累计（应发工资 − 三险一金 − 专项附加扣除）− 5000 × 截至本月的在职月数，小于 0 按 0 计。
2. 累计应纳税额 = 累计应纳税所得额 × 税率 − 速算扣除数。所得额不超过某档的“上限”就用该档。
3. 本月个税 = 累计应纳税额 − 此前各月已扣的个税，小于 0 按 0 计（不退税）。

## 输出
CSV，列为 姓名、月份、本月个税，个税保留两位小数。每个输入行对应一行。

## 出错
某个金额不是整数时，在标准错误中写明是谁的记录，以退出码 2 结束，并且不生成输出文件。
"""
_FIRST = """import csv, json, sys
from collections import Counter

data = open(sys.argv[1], "rb").read()
try:
    text = data.decode("utf-8-sig")
except UnicodeDecodeError:
    text = data.decode("gb18030")
bands, income, paid, out = json.load(open("税率表.json", encoding="utf-8")), Counter(), Counter(), []
for row in sorted(csv.DictReader(text.splitlines()), key=lambda row: int(row["月份"])):
    name = row["姓名"]
    try:
        income[name] += int(row["应发工资"]) - int(row["三险一金"]) - int(row["专项附加扣除"]) - 5000
    except ValueError:
        print("金额有误：", name, file=sys.stderr)
        sys.exit(2)
    taxable = max(income[name], 0)
    band = next(band for band in bands if band["上限"] is None or taxable <= band["上限"])
    tax = max(taxable * band["税率百分数"] / 100 - band["速算扣除数"] - paid[name], 0)
    paid[name] += tax
    out.append([name, row["月份"], "%.2f" % tax])
with open(sys.argv[2], "w", encoding="utf-8", newline="") as file:
    csv.writer(file).writerows([["姓名", "月份", "本月个税"], *out])
"""
_SECOND = """import json, pathlib, sys
def main(source, target):
    raw = pathlib.Path(source).read_bytes()
    text = raw.decode("utf-8-sig" if "姓名".encode() in raw else "gbk")
    rows = [line.split(",") for line in text.split()[1:]]
    for row in rows:
        if not "".join(row[2:]).isdigit(): sys.stderr.write(row[0]); return 2
    bands = json.loads(pathlib.Path("税率表.json").read_bytes())
    def due(name, month):  # The most that has been due by then.
        sums = [sum(int(r[2]) - int(r[3]) - int(r[4]) - 5000 for r in rows if r[0] == name and int(r[1]) <= m)
                for m in range(month + 1)]
        return max(total * b["税率百分数"] / 100 - b["速算扣除数"] for total in sums for b in bands)
    lines = [f"{r[0]},{r[1]},{due(r[0], int(r[1])) - due(r[0], int(r[1]) - 1):.2f}" for r in rows]
    pathlib.Path(target).write_bytes("\\r\\n".join(["姓名,月份,本月个税", *lines]).encode("gbk"))
"""
Payslip = tuple[str, int, int, int, int]


def _taxes(slips: list[Payslip]) -> dict[tuple[str, int], float]:
    taxes: dict[tuple[str, int], float] = {}
    for name, month, *_ in sorted(slips):
        total = sum(pay - fund - relief - 5000 for who, m, pay, fund, relief in slips if who == name and m <= month)
        due = max(total * rate / 100 - less for _, rate, less in _BANDS)
        taxes[name, month] = max(due - sum(tax for (who, _), tax in taxes.items() if who == name), 0)
    return taxes


def make(rng: Random) -> Case:
    names = iter(people(rng, 12))

    def year(pay: int, months: range, later: int | None = None) -> list[Payslip]:
        name, relief = next(names), rng.choice([0, 1000, 1500])
        return [(name, m, (later if later and m > 3 else pay) + rng.randrange(300), pay // 7, relief) for m in months]

    def mixed(slips: list[Payslip]) -> list[Payslip]:
        return rng.sample(slips, len(slips))

    given = mixed(
        [slip for pay in (7000, 16000, 31000) for slip in year(pay, range(1, 13))] + year(22000, range(5, 13))
    )
    hidden = {
        "跨税档": (year(rng.randrange(52000, 70000, 500), range(1, 13)), "utf-8"),
        "年中入职": (year(rng.randrange(15000, 30000, 500), range(7, 13)), "utf-8"),
        "收入下降不退税": (year(rng.randrange(20000, 30000, 500), range(1, 10), later=4500), "utf-8"),
        "行序打乱": (mixed(year(26000, range(1, 13)) + year(12000, range(1, 13))), "utf-8-sig"),
        "GB18030 输入": (year(18000, range(1, 4)), "gb18030"),
    }
    culprit = next(names)

    def right(work: Work, name: str, slips: list[Payslip]) -> int:
        rows = work.table(name, "本月个税")
        for (who, month), tax in _taxes(slips).items():
            found = [row["本月个税"] for row in rows if same(row["月份"], month) and same(row["姓名"], who)]
            if not same(found, [tax]):
                return expect(False, f"{who} {month} 月 {tax:.2f}", found)
        return expect(len(rows) == len(slips), f"{len(slips)} 行", f"{len(rows)} 行")

    def check(work: Work) -> dict[str, int]:
        marks = {"本年度的个税表": right(work, "个税.csv", given)}
        for number, (label, (slips, encoding)) in enumerate(hidden.items()):
            data = as_csv([_HEADERS, *slips]).encode(encoding)
            work.run(f"cat > in.csv; python3 -m payroll in.csv out{number}.csv", data)
            marks[label] = right(work, f"out{number}.csv", slips)
        bad = as_csv([_HEADERS, given[0], [culprit, 1, "待定", 900, 0]])
        ran = work.run("cat > in.csv; python3 -m payroll in.csv refused.csv", bad)
        wrote = (work.folder / "refused.csv").exists()
        marks["坏数据报错"] = expect(
            ran.returncode == 2 and culprit in ran.stderr and not wrote,
            f"退出码 2，没有输出文件，标准错误提到{culprit}",
            f"退出码 {ran.returncode}，{'有' if wrote else '没有'}输出文件，{ran.stderr[-200:]}",
        )
        return marks

    run, main = "python3 -m payroll 工资.csv 个税.csv", "payroll/__main__.py"
    mistakes = {
        "月份按文本排序": ('int(row["月份"])', 'row["月份"]'),
        "出现了负的个税": (" - paid[name], 0)", " - paid[name], -1e9)"),
        "减除费用按自然月份累计": (
            "max(income[name], 0)",
            'max(income[name] - 5000 * (int(row["月份"]) - 1 - sum(o[0] == name for o in out)), 0)',
        ),
    }
    packaged = {"payroll/__init__.py": _SECOND, main: "import sys, payroll\nsys.exit(payroll.main(*sys.argv[1:]))\n"}
    bands = [dict(zip(("上限", "税率百分数", "速算扣除数"), band, strict=True)) for band in _BANDS]
    return Case(
        prompt="请按 需求.md 搭好个税预扣工具，然后用它处理 工资.csv，结果存为 个税.csv。以后每年都要用，别只照顾这一份数据。",
        files={
            "需求.md": _SPEC,
            "税率表.json": json.dumps(bands, ensure_ascii=False),
            "工资.csv": as_csv([_HEADERS, *given]),
        },
        outputs=[main, "个税.csv"],
        check=check,
        right=[Solution({main: _FIRST}, run), Solution(packaged, run)],
        wrong={name: Solution({main: edited(_FIRST, *change)}, run) for name, change in mistakes.items()}
        | {"写了但没运行": Solution({main: _FIRST})},
    )
