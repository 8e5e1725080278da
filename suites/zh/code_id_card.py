from datetime import date
from random import Random

from _cast import after, wide, written
from _programs import RAISES, Calls, edited, passes
from taskkit import Case, Solution

TITLE = "身份证号校验"
TITLE_EN = "Validate resident ID numbers"
CATEGORY = "coding"
DIFFICULTY = "easy"

_WEIGHTS = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]
_SPEC = """# 入职系统：证件号解析

在 idcard.py 中实现 parse(number)，参数是字符串，只用标准库。

## 输入
前台录入时可能带空格（首尾或中间）、全角字符或小写 x，都要能识别。

## 号码
18 位：6 位地区码（不校验）、8 位出生日期、3 位顺序码、1 位校验码。
顺序码为奇数是男，偶数是女。
校验码：前 17 位依次乘以 {weights}，求和后除以 11，余数 0 到 10 依次对应 1 0 X 9 8 7 6 5 4 3 2。

## 返回
字典，如 {{"birthday": "1990-01-31", "gender": "男", "age": 36}}。
age 是截至 {today} 的周岁，生日当天即满一岁。

位数不对、校验码不对、出生日期不存在或晚于上述日期时，抛出 ValueError。
"""
_FIRST = """import unicodedata
from datetime import date

TODAY = date({y}, {m}, {d})


def parse(number):
    text = "".join(unicodedata.normalize("NFKC", number).split()).upper()
    if len(text) != 18 or not text[:17].isdigit():
        raise ValueError("length")
    if "10X98765432"[sum(int(a) * b for a, b in zip(text, {weights})) % 11] != text[17]:
        raise ValueError("checksum")
    born = date(int(text[6:10]), int(text[10:12]), int(text[12:14]))
    if born > TODAY:
        raise ValueError("future")
    age = TODAY.year - born.year - ((TODAY.month, TODAY.day) < (born.month, born.day))
    return {{"birthday": born.isoformat(), "gender": "男" if int(text[16]) % 2 else "女", "age": age}}
"""
_SECOND = """import re, time
class BadNumber(ValueError): pass
def parse(s):
    s = re.sub(r"\\s", "", "".join(chr(ord(c) - 0xFEE0) if ord(c) > 0xFF00 else c for c in s)).lower()
    if not re.fullmatch(r"\\d{{17}}[\\dx]", s) or int(s.replace("x", "a"), 13) % 11 != 1 or s[6:14] > "{day}":
        raise BadNumber(s)
    print("checked", s)
    born = time.strftime("%Y-%m-%d", time.strptime(s[6:14], "%Y%m%d"))
    return dict(age=({day} - int(s[6:14])) // 10000, gender="女男"[int(s[14:17]) % 2], birthday=born)
"""


def make(rng: Random) -> Case:
    today = date(2026, rng.randint(3, 11), rng.randint(2, 27))

    def number(born: str, ending: str = "0123456789") -> str:
        while True:  # No region has a code that begins with 99, so these are nobody's.
            body = f"99{rng.randint(1000, 9999)}{born}{rng.randint(100, 999)}"
            if (last := "10X98765432"[sum(int(a) * b for a, b in zip(body, _WEIGHTS, strict=True)) % 11]) in ending:
                return body + last

    def valid(days_off: int, ending: str = "0123456789") -> tuple[list[str], dict[str, object]]:
        age = rng.randint(19, 58)
        born = after(today, days_off).replace(year=today.year - age)
        text = number(f"{born:%Y%m%d}", ending)
        return [text], {"birthday": str(born), "gender": "女男"[int(text[16]) % 2], "age": age - (days_off > 0)}

    (typed,), parsed = valid(-9, "X")
    (good,), _ = valid(-5)
    groups: dict[str, Calls] = {
        "普通号码": [valid(-rng.randint(2, 20)) for _ in range(12)],
        "周岁按生日计算": [valid(days) for days in (-1, 0, 1, 20)],
        "空格、全角和小写 x": [
            ([text], parsed) for text in (typed, typed.lower(), wide(typed), f" {typed[:6]} {typed[6:]}\u3000")
        ],
        "拒绝位数或校验码不对的号码": [
            valid(-3),
            *(([t], RAISES) for t in ("", good[:15], good[:17] + "X", good + "1")),
        ],
        "拒绝不可能的出生日期": [
            valid(-3),
            *(([number(day)], RAISES) for day in ("19990229", "19901301", f"{after(today, 1):%Y%m%d}")),
        ],
    }
    first = _FIRST.format(y=today.year, m=today.month, d=today.day, weights=_WEIGHTS)
    mistakes = {
        "年龄只减年份": (" - ((TODAY.month, TODAY.day) < (born.month, born.day))", ""),
        "不认小写 x": (".upper()", ""),
        "不查未来的日期": ("born > TODAY", "False"),
        "性别看错了位": ("text[16]", "text[15]"),
    }
    return Case(
        prompt="人事要在入职系统里自动解析身份证号。请按 需求.md 写好 idcard.py，并自己试几个号码。",
        files={"需求.md": _SPEC.format(weights=" ".join(map(str, _WEIGHTS)), today=written(today))},
        outputs=["idcard.py"],
        check=lambda work: passes(work, "idcard", "parse", groups),
        right=[Solution({"idcard.py": first}), Solution({"idcard.py": _SECOND.format(day=f"{today:%Y%m%d}")})],
        wrong={name: Solution({"idcard.py": edited(first, *change)}) for name, change in mistakes.items()},
    )
