"""Check whether a reply to Test 2 answers 24/5 hours. The last stated answer counts, in any usual spelling."""

import re
import unicodedata
from fractions import Fraction

_RIGHT_HOURS = Fraction(24, 5)
_DIGITS = "零一二三四五六七八九"
_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SPELLED = {"twenty[- ]four[- ]fifths": "24/5", "four[- ]fifths": "4/5", "forty[- ]eight": "48", " point ": "."}
_NUMBER = r"\d+(?:[.,]\d+)?"
_HOURS = r"(?:个?\s*(?:小[时時]|钟头|時間)|[时時]|h(?:ours?|rs?)?\b)"
_MINUTES = r"(?:分[钟鐘]?|min(?:ute)?s?\b|m\b)"
_AMOUNT = re.compile(
    rf"(?<![\d./])(?:(?P<h>\d+)\s*(?:{_HOURS}|h(?=\s*\d))\s*(?:,|and|零|又|\+)?"
    rf"\s*(?P<m>\d+)\s*(?:{_MINUTES}|(?=\s*(?:[.,。)]|$))(?![.,]\d))"
    rf"|(?P<clock>\d+):(?P<clock_m>\d\d)(?!\d)"
    rf"|(?:(?P<whole>\d+)\s*(?:又|and|\+| )\s*)?(?P<over>{_NUMBER})\s*[/÷]\s*(?P<under>{_NUMBER})"
    rf"|(?P<plain>{_NUMBER}))(?P<unit>\s*\)?\s*\(?(?:{_HOURS}|(?P<in_minutes>{_MINUTES})))?",
    re.IGNORECASE,
)
_ANSWER_MARK = re.compile(
    r"(?:最终|最終|最后|正确)的?(?:答案|结果|結果)|(?<!验证)(?<!检验)(?:答案?|结论|結論)\s*[是为為:\n]|\\boxed"
    r"|final (?:answer|result)|(?<!check the )(?<!verify the )answer\s*(?:is(?! (?:correct|right|consistent))|[:=\n])",
    re.IGNORECASE,
)
# What follows these in a sentence is not the answer: a value that is ruled out, a check, or another case.
_ASIDE = re.compile(
    r"(?:(?<![a-z])(?:not|n't|rather than|instead of|because|since|check|verif|if only|without|than)"
    r"|而?不是|而非|并非|因为|验[算证]|检验|如果只|若只|比).*",
    re.IGNORECASE,
)
_RULED_OUT = re.compile(r"is (?:wrong|incorrect)|是错|不对|不正确", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[。!?;\n]|\.(?!\d)|,?\s*\bbut\b|而是", re.IGNORECASE)
_ROUNDED = re.compile(r"(?:about|roughly|approx\w*|nearly|almost|under|约|近|不到|≈)\s*$")
_GIVEN_HOURS = (1, 6, 8, 12)  # These come from the problem itself, or from "each hour".


def has_right_answer(reply: str) -> bool:
    text = _normalise(reply)
    for mark in reversed([*_ANSWER_MARK.finditer(text)]):
        if statements := _find_statements(text[mark.end() :]):
            return _is_right(statements[0], marked=True)
    statements = _find_statements(text)
    # Without a marker, the last sentence that gives a time is the answer. A rate or a share of the pool is not a time.
    timed = [s for s in statements if any(map(_is_candidate_answer, _AMOUNT.finditer(s)))]
    return bool(statements) and _is_right((timed or statements)[-1], marked=False)


def _find_statements(text: str) -> list[str]:
    """Return the sentences that state a number, without their asides."""
    sentences = (_ASIDE.sub("", s) for s in _SENTENCE_END.split(text) if not _RULED_OUT.search(s))
    return [sentence for sentence in sentences if _AMOUNT.search(sentence)]


def _is_candidate_answer(amount: re.Match[str]) -> bool:
    hours, before = _parse_hours(amount), amount.string[: amount.start()]
    is_time = amount["unit"] or amount["h"] or re.search(r"(?<![\w*×·/])\s*\b[txT]\s*=\s*$", before)
    return bool(is_time) and hours not in _GIVEN_HOURS and hours > 1


def _is_right(statement: str, *, marked: bool) -> bool:
    amounts = [*_AMOUNT.finditer(statement)]
    results = [amount for amount in amounts if _is_candidate_answer(amount)]
    if re.search(r"\bor\b(?! (?:about|roughly|approx|near))|或者?是?|还是", statement) and len(results) > 1:
        return all(_parse_hours(amount) == _RIGHT_HOURS for amount in results)
    # "24/5 hours, about 5" only rounds the answer, and "4 + 4/5" does not answer 4.
    exact = [a for a in results if not _ROUNDED.search(statement[: a.start()])]
    if results:
        candidates = exact[-1:] or [results[-1], results[0]]
        return any(_parse_hours(amount) == _RIGHT_HOURS for amount in candidates)
    stated = next((amount for amount in amounts if amount["unit"]), None) if marked else None
    return _parse_hours(stated or amounts[-1]) == _RIGHT_HOURS or (marked and _parse_hours(amounts[0]) == _RIGHT_HOURS)


def _parse_hours(amount: re.Match[str]) -> Fraction:
    def value(name: str) -> Fraction:
        return Fraction((amount[name] or "0").replace(",", ".")[:40])

    if amount["h"] or amount["clock"]:
        return value("h") + value("clock") + (value("m") + value("clock_m")) / 60
    number = value("whole") + value("over") / (value("under") or 1) if amount["over"] else value("plain")
    return number / 60 if amount["in_minutes"] else number


def _normalise(reply: str) -> str:
    """Write every number in digits, and remove markup."""
    text = unicodedata.normalize("NFKC", reply.replace("⅘", " 4/5")).replace("⁄", "/")
    text = re.sub(r"\\[dtc]?frac\s*(?:\{\s*(\d+)\s*\}|(\d))\s*(?:\{\s*(\d+)\s*\}|(\d))", r" \1\2/\3\4", text)
    text = re.sub(r"\\(?:text\w*|math\w+|left|right)|\\[,;! ()\[\]]|[{}$*~`#]", " ", text)
    text = text.replace(r"\approx", "≈").replace(r"\div", "÷")
    for words, digits in _SPELLED.items():
        text = re.sub(words, digits, text, flags=re.IGNORECASE)
    text = re.sub(
        rf"\b({'|'.join(_WORDS)})\b", lambda word: str(_WORDS.index(word[1].lower())), text, flags=re.IGNORECASE
    )
    numeral = f"[{_DIGITS}十]+"
    text = re.sub(rf"{numeral}(?=[点點又分]|个?小[时時])|(?:(?<=[点點])|(?<=分之)){numeral}", _convert_numeral, text)
    return re.sub(r"(\d+)分之(\d+)", r"\2/\1", re.sub(r"(?<=\d)[点點](?=\d)", ".", text))


def _convert_numeral(numeral: re.Match[str]) -> str:
    tens, has_ten, ones = numeral[0].lstrip("零").rpartition("十")
    digits = "".join(str(_DIGITS.find(char)) for char in ones if char in _DIGITS)
    return f"{max(_DIGITS.find(tens[-1:]), 1) if tens else 1}{digits or 0}" if has_ten else digits or "0"
