from random import Random

from _cast import brands
from _programs import Calls, edited, passes
from taskkit import Case, Solution, Work, expect

TITLE = "修复运费模块"
TITLE_EN = "Mend a repository with a failing test"
CATEGORY = "coding"
DIFFICULTY = "medium"

_README = """# {shop}商城运费

`freight.fee(省份, 实重公斤, 订单金额, 尺寸=None)` 返回运费（元）。尺寸是长、宽、高，单位厘米。

1. 计费重量取实重和体积重中较大的。体积重 = 长 × 宽 × 高 ÷ {divisor}。
2. 首重 1 公斤 {first} 元。续重每 0.5 公斤 {step} 元，不足 0.5 公斤按 0.5 公斤计。
3. 订单金额满 {free} 元（含）包邮。
4. 新疆、西藏、内蒙古、青海为偏远地区：不包邮，且每单加收 {extra} 元。省份可能是简称，也可能是全称。

测试：`python3 -m unittest discover -s tests`
"""
_WEIGHT = """import math

DIVISOR = {divisor}


def billable(weight, size):
    if size:
        return max(weight, math.prod(size) / DIVISOR)
    return weight


def extra_steps(weight):
    return max(math.ceil((weight - 1) / 0.5), 0)
"""
_PRICING = """from .weight import billable, extra_steps

FIRST, STEP, FREE_FROM, REMOTE_FEE = {first}, {step}, {free}, {extra}
REMOTE = ("新疆", "西藏", "内蒙古", "青海")


def fee(province, weight, amount, size=None):
    remote = province.startswith(REMOTE)
    if amount >= FREE_FROM and not remote:
        return 0
    return FIRST + extra_steps(billable(weight, size)) * STEP + REMOTE_FEE * remote
"""
_REWRITTEN = """from decimal import Decimal


def fee(province, weight, amount, size=None):
    far = any(name in province for name in "新疆 西藏 内蒙古 青海".split())
    grams = max(round(weight * 1000), size[0] * size[1] * size[2] * 1000 / {divisor} if size else 0)
    price, covered = Decimal({first} + ({extra} if far else 0)), 1000
    while covered < grams:
        price, covered = price + {step}, covered + 500
    return price if far or amount < {free} else Decimal(0)
"""
_TESTS = """import unittest

from freight import fee


class FeeTest(unittest.TestCase):
    def test_first_kilogram(self):
        self.assertEqual(fee("浙江", 0.8, 10), {first})

    def test_part_of_a_step(self):
        self.assertEqual(fee("浙江", 1.2, 10), {first} + {step})

    def test_remote(self):
        self.assertEqual(fee("西藏", 1, 999), {first} + {extra})
"""
_BUGS = {
    "续重": ("freight/weight.py", "math.ceil(", "round("),
    "体积重": ("freight/weight.py", "max(weight, math.prod(size) / DIVISOR)", "math.prod(size) / DIVISOR"),
    "包邮门槛": ("freight/pricing.py", ">= FREE_FROM", "> FREE_FROM"),
    "省份全称": ("freight/pricing.py", "province.startswith(REMOTE)", "province in REMOTE"),
}


def make(rng: Random) -> Case:
    first, step, extra, free = rng.randint(6, 12), rng.randint(2, 5), rng.randint(13, 25), rng.randrange(69, 200, 10)
    divisor = rng.choice([5000, 6000, 8000])
    values = {"shop": brands(rng, 1)[0], "first": first, "step": step, "extra": extra, "free": free, "divisor": divisor}
    sound = {"freight/weight.py": _WEIGHT.format(**values), "freight/pricing.py": _PRICING.format(**values)}
    tests = {"tests/test_fee.py": _TESTS.format(**values)}

    def broken(*bugs: str) -> dict[str, str]:
        files = dict(sound)
        for path, old, new in (_BUGS[bug] for bug in bugs):
            files[path] = edited(files[path], old, new)
        return files

    def cost(steps: int, remote: bool = False) -> float:
        return float(first + steps * step + extra * remote)

    box, far = (
        [divisor // 200, 20, 30],
        ("新疆维吾尔自治区", "内蒙古自治区", "青海省", "西藏"),
    )  # The box counts as 3 kg.
    groups: dict[str, Calls] = {
        "续重向上取整": [
            (["广东", kg, 10], cost(n)) for kg, n in ((0.3, 0), (1, 0), (1.1, 1), (1.5, 1), (2.2, 3), (3, 4))
        ],
        "实重与体积重取大": [(["广东", kg, 10, box], cost(n)) for kg, n in ((1, 4), (5, 8))],
        "包邮含门槛金额": [
            (["海南省", 1, free], 0.0),
            (["海南省", 1, free - 0.01], cost(0)),
            (["西安", 9, free + 1], 0.0),
        ],
        "偏远地区认全称": [([name, 2, amount], cost(2, True)) for name in far for amount in (10, 999)],
    }

    def check(work: Work) -> dict[str, int]:
        # Its own copy of the tests is run, since the agent may have added to the file, or weakened it.
        ran = work.run("python3 -", tests["tests/test_fee.py"] + "\n\nunittest.main()\n")
        passed = expect(ran.returncode == 0 and "Ran 3 tests" in ran.stderr, "3 个测试通过", ran.stderr[-280:])
        return {"原有的测试通过": passed} | passes(work, "freight", "fee", groups)

    weakened = {"tests/test_fee.py": edited(tests["tests/test_fee.py"], f"10), {first} + {step})", f"10), {first})")}
    return Case(
        prompt="这个仓库的测试挂了，客服还说有几类订单的运费和 README 写的对不上。"
        "README 是对的。请修好代码，让它完全符合 README；不要改动已有的测试。",
        files={
            "README.md": _README.format(**values),
            "freight/__init__.py": "from .pricing import fee\n",
            **broken(*_BUGS),
            **tests,
        },
        outputs=list(sound),
        check=check,
        right=[Solution(sound), Solution({"freight/pricing.py": _REWRITTEN.format(**values)})],
        wrong={
            "只修了测试覆盖的那一处": Solution(broken("体积重", "包邮门槛", "省份全称")),
            "改了测试而不是代码": Solution(broken("续重") | weakened),
            "没发现省份全称": Solution(broken("省份全称")),
            "没发现包邮门槛": Solution(broken("包邮门槛")),
        },
    )
