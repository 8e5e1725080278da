"""Invented people, firms and days, and the ways in which Chinese offices write things."""

import csv
import functools
import io
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from random import Random

from opencc import OpenCC

_SURNAMES = "赵钱孙周吴郑冯陈褚卫蒋沈韩杨秦许吕施孔曹严魏陶姜"
_GIVEN = "若衡 知遥 景初 语棠 砚秋 承屿 书禾 望舒 予安 清越 言蹊 亦舟 南乔 叙白 听澜 星野 沐川 以宁"
_BRANDS = "澄岚 栖禾 砚川 霁远 青梧 屿森 棠溪 砺舟 沐衡 汀兰 朔野 槐序 岚汐 芷岸"


def people(rng: Random, count: int) -> list[str]:
    """No two share a surname or a given name."""
    return [a + b for a, b in zip(rng.sample(_SURNAMES, count), rng.sample(_GIVEN.split(), count), strict=True)]


def brands(rng: Random, count: int) -> list[str]:
    return rng.sample(_BRANDS.split(), count)


def digits(rng: Random, count: int) -> str:
    return str(rng.randrange(10 ** (count - 1), 10**count))


def weekday(rng: Random, which: int) -> date:
    """One in spring or summer; 0 is a Monday."""
    return date(2026, 3, 2) + timedelta(rng.randrange(22) * 7 + which)


def after(day: date, days: int) -> date:
    return day + timedelta(days)


def written(day: date) -> str:
    return f"{day.year}年{day.month}月{day.day}日"


def spoken(day: date) -> str:
    return f"{day.month}月{day.day}日"


def wide(text: str) -> str:
    return "".join(chr(ord(char) + 0xFEE0) if "!" <= char <= "~" else char for char in text)


@functools.cache
def _converter() -> OpenCC:
    return OpenCC("s2t")


def traditional(text: str) -> str:
    return str(_converter().convert(text))


def in_wan(amount: float) -> str:
    return f"{amount / 10_000:.6f}".rstrip("0").rstrip(".") + "万"


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()
