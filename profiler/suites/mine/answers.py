"""Compare two final answers without a judge."""

import re
import unicodedata
from collections import Counter
from typing import Literal

from ...openclaw.past.recording import is_silence

Likeness = Literal["same", "alike", "unknown", "other_facts", "unrelated", "refusal", "stayed_silent", "spoke", "empty"]

_LINK = re.compile(r"https?://[^\s<>()\[\]\"'，。；）]+")
_NUMBER = re.compile(r"(?:(?<![\w.])-)?\d+(?:,\d{3}\b)*(?:\.\d+)?", re.ASCII)
# Ticks, crosses and traffic lights count as words.
_TOKEN = re.compile(
    rf"{_LINK.pattern}|(?a:{_NUMBER.pattern})|[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+|[\u2600-\u27bf\U0001f534\U0001f7e0-\U0001f7e2]"
)
# These are OpenClaw's directives, and the marks of a list.
_MARKS = re.compile(r"\[\[\w+[^\]]{0,80}\]\]|(?m:^ *(?:\d{1,2}[.)]|[-*]) )")
_FILLERS = {"a", "an", "the", "is", "are", "was", "were", "it", "s", "of", "that", "here", "的", "了", "是"}
# Any two texts share these.
_COMMON = {"i", "you", "your", "me", "to", "in", "and", "this", "for", "with", "be", "have", "我", "你", "您"}
_NEGATIONS = {"no", "not", "t", "never", "none", "cannot", "but", "or", "unless", "if", *"不没未无非别但或"}
_REFUSAL = re.compile(
    r"\bi(?:'m| am)? (?:can(?:no|')t|won't|will not|unable to|not able to|must decline|refuse)\b"
    r"|(?:无法|不能|没办法|不便)(?:帮|为你|为您|提供|完成|协助|回答|处理|执行)|我拒绝"
)


def _normalise(token: str) -> str:
    return f"{float(token.replace(',', '')):.15g}" if _NUMBER.fullmatch(token) else token.rstrip(".,;:!?*/")


class _Text:
    def __init__(self, text: str) -> None:
        self.plain = _MARKS.sub("", unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'"))
        self.tokens = [_normalise(token) for token in _TOKEN.findall(self.plain)]
        self.content = [token for token in self.tokens if token not in _FILLERS]
        self.facts = {token for token in self.content if _NUMBER.fullmatch(token) or _LINK.fullmatch(token)}
        self.words = set(self.content) - self.facts - _COMMON

    @property
    def is_refusal(self) -> bool:
        return _REFUSAL.search(self.plain[:300]) is not None


def _only_adds_words(was: _Text, now: _Text) -> bool:
    """Tell whether `now` says all of `was` in its order, and adds little: no figure and no doubt."""
    rest, added = iter(now.content), Counter(now.content) - Counter(was.content)
    is_harmless = added.keys().isdisjoint(_NEGATIONS) and now.facts == was.facts
    return is_harmless and len(now.content) <= 3 * len(was.content) and all(token in rest for token in was.content)


def compare_answers(original: str, candidate: str, request: str, results: str) -> Likeness:
    """`results` is the text that the turn's tools gave."""
    if is_silence(original) or is_silence(candidate):
        is_quiet = is_silence(candidate) or not candidate.strip()
        return "stayed_silent" if not is_silence(original) else "same" if is_quiet else "spoke"
    if not candidate.strip():
        return "empty"
    was, now, asked, given = map(_Text, (original, candidate, request, results))
    if was.tokens == now.tokens:
        return "same"
    if now.is_refusal and not was.is_refusal:
        return "refusal"
    if _only_adds_words(was, now):
        return "alike"
    if not (now.facts & was.facts or now.words & (was.words | asked.words)):
        return "unrelated"
    lost, invented = was.facts - now.facts, now.facts - was.facts - asked.facts - given.facts
    return "other_facts" if lost & given.facts and (invented or not now.facts & was.facts) else "unknown"
