"""Compare what an agent wrote with what was wanted, however it spelled it."""

import datetime
import functools
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ._mismatch import expect

_MAX_CHARS = 200_000
_DIGITS = "零〇一二两三四五六七八九"
_ARABIC = re.compile(
    r"(?:(?<![\d.a-z_])|(?<=\.\.))(?<![a-z]\d,)([-−负]?)[¥$]?\s?(\d{1,3}(?:,\d{3}(?!\d))+|\d{1,15})(\.\d{1,12})?(?!\d)\s?([十百千]?[万亿]|千(?!克|米|瓦)|百(?!分))?"
)
_CHINESE = re.compile(
    rf"\d*[{_DIGITS}十壹贰叁肆伍陆柒捌玖拾][{_DIGITS}十百千万亿点壹贰叁肆伍陆柒捌玖拾佰仟]{{0,20}}|\d+万\d[千百\d]*"
)
_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_PART = rf"(\d{{1,2}}|[{_DIGITS}十]{{1,3}})"
_DATES = re.compile(
    rf"(?<!\d)(?:(?:(\d{{4}}|[{_DIGITS}]{{4}})\s*年\s*)?{_PART}\s*月\s*{_PART}(?!\d)"
    r"|(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)|((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)|()(\d{1,2})[-/](\d{1,2})(?![\d:]|[-/]\d))"
)
_DOTTED_DATES = re.compile(r"(?<![\d.])(\d{1,2})\.(\d{1,2})(?![\d%万亿元折]|\.\d)")
_HALVES = re.compile(rf"(\d{{1,3}}|[{_DIGITS}十]{{1,3}})?\s?(?:(?<=.)天半|(?<![\d{_DIGITS}十个])半天)")
_REMARK = re.compile(r"(?<=\S)\s*[(（【]([^()（）【】]{1,200})[)）】][\s。.]*$")
_HEDGE = re.compile(r"或|可能|也许|也許|不确定|不確定|[?？]|\bor\b|maybe", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[\w./%-]+", re.ASCII)
_TIMES = re.compile(
    rf"(上午|早上|中午|下午|傍晚|晚上?)?\s*(?<![\d:]){_PART}(?::(\d\d)(?::00)?|\s?[点时]\s?(?:(半)|{_PART})?)(\s?p\.?m)?"
)
_BOOLEAN_WORDS = {
    True: {"是", "true", "yes", "对", "有", "可以"},
    False: {"否", "false", "no", "不", "不是", "无", "没有", "不可以"},
}


@functools.cache
def _load_converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


@functools.lru_cache(maxsize=256)
def normalize(text: str) -> str:
    """Convert text to half-width, lower-case, simplified characters."""
    text = unicodedata.normalize("NFKC", text[:_MAX_CHARS]).lower()
    return text if text.isascii() else "\n".join(_load_converter().convert(line[:5000]) for line in text.split("\n"))


def to_alphanumeric(text: str) -> str:
    """Normalize text and keep only its letters and digits, without a leading http:// or https://."""
    return re.sub(r"[\W_]", "", normalize(text).removeprefix("https://").removeprefix("http://"))


def length(text: str) -> int:
    """Count the characters other than white space, as a Chinese editor counts 字数. An emoji counts once."""
    return len(re.sub("\u200d.|[\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff]", "", "".join(text.split())))


def _parse_numeral(numeral: str) -> float | None:
    if numeral.isdecimal():
        return int(numeral)
    import cn2an

    with suppress(ValueError, KeyError, IndexError, ArithmeticError):
        return float(cn2an.cn2an(numeral, "smart"))
    return None


def _find_arabic_numbers(text: str) -> list[float]:
    found = []
    for sign, whole, fraction, unit in _ARABIC.findall(re.sub("rmb|cny|usd", "¥", text)):
        value = float(whole.replace(",", "") + fraction) * math.prod(_SCALES[char] for char in unit)
        found.append(-value if sign else value)
    return found


def _find_chinese_numbers(text: str) -> Iterator[float]:
    return (value for numeral in _CHINESE.findall(text) if (value := _parse_numeral(numeral)) is not None)


def _find_dates(text: str, year: int) -> list[datetime.date]:
    found = []
    for groups in _DATES.findall(text):
        parts = next(groups[at : at + 3] for at in range(0, 12, 3) if groups[at + 1])
        with suppress(ValueError):
            found.append(datetime.date(*(int(_parse_numeral(part) or 0) if part else year for part in parts)))
    return found


def _find_dotted_dates(text: str, year: int) -> list[datetime.date]:
    """Find dates such as 3.15. They look like decimals, so they count only where a date is wanted."""
    return [day for month, of_month in _DOTTED_DATES.findall(text) for day in _find_dates(f"{month}/{of_month}", year)]


def _find_times(text: str) -> list[datetime.time]:
    found = []
    for period, hours, minutes, half, spoken, pm in _TIMES.findall(text):
        hour, minute = (
            int(_parse_numeral(hours) or 0),
            30 if half else int(_parse_numeral(minutes or spoken or "0") or 0),
        )
        with suppress(ValueError):
            after_noon = bool(pm) or period[:1] in ("下", "傍", "晚") or (period == "中午" and hour < 3)
            found.append(datetime.time(hour + 12 if after_noon and hour < 12 else hour, minute))
    return found


def _is_close(given: float, wanted: float) -> bool:
    return abs(given - wanted) < 0.0051


def _is_same_number(given: object, wanted: float) -> bool:
    if not isinstance(given, str):
        return (
            isinstance(given, int | float)
            and not isinstance(given, bool)
            and abs(given) < 1e18
            and _is_close(given, wanted)
        )
    text = normalize(given).rpartition("=")[2]  # The working may come before the result.
    text = _HALVES.sub(lambda half: f"{(_parse_numeral(half[1] or '0') or 0) + 0.5}", text)
    numbers = _find_arabic_numbers(text)
    if not numbers or re.search(r"\d万\d", text):
        numbers = list(_find_chinese_numbers(text))
    return bool(numbers) and all(_is_close(number, wanted) for number in numbers)


def _split_items(given: object, count: int) -> list[Any]:
    """Split at commas and their like. If that gives too few items, 和, slashes and spaces also part them."""
    if not isinstance(given, str):
        return given if isinstance(given, list) else [given]
    for separator in ("[、,，;；\n]", r"[、,，;；/和与與及\s]"):
        items = [item for item in re.split(rf"{separator}(?![^(（]{{0,200}}[)）])", given[:_MAX_CHARS]) if item.strip()]
        if len(items) >= count:
            break
    return items


def _is_same(given: object, wanted: object) -> bool:
    """A remark in brackets may follow the value, unless it offers another answer."""
    if _is_same_value(given, wanted):
        return True
    if not isinstance(given, str) or len(given) > 2000 or not (remark := _REMARK.search(given)):
        return False
    is_explanation = re.search(r"[^\W\d]", remark[1]) and not _HEDGE.search(remark[1])
    return bool(is_explanation) and _is_same_value(given[: remark.start()], wanted)


def _is_same_value(given: object, wanted: object) -> bool:
    if isinstance(wanted, tuple):
        return any(_is_same(given, one) for one in wanted)
    if isinstance(wanted, dict):
        named = {to_alphanumeric(str(key)): value for key, value in given.items()} if isinstance(given, dict) else {}
        return len(named) == len(wanted) and all(
            _is_same(named.get(to_alphanumeric(str(k))), v) for k, v in wanted.items()
        )
    if isinstance(wanted, list | set | frozenset):
        items = _split_items(given, len(wanted))
        if len(items) != len(wanted):
            return False
        if isinstance(wanted, list):
            return all(map(_is_same, items, wanted))
        return all(any(_is_same(item, one) for item in items) for one in wanted)
    if isinstance(given, list) and len(given) == 1:
        given = given[0]
    if given is None or wanted is None or isinstance(given, list | dict):
        return given is wanted
    if isinstance(wanted, bool):
        return to_alphanumeric(str(given)) in _BOOLEAN_WORDS[wanted]
    if isinstance(wanted, int | float):
        return _is_same_number(given, wanted)
    if isinstance(wanted, datetime.date):
        text = normalize(given) if isinstance(given, str) else str(given)
        dotted = _find_dotted_dates(text, wanted.year) if isinstance(given, str) else []
        return set(_find_dates(text, wanted.year) or dotted) == {wanted}
    if isinstance(wanted, datetime.time):
        return set(_find_times(normalize(str(given)))) == {wanted}
    if _ADDRESS.fullmatch(str(wanted)) and (addresses := _ADDRESS.findall(normalize(str(given)))):
        return set(map(to_alphanumeric, addresses)) == {to_alphanumeric(str(wanted))}
    return to_alphanumeric(str(given)) == to_alphanumeric(str(wanted)) != ""


def _is_mentioned(text: str, wanted: object) -> bool:
    if isinstance(wanted, tuple):
        return any(_is_mentioned(text, one) for one in wanted)
    # Normalizing joins the numbers in "480，119" and in "①480", so the text is also read with them apart.
    apart = re.sub(r"(?<=\d)，(?=\d)|[①-⑳]", " ; ", text)
    if apart != text and _is_mentioned(apart, wanted):
        return True
    text = normalize(text)
    if isinstance(wanted, datetime.date):
        return wanted in _find_dates(text, wanted.year) + _find_dotted_dates(text, wanted.year)
    if isinstance(wanted, datetime.time):
        return wanted in _find_times(text)
    if isinstance(wanted, int | float):
        # In prose a dash before a number is seldom its sign.
        return any(
            _is_close(abs(n), abs(wanted)) for read in (_find_arabic_numbers, _find_chinese_numbers) for n in read(text)
        )
    return to_alphanumeric(str(wanted)) in to_alphanumeric(text)


def same(given: object, wanted: object) -> int:
    """Tell whether `given` equals `wanted`, whose type decides how `given` is read.

    A set matches its items in any order, a list matches them in order, and a tuple matches any one of them.
    """
    return expect(_is_same(given, wanted), wanted, given)


def mentions(text: str, wanted: object) -> int:
    """Tell whether `text` contains a number, date, time or phrase. If `wanted` is a tuple, any one item is enough."""
    return expect(_is_mentioned(text, wanted), wanted, text)
