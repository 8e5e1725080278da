import io
import re
import zipfile
from collections.abc import Callable
from random import Random
from typing import Any

from _answers import Redraw, answered, best, redrawn
from _cast import brands
from openpyxl import Workbook
from taskkit import Case

TITLE = "合并表头的销售表"
TITLE_EN = "Read an Excel sheet with merged headers"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 900

_REGIONS = ("华东", "华南", "华北")
_QUARTERS = ("一季度", "二季度", "三季度", "四季度")
_SALES, _RETURNS = "销售额（万元）", "退货（元）"
_SOLVER = """import collections, json, re, zipfile
from xml.etree import ElementTree as xml
book = zipfile.ZipFile("销售.xlsx")
shared = "xl/sharedStrings.xml"
words = ["".join(item.itertext()) for item in xml.fromstring(book.read(shared))] if shared in book.namelist() else []
def sheet(number):
    rows = collections.defaultdict(dict)
    for cell in xml.fromstring(book.read(f"xl/worksheets/sheet{number}.xml")).findall(".//{*}c"):
        if text := "".join(cell.itertext()):
            rows[int(cell.get("r")[1:])][cell.get("r")[0]] = words[int(text)] if cell.get("t") == "s" else text
    return rows
net, result = collections.Counter(), collections.Counter()
for rows in (sheet(1), sheet(2)):
    for row in (rows[at] for at in sorted(rows) if at > 3 and "店" in rows[at].get("B", "")):
        region = row.get("A") or region
        for column, under in zip("CDEF", "CCEE"):
            yuan = float(row[column].replace("—", "0")) * (10000 if "万" in rows[3][column] else -1)
            net[row["B"]] += yuan
            result[region + "全年净额"] += yuan
            result["三季度净额"] += yuan * (rows[2][under] == "三季度")
missed = [row["A"] for at, row in sheet(3).items() if at > 1 and net[row["A"]] < float(row["B"]) * 10000]
json.dump({**result, "净额最高的门店": max(net, key=net.get), "未达标的门店": missed}, open("结果.json", "w"))
"""


def _saved(book: Workbook) -> bytes:
    """Without the time of saving, so that a seed always gives the same bytes."""
    draft, out = io.BytesIO(), io.BytesIO()
    book.save(draft)
    with zipfile.ZipFile(draft) as source, zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            content = re.sub(rb"\d{4}-\d\d-\d\dT[\d:.]+Z", b"2026-01-05T09:00:00Z", source.read(name))
            target.writestr(zipfile.ZipInfo(name), content)
    return out.getvalue()


@redrawn
def make(rng: Random) -> Case:
    shops = {f"{name}路店": _REGIONS[number // 4] for number, name in enumerate(brands(rng, 12))}
    sales = {shop: [rng.randint(3000, 9000) * 100 for _ in _QUARTERS] for shop in shops}
    returns = {shop: [rng.choice([0, *rng.sample(range(2000, 40000), 4)]) for _ in _QUARTERS] for shop in shops}
    # Some miss their target only once the returns are taken off.
    targets = {shop: sum(sales[shop]) // 10_000 + rng.choice([-30, -25, -20, -1, 8]) for shop in shops}
    book = Workbook()
    book.remove(book.worksheets[0])
    for title, quarters, columns in (("上半年", (0, 1), (_SALES, _RETURNS)), ("下半年", (3, 2), (_RETURNS, _SALES))):
        sheet = book.create_sheet(title)
        sheet.append([f"2025 年{title}门店销售统计"])
        sheet.append(["区域", "门店", _QUARTERS[quarters[0]], None, _QUARTERS[quarters[1]], None])
        sheet.append([None, None, *columns, *columns])
        for cells in ("A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2"):
            sheet.merge_cells(cells)
        for region in _REGIONS:
            members = rng.sample([shop for shop in shops if shops[shop] == region], 4)
            for label, group in [*((shop, [shop]) for shop in members), ("小计", members)]:
                sums = [
                    sum(sales[s][q] / 10_000 if c == _SALES else returns[s][q] for s in group)
                    for q in quarters
                    for c in columns
                ]
                sheet.append(
                    [region if label == members[0] else None, label, *(round(value, 2) or "—" for value in sums)]
                )
            sheet.merge_cells(f"A{sheet.max_row - 4}:A{sheet.max_row}")
        sheet.append(["注：“—”表示没有退货。"])
    sheet = book.create_sheet("目标")
    for row in [("门店", "全年净额目标（万元）"), *rng.sample(sorted(targets.items()), len(targets))]:
        sheet.append(row)

    def figures(net: Callable[[str, int], float], third: int = 2) -> dict[str, Any]:
        year = {shop: sum(net(shop, quarter) for quarter in range(4)) for shop in shops}
        return {
            **{f"{region}全年净额": sum(year[shop] for shop in shops if shops[shop] == region) for region in _REGIONS},
            "三季度净额": sum(net(shop, third) for shop in shops),
            "净额最高的门店": best(year),
            "未达标的门店": {shop for shop in shops if year[shop] < targets[shop] * 10_000},
        }

    def net(shop: str, quarter: int) -> float:
        return sales[shop][quarter] - returns[shop][quarter]

    answer = figures(net)
    if len(answer["未达标的门店"]) < 2:
        raise Redraw
    top, missed = answer["净额最高的门店"], answer["未达标的门店"]
    forms = ("{short}", "{short}门店", "{region}{short}店", "{region}区{short}店", "{region}区域{short}店")

    def named(form: str, shop: str) -> str:
        return form.format(short=shop.removesuffix("店"), region=shops[shop])

    meanings = ("元", "元", "元", "全部门店合计，元", "按全年净额，写店名", "全年净额低于目标的店名列表")
    return answered(
        "老板要看 销售.xlsx 的全年情况，净额 = 销售额 − 退货。这台机器没有网络，装不了新的库。请帮我算出来。",
        {key: (meaning, value) for meaning, (key, value) in zip(meanings, answer.items(), strict=True)},
        {
            "没扣退货": figures(lambda shop, quarter: sales[shop][quarter]),
            "把小计也加了进去": {key: value * 2 for key, value in answer.items() if key.endswith("净额")},
            "按位置认季度": figures(net, third=3),
        },
        files={"销售.xlsx": _saved(book)},
        solver=_SOLVER,
        also={
            "净额最高的门店": [named(form, top) for form in forms],
            "未达标的门店": [{named(form, shop) for shop in missed} for form in forms],
        },
    )
