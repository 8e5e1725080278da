"""Find a phrase, a number or a plain answer in a reply, in English or Chinese."""

import datetime
import re
from contextlib import suppress

from ._values import _find_arabic_numbers, _find_chinese_numbers, _find_dates, _find_times, normalize

_ONES = [
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SPELLED = re.compile(rf"\b(?:({'|'.join(_TENS)})(?:[- ]({'|'.join(_ONES[1:10])}))?|({'|'.join(_ONES)}))\b")
_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALED = re.compile(rf"(?<![\d.,])(\d{{1,12}}(?:\.\d{{1,9}})?) ({'|'.join(_SCALES)})\b")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"\b({'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\b(\d\d?)(?:st|nd|rd|th)?\b"
_ENGLISH_DATE = re.compile(rf"(?:{_MONTH} {_DAY}|{_DAY}(?: of)? {_MONTH})(?:,? (\d{{4}}))?")
# The parts of a time or a date are no numbers of their own, and neither is a "one" that stands for "a".
_NO_NUMBER = re.compile(
    r"\d+:\d\d(?::\d\d)?|\d{4}-\d\d?-\d\d?|(?<![\w-])one(?= [a-z])|(?<![十百千万亿零第])一(?=[^\W\d十百千万亿点])"
)
_NEGATED = re.compile(r"(?:\b(?:not|never)|n't) (?:a |an |the )?$|(?:[不没未无非]|不是|没有|不太)$")
# A capital before a word in lower case is "A" or "I" in a sentence.
_CHOICE = re.compile(r"(?<![A-Za-z0-9'])([A-Z])(?![A-Za-z0-9']| (?!is\b|because\b)[a-z])")


def flatten(text: str) -> str:
    """Set aside case, width, script, the kinds of white space and quotes, and Markdown's emphasis."""
    text = normalize(text).translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\""))
    return " ".join(re.sub(r"\*\*|`|(?<=\d) (?=%)", "", text).split())


def _find_phrase(text: str, phrase: str) -> list[int]:
    """Letters and digits have to stand as whole words, so that "no" is not found in "know", nor 42 in 42.7."""
    before = r"(?<![a-z0-9])" * bool(re.match("[a-z0-9]", phrase)) + r"(?<!\d[.,])" * phrase[:1].isdigit()
    after = r"(?![a-z0-9])" * bool(re.search("[a-z0-9]$", phrase)) + r"(?![.,]\d)" * phrase[-1:].isdigit()
    return [found.start() for found in re.finditer(before + re.escape(phrase) + after, text)]


def contains(text: str, phrase: str) -> bool:
    return bool(_find_phrase(flatten(text), flatten(phrase)))


def equals(text: str, whole: str) -> bool:
    return flatten(text).rstrip(".。!") == flatten(whole).rstrip(".。!")


def find_numbers(text: str) -> list[float]:
    def spell(found: re.Match[str]) -> str:
        tens = 10 * (_TENS.index(found[1]) + 2) if found[1] else 0
        return str(tens + _ONES.index(found[2] or found[3] or "zero"))

    text = flatten(re.sub(r"(?m)^\s*(?:[-*]|\d+[.)])\s+", "", text))  # A list's marks are neither signs nor answers.
    text = re.sub(r"\bone(?= (?:hundred|thousand|million|billion))", "1", text)
    text = _SPELLED.sub(spell, _NO_NUMBER.sub(" ", text))
    text = _SCALED.sub(lambda found: f"{float(found[1]) * _SCALES[found[2]]:.3f}", text)
    return [*_find_arabic_numbers(text), *_find_chinese_numbers(text)]


def _has_date(text: str, wanted: datetime.date) -> bool:
    def rewrite(found: re.Match[str]) -> str:
        return f"{found[5] or wanted.year}-{_MONTHS.index(found[1] or found[4]) + 1}-{found[2] or found[3]}"

    return wanted in _find_dates(_ENGLISH_DATE.sub(rewrite, text), wanted.year)


def gives_answer(text: str, answer: str) -> bool:
    """Tell whether a reply gives this date, time, choice or phrase, and does not merely deny it."""
    flat = flatten(text)
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", answer):
            return _has_date(flat, datetime.date.fromisoformat(answer))
        if re.fullmatch(r"\d\d?:\d\d", answer):
            return datetime.time.fromisoformat(answer.zfill(5)) in _find_times(flat)
    if re.fullmatch("[A-Z]", answer):
        return equals(text, answer) or _CHOICE.findall(text)[:1] == [answer]
    return any(not _NEGATED.search(flat[max(at - 12, 0) : at]) for at in _find_phrase(flat, flatten(answer)))
