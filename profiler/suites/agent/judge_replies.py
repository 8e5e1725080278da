"""Find the score in a judge's reply. Judges often ignore the format that they were asked for."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...core.json_access import Json, get_dict
from ..run_format import ScorePart

_TOTALS = ("total", "score", "overall_score", "completionScore", "total_score", "overall")
_CRITERIA = ("scores", "criteria_scores", "criterion_scores")
_NOTES = ("notes", "justification", "reasoning")
_PROSE = re.compile(
    r"(?i)(?:total|overall|final)(?: ?score)?[*:： ]{0,8}(0\.\d+|1\.0+)(?![\d%]|\s*(?:/|out of)\s*(?!1(?!\d)))"
)
_MAX_CHARS, _MAX_TRIES = 200_000, 2000


def find_objects(text: str) -> Iterator[Json]:
    """Find the outermost JSON objects. Those inside one that is broken or cut short are only a part of a verdict."""
    decoder, at, broken = json.JSONDecoder(strict=False), 0, False
    for _ in range(_MAX_TRIES):
        if not (found := re.compile(r'\{\s*"').search(text, at)):
            return
        try:
            content, at = decoder.raw_decode(text, found.start())
            if not (broken and re.search(r'("\s*:|[,\[])\s*$', text[max(found.start() - 80, 0) : found.start()])):
                yield content
        except json.JSONDecodeError as error:
            at, broken = max(error.pos, found.end()), True
        except (RecursionError, ValueError):
            return


def parse_number(value: Any) -> float | None:
    if isinstance(value, dict):
        return next((parse_number(value[key]) for key in ("score", "value", "weighted_score") if key in value), None)
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return float(value)
    return None


def _read_criteria(reply: Json) -> dict[str, float]:
    named: Json = {}
    for given in (reply.get(key) for key in _CRITERIA):
        for place, item in enumerate(given if isinstance(given, list) else [], 1):
            names = (get_dict(item).get(key) for key in ("name", "criterion", "label"))
            named[str(next(filter(None, names), f"criterion_{place}"))] = item
        named |= get_dict(given)
    named |= {key: value for key, value in reply.items() if re.fullmatch(r"(?i)criterion\d+", key)}
    return {name: mark for name, value in named.items() if (mark := parse_number(value)) is not None}


def _read_score(reply: Json) -> tuple[float | None, dict[str, float]]:
    marks = _read_criteria(reply)
    stated = next((total for key in _TOTALS if (total := parse_number(reply.get(key))) is not None), None)
    summed = stated is not None and stated > 1 and all(0 <= mark <= 1 for mark in marks.values())
    return (sum(marks.values()) / len(marks) if marks and (stated is None or summed) else stated), marks


def read(text: str) -> ScorePart:
    text = re.sub(r"(?s)^.*</think>", "", text[-_MAX_CHARS:])
    replies = [reply for reply in find_objects(text) if _read_score(reply)[0] is not None]
    if replies:
        reply = next((reply for reply in reversed(replies) if "scores" in reply), replies[-1])
        total, marks = _read_score(reply)
        notes = next((str(reply[key])[:4000] for key in _NOTES if reply.get(key)), None)
    elif prose := _PROSE.findall(text):
        total, marks, notes = float(prose[-1]), {}, text.strip()[:4000]
    else:
        return ScorePart(problem="judge_unreadable", notes=text.strip()[:300] or None)
    marks = {name: mark for name, mark in marks.items() if math.isfinite(mark) and abs(mark) < 1e12}
    if total is None or not 0 <= total <= 1:
        return ScorePart(checks=marks, problem="out_of_range", notes=f"{total:g}")
    return ScorePart(score=total, checks=marks, notes=notes)
