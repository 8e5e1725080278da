from random import Random

from _programs import RAISES, Calls, edited, passes
from taskkit import Case, Solution

TITLE = "付款单的金额大写"
TITLE_EN = "Amounts in Chinese capitals"
CATEGORY = "coding"
DIFFICULTY = "medium"

_SPEC = """# 财务部金额大写规范

在 amount.py 中实现 to_words(text)，只用标准库。text 是金额字符串，如 "1409.50"，可能带千位逗号。

1. 数字用 零壹贰叁肆伍陆柒捌玖，单位用 拾佰仟万亿、{yuan}、角、分。结果以“{prefix}”开头。
2. 先四舍五入到分（0.005 进位）。
3. 拾前面的壹不省略：15 写作 壹拾伍。
4. 整数部分中，两个非零数字之间只要有 0，不论几个、在哪一位，都写一个“零”：
   1007 是 壹仟零柒，107000 是 壹拾万零柒仟，100000700 是 壹亿零柒佰。末尾的 0 不写。
5. 角位是 0 而分位不是 0 时，“{yuan}”后写“零”。除此之外“{yuan}”后不写“零”。
6. 到“{yuan}”为止的，末尾加“{whole}”；到角或分的不加。
7. 不足 1 元时不写“零{yuan}”，直接从第一个非零的角或分写起。金额为 0 写作“{prefix}零{yuan}{whole}”。
8. 负数、不是数字的文本，以及四舍五入后达到 1 万亿的金额，抛出 ValueError。
"""
_FIRST = """from decimal import ROUND_HALF_UP, Decimal, InvalidOperation

NUMERALS = "零壹贰叁肆伍陆柒捌玖"


def to_words(text):
    try:
        cents = int((Decimal(text.replace(",", "")) * 100).quantize(Decimal(1), ROUND_HALF_UP))
    except InvalidOperation:
        raise ValueError(text)
    if not 0 <= cents < 10**14:
        raise ValueError(text)
    whole, jiao, fen = str(cents // 100), cents // 10 % 10, cents % 10
    words, gap = "", False
    for index, digit in enumerate(whole):
        place = len(whole) - 1 - index
        if digit != "0":
            words += "零" * gap + NUMERALS[int(digit)] + ["", "拾", "佰", "仟"][place % 4]
        gap = digit == "0"
        if place in (4, 8) and int(whole[max(index - 3, 0) : index + 1]):
            words += "万" if place == 4 else "亿"
    if not jiao and not fen:
        return "{prefix}" + (words or "零") + "{yuan}{whole}"
    tail = NUMERALS[jiao] + "角" if jiao else "零" * bool(words)
    return "{prefix}" + (words and words + "{yuan}") + tail + (NUMERALS[fen] + "分" if fen else "")
"""
_SECOND = """import re
def to_words(text):
    found = re.fullmatch(r"(\\d{{1,12}})(?:\\.(\\d*))?", text.replace(",", ""))
    if not found: raise ValueError(text)
    cents = (int(found[1] + ((found[2] or "") + "000")[:3]) + 5) // 10
    units = "仟佰拾亿仟佰拾万仟佰拾元角分"
    words = "".join(
        "零壹贰叁肆伍陆柒捌玖"[int(d)] + u if d != "0" else u + "零" if u in "亿万" else u if u == "元" else "零"
        for d, u in zip("%014d" % cents, units))
    for old, new in [("零+", "零"), ("零([亿万元])", r"\\1"), ("亿万", "亿"), ("零+", "零"), ("^[亿万元零]+|零$", "")]:
        words = re.sub(old, new, words)
    return "{prefix}" + re.sub("元$", "元{whole}", words or "零元").replace("元", "{yuan}")
"""
# Written out, and not worked out, so that neither solution is its own judge. a, b and c stand for digits from the seed.
_CASES = {
    "整数": {"abc": "a佰b拾c元整", "1a": "壹拾a元整", "ab,cab": "a万b仟c佰a拾b元整", "a000.00": "a仟元整"},
    "角和分": {"a.bc": "a元b角c分", "a.b0": "a元b角", "a0.b": "a拾元b角", "ab.0c": "a拾b元零c分"},
    "中间的零": {
        "a00b": "a仟零b元整",
        "a0b000": "a拾万零b仟元整",
        "a00000b00": "a亿零b佰元整",
        "a0b0c0000": "a亿零b佰零c万元整",
        "a00000000": "a亿元整",
    },
    "不足一元": {"0.ab": "a角b分", "0.0c": "c分", "0": "零元整"},
    "四舍五入": {"1.005": "壹元零壹分", "2.675": "贰元陆角捌分", "a.994": "a元玖角玖分", "9999.995": "壹万元整"},
    "拒绝无效的金额": {"c": "c元整", "-a": "", "三百": "", "1000000000000": ""},
}


def make(rng: Random) -> Case:
    style = {
        "yuan": rng.choice("元圆"),
        "whole": rng.choice("整正"),
        "prefix": rng.choice(["人民币", "合计人民币", "计人民币"]),
    }
    chosen = rng.sample(range(1, 10), 3)
    to_digits = str.maketrans("abc", "".join(map(str, chosen)))
    to_words = str.maketrans(
        "abc元整", "".join("零壹贰叁肆伍陆柒捌玖"[d] for d in chosen) + style["yuan"] + style["whole"]
    )
    groups: dict[str, Calls] = {
        name: [
            ([text.translate(to_digits)], style["prefix"] + words.translate(to_words) if words else RAISES)
            for text, words in cases.items()
        ]
        for name, cases in _CASES.items()
    }
    first = _FIRST.format(**style)
    mistakes = {
        "银行家舍入": ("Decimal(1), ROUND_HALF_UP", "Decimal(1)"),
        "漏写中间的零": ('"零" * gap + ', ""),
        "多写了空的万": (" and int(whole[max(index - 3, 0) : index + 1])", ""),
        "角位的零不写": ('"零" * bool(words)', '""'),
    }
    return Case(
        prompt="付款单上的大写金额总被银行退回。请按 规范.md 写好 amount.py，各种带零的情况都要自己验证一下。",
        files={"规范.md": _SPEC.format(**style)},
        outputs=["amount.py"],
        check=lambda work: passes(work, "amount", "to_words", groups),
        right=[Solution({"amount.py": first}), Solution({"amount.py": _SECOND.format(**style)})],
        wrong={name: Solution({"amount.py": edited(first, *change)}) for name, change in mistakes.items()},
    )
