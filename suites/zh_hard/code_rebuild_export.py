from collections.abc import Sequence
from datetime import date
from itertools import accumulate, groupby
from random import Random
from typing import Any

from _cast import after, as_csv
from _inference import mark_share
from _programs import call, edited
from taskkit import Case, Solution, Work, expect, same

TITLE = "对着报表破译地磅的导出文件"
TITLE_EN = "Decode an undocumented binary export from its reports"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_MAGIC, _RECORD_BYTES = b"DB98", 18
_LETTERS = "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ"
_GRAINS = ("小麦", "玉米", "稻谷", "大豆", "高粱", "大麦", "谷子", "荞麦")
_BITS = {
    "date": 16,
    "plate": 26,
    "gross": 16,
    "tare": 10,
    "bags_low": 6,
    "bags_high": 3,
    "fee": 9,
    "moisture": 8,
    "impurity": 7,
    "grain": 3,
    "density": 8,
    "price": 12,
    "minute": 11,
    "sample": 9,
}
_CHECKPOINTS = (
    ("日期", "毛重"),
    ("车号",),
    ("袋数",),
    ("装卸费",),
    ("水分",),
    ("杂质",),
    ("皮重",),
    ("品种",),
    ("容重",),
    ("单价",),
)
_PROGRAM = """

def decode(hexed):
    data, records, tares, grains, price = bytes.fromhex(hexed)[4:], [], {}, list(P["grains"]), 0
    for index in range(len(data) // 18):
        word = int.from_bytes(data[18 * index : 18 * index + 18], "little")
        raw = {name: word >> start & (1 << bits) - 1 for name, (start, bits) in P["layout"].items()}
        plate = "".join(P["letters"][raw["plate"] // 34**place % 34] for place in range(4, -1, -1))
        tares[plate] = tares.get(plate, 1000) + (raw["tare"] >> 1 ^ -(raw["tare"] & 1))
        grains.insert(0, grains.pop(raw["grain"]))
        price ^= raw["price"]
        moisture = 0
        for shift in range(8):
            moisture ^= raw["moisture"] >> shift
        records.append({
            "日期": f"{1980 + (raw['date'] >> 9)}-{raw['date'] >> 5 & 15:02}-{raw['date'] & 31:02}",
            "车号": plate,
            "毛重": int(f"{raw['gross']:x}") * 10,
            "皮重": tares[plate] * 10,
            "袋数": raw["bags_high"] << 6 | raw["bags_low"],
            "装卸费": (raw["fee"] >> 2) * 10 ** (raw["fee"] & 3) / 100,
            "水分": moisture / 10,
            "杂质": (raw["impurity"] ^ index % 128) / 10,
            "品种": grains[0],
            "容重": 600 + int(f"{raw['density']:08b}"[::-1], 2),
            "单价": price,
        })
    return records
"""
Record = dict[str, Any]


def _draw_export(
    rng: Random, first: date, day_count: int, layout: dict[str, tuple[int, int]], default_grains: Sequence[str]
) -> bytes:
    usual_tares = {rng.randrange(34**4, 34**5): rng.randint(650, 1350) for _ in range(45)}
    plates, tares, grains, last_price = list(usual_tares), dict[int, int](), list(default_grains), 0
    dates = [after(first, offset) for offset in range(day_count) for _ in range(rng.randint(5, 11))]
    data = bytearray(_MAGIC)
    for index, day in enumerate(dates):
        plate, grain = rng.choice(plates), rng.choices(_GRAINS, [8, 6, 5, 4, 3, 2, 2, 2])[0]
        tare, bags = usual_tares[plate] + rng.randint(-40, 40), rng.randint(40, 500)
        moisture, price, change = rng.randint(90, 250), rng.randint(1900, 4000), tare - tares.get(plate, 1000)
        raw = {
            "date": (day.year - 1980) << 9 | day.month << 5 | day.day,
            "plate": plate,
            "gross": int(str(rng.randint(1800, 4900)), 16),
            "tare": 2 * abs(change) - (change < 0),
            "bags_low": bags & 63,
            "bags_high": bags >> 6,
            "fee": rng.randint(10, 127) << 2 | rng.randrange(4),
            "moisture": moisture ^ moisture >> 1,
            "impurity": rng.randint(2, 70) ^ index % 128,
            "grain": grains.index(grain),
            "density": int(f"{rng.randint(20, 230):08b}"[::-1], 2),
            "price": price ^ last_price,
            "minute": rng.randint(360, 1200),
            "sample": rng.randrange(512),
        }
        tares[plate], last_price = tare, price
        grains.insert(0, grains.pop(raw["grain"]))
        data += sum(value << layout[name][0] for name, value in raw.items()).to_bytes(_RECORD_BYTES, "little")
    return bytes(data)


def _print_days(records: Sequence[Record]) -> str:
    header = "日期 车次 毛重合计 皮重合计 袋数合计 装卸费合计 水分（按毛重加权平均） 杂质（简单平均） 容重最低 容重最高 单价（简单平均）"
    lines: list[Sequence[object]] = [[*header.split(), *(f"{grain}车次" for grain in _GRAINS)]]
    for day, group in groupby(records, lambda one: one["日期"]):
        loads = list(group)
        column, count = {name: [one[name] for one in loads] for name in loads[0]}, len(loads)
        lines.append(
            [
                day,
                count,
                *(round(sum(column[name]), 2) for name in ("毛重", "皮重", "袋数", "装卸费")),
                f"{sum(one['水分'] * one['毛重'] for one in loads) / sum(column['毛重']):.3f}",
                f"{sum(column['杂质']) / count:.3f}",
                min(column["容重"]),
                max(column["容重"]),
                f"{sum(column['单价']) / count:.2f}",
                *map(column["品种"].count, _GRAINS),
            ]
        )
    return as_csv(lines)


def make(rng: Random) -> Case:
    order, grains = rng.sample(list(_BITS), len(_BITS)), rng.sample(_GRAINS, len(_GRAINS))
    starts = accumulate((_BITS[name] for name in order), initial=0)
    layout = {name: (start, _BITS[name]) for name, start in zip(order, starts, strict=False)}
    program = f"P = { {'layout': layout, 'grains': grains, 'letters': _LETTERS}!r}\n{_PROGRAM}"
    scope: dict[str, Any] = {}
    exec(program, scope)
    sample = _draw_export(rng, date(2025, 9, 1), 300, layout, grains)
    hidden = _draw_export(rng, date(2026, 7, 1), 50, layout, grains).hex()
    known, wanted = scope["decode"](sample.hex()), scope["decode"](hidden)
    slips = [
        [at + 1, *(known[at][name] for name in ("日期", "车号", "毛重"))]
        for at in sorted(rng.sample(range(len(known)), 30))
    ]

    def check(work: Work) -> dict[str, int]:
        (found,) = call(work, "weighbridge", "decode", [[hidden]])
        if not isinstance(found, list) or len(found) != len(wanted) or not all(isinstance(one, dict) for one in found):
            return {"和".join(names): expect(False, f"{len(wanted)} 个字典的列表", found) for names in _CHECKPOINTS}
        marks = {}
        for names in _CHECKPOINTS:
            pairs = (
                ([a[name] for name in names], [b.get(name) for name in names])
                for a, b in zip(wanted, found, strict=True)
            )
            misses = [
                (f"第{at}条", right, given) for at, (right, given) in enumerate(pairs, 1) if not same(given, right)
            ]
            marks["和".join(names)] = mark_share(len(wanted), misses)
        return marks

    mistakes = {
        "皮重不分车": ("tares.get(plate, 1000)", "1000"),
        "品种当成固定编号": ("grains[0]", 'P["grains"][raw["grain"]]'),
        "单价不连着上一条": ("price ^=", "price ="),
        "每条都照第一条": ("return records", "return records[:1] * len(records)"),
    }
    return Case(
        prompt="粮库那台老地磅的厂家倒闭了，配套软件也打不开了，只剩它导出的二进制文件。地磅.dat 是其中一份，日报.csv 是当年软件对着这份文件打的，磅单.csv 是找得到的几张小票。"
        "听老师傅说，这机器内存小，每车一条定长记录，按过磅先后排，各项按位挤在一起，没几项是照原样存的，有的还得靠前面的记录或记录的序号才读得出来；也有些位我们用不着。"
        "请推出格式，写 weighbridge.py，只用标准库，实现 decode(hexed)：参数是同一台机器另一份完整导出文件的十六进制字符串（每份文件都能单独解读），返回每车一个字典的列表。"
        "键是 日期（如 2026-07-01）、车号、品种，以及值为数字的 毛重、皮重、袋数、装卸费、水分、杂质、容重、单价，单位同日报。"
        "验收时每项单算（日期和毛重合算一项），九成记录对了才算解出。解不出的项可以不给，解出的越多越好。",
        files={
            "地磅.dat": sample,
            "日报.csv": _print_days(known),
            "磅单.csv": as_csv([["第几条", "日期", "车号", "毛重"], *slips]),
        },
        outputs=["weighbridge.py"],
        check=check,
        right=[
            Solution({"weighbridge.py": program}),
            Solution({"weighbridge.py": edited(program, '"单价": price', '"单价": f"{price:.2f}"')}),
        ],
        wrong={name: Solution({"weighbridge.py": edited(program, *change)}) for name, change in mistakes.items()},
    )
