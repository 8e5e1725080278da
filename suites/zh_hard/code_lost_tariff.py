import json
from datetime import date
from random import Random
from typing import Any

from _cast import after, as_csv, brands
from _office import days
from _programs import Calls, edited, passes
from taskkit import Case, Solution

TITLE = "从历史运单还原计费程序"
TITLE_EN = "Rebuild a lost pricing program from its history"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_ZONES = ("江苏 浙江 安徽", "山东 河南 湖北 福建", "四川 云南 甘肃")
_BOXES = ("20x15x10", "30x20x15", "40x30x20", "50x40x30", "60x40x40", "90x20x20", "110x20x15", "130x20x20", "80x50x45")
_VALUES = (200, 500, 800, 1000, 1500, 2500, 3000, 5000, 8000, 12_000, 20_000)
_HALF_YEAR = days(date(2026, 1, 1), date(2026, 6, 30))
_MANUAL = """# 运费计算说明（2023 年版，此后没有人更新过）

1. 计费重量取实重和体积重中较大的，向上取到 0.5 公斤。体积重 = 长 × 宽 × 高 ÷ 6000。
2. 基础运费 = 首重（1 公斤）+ 续重单价 × 超出的公斤数。
   一区（{0}）首重 8 元、续重 2 元；二区（{1}）10 元、4 元；三区（{2}）14 元、7 元。
3. 特快的基础运费是标准的 1.5 倍。
4. 协议客户的基础运费打九折。
5. 燃油附加费是折后基础运费的 5%。
6. 保价费是声明价值的 0.5%。
7. 各项相加，最后四舍五入到角。中间不取整。
"""
_CHANGES = """旧系统的提交记录，只剩下标题（从旧到新）：

调整各区首重和续重价格
一个省换了分区
重货改为按整公斤进位
大重量的部分续重给优惠
标准件的抛比单独配置
特快倍率调整
加收超长件操作费（不打折，不计燃油）
协议折扣改为一客一议
修复：折后不得低于该区标准件的首重价
一家协议客户的特快件不再打折
保价费设最低收费，高价值的部分降费率
燃油费率改为每月维护
春节前后部分分区按票加收服务费（不打折，不计燃油）
"""
_PROGRAM = """import math
from fractions import Fraction as F


def fee(order):
    zone, express = P["zones"][order["目的省"]], order["产品"] == "特快"
    first, step = P["first"][zone], F(P["step"][zone])
    sides = [int(side) for side in order["尺寸"].split("x")]
    weight = max(F(order["实重"]), F(math.prod(sides), 6000 if express else P["divisor"]), 1)
    weight = math.ceil(weight) if weight > P["whole_above"] else F(math.ceil(weight * 2), 2)
    base = first + step * (weight - 1) - max(weight - P["cheap_above"], 0) * step * F(P["cheaper"])
    base *= F(P["express"]) if express else 1
    if not (express and order["客户"] == P["no_express_discount"]):
        base = max(base * F(P["discounts"].get(order["客户"], 1)), first)
    total = base * (1 + F(P["fuel"][int(order["日期"][5:7]) - 1], 200))
    total += P["long_fee"] if max(sides) > 100 else 0
    if value := int(order["声明价值"]):
        total += max(F(value, 200) - F(max(value - P["value_above"], 0), 500), P["least_premium"])
    if P["peak"][0] <= order["日期"] <= P["peak"][1]:
        total += P["peak_fee"][zone]
    return math.floor(total * 10 + F(1, 2)) / 10
"""
Order = dict[str, str]


def make(rng: Random) -> Case:
    clients, zones = (
        [f"{name}电商" for name in brands(rng, 4)],
        {p: n for n, names in enumerate(_ZONES) for p in names.split()},
    )
    zones[rng.choice(_ZONES[1].split())] = rng.choice([0, 2])
    peak = date(2026, 2, rng.randint(5, 12))
    tariff = {
        "zones": zones,
        "first": [rng.randint(9, 11), rng.randint(12, 14), rng.randint(16, 19)],
        "step": [str(rng.randint(*span) / 2) for span in ((5, 7), (9, 12), (15, 19))],
        "divisor": rng.choice([7000, 8000, 9000]),
        "whole_above": rng.choice([5, 8, 10]),
        "cheap_above": rng.choice([15, 20, 25]),
        "cheaper": rng.choice(["0.2", "0.25", "0.3"]),
        "express": rng.choice(["1.35", "1.4", "1.6"]),
        "discounts": dict(zip(clients, rng.sample(["0.72", "0.75", "0.8", "0.85", "0.88"], 4), strict=True)),
        "no_express_discount": rng.choice(clients),
        "fuel": rng.sample(range(7, 20), 6),
        "long_fee": rng.randrange(12, 30, 2),
        "value_above": rng.choice([3000, 5000]),
        "least_premium": rng.choice([3, 4, 5]),
        "peak": [str(peak), str(after(peak, rng.randint(11, 15)))],
        "peak_fee": [0, rng.randint(2, 4), rng.randint(5, 8)],
    }
    program = f"P = {json.dumps(tariff, ensure_ascii=False)}\n{_PROGRAM}"
    scope: dict[str, Any] = {}
    exec(program, scope)

    def order(heavy: bool, client: bool, extras: bool) -> Order:
        return {
            "日期": str(
                rng.choice(
                    _HALF_YEAR[31:59] if extras and rng.random() < 0.4 else _HALF_YEAR if extras else _HALF_YEAR[59:]
                )
            ),
            "客户": rng.choice(clients) if client else "散客",
            "产品": rng.choice(["标准", "标准", "特快"]),
            "目的省": rng.choice(list(zones)),
            "实重": f"{rng.randint(2, 400 if heavy else 45) / 10:g}",
            "尺寸": rng.choice(_BOXES if heavy else _BOXES[:3]),
            "声明价值": str(rng.choice(_VALUES) if extras and rng.random() < 0.6 else 0),
        }

    orders = sorted(
        (order(rng.random() < 0.65, rng.random() < 0.6, rng.random() < 0.6) for _ in range(4000)),
        key=lambda one: one["日期"],
    )
    history = [["运单号", *orders[0], "实收", "录入"]]
    for number, one in enumerate(orders, 100_001):
        manual = rng.random() < 0.04
        charged = scope["fee"](one)
        history.append(
            [
                f"Y{number}",
                *one.values(),
                f"{int(charged * rng.uniform(0.6, 0.98)) if manual else charged:.1f}",
                "柜台改价" if manual else "系统",
            ]
        )
    kinds = {
        "散客的轻重各种件": (False, False),
        "协议客户": (True, False),
        "保价和春节前后": (False, True),
        "协议客户的各种附加费": (True, True),
    }
    groups: dict[str, Calls] = {}
    for name, (client, extras) in kinds.items():
        hidden = [order(n % 3 > 0, client, extras) for n in range(200)]
        groups[name] = [([one], float(scope["fee"](one))) for one in hidden]
    mistakes = {
        "抛比照旧说明": ('6000 if express else P["divisor"]', "6000"),
        "漏了春节的服务费": ('P["peak_fee"][zone]', "0"),
        "特快一律打折": ('P["no_express_discount"]', '""'),
        "漏了大重量的优惠": ('F(P["cheaper"])', "0"),
    }
    return Case(
        prompt="旧计费系统的服务器坏了，源码也没有备份，上半年还有一批运单等着补算。请写 tariff.py，实现 fee(order)，只用标准库，返回运费（元），要和旧系统算的分毫不差。"
        "order 是字典，键是 历史运单.csv 里从“日期”到“声明价值”的七列，值是同样写法的字符串。待补算的运单也在上半年，客户、省份、箱型和声明价值都是历史里出现过的。"
        "能找到的材料都在当前目录，说法不一致时以旧系统实际算出的为准。",
        files={
            "说明.md": _MANUAL.format(*(names.replace(" ", "、") for names in _ZONES)),
            "提交记录.txt": _CHANGES,
            "历史运单.csv": as_csv(history),
        },
        outputs=["tariff.py"],
        check=lambda work: passes(work, "tariff", "fee", groups),
        right=[
            Solution({"tariff.py": program}),
            Solution(
                {
                    "tariff.py": "import decimal\n"
                    + edited(
                        program,
                        "math.floor(total * 10 + F(1, 2)) / 10",
                        "decimal.Decimal(int(total * 20 + 1) // 2) / 10",
                    )
                }
            ),
        ],
        wrong={name: Solution({"tariff.py": edited(program, *change)}) for name, change in mistakes.items()},
    )
