"""Lets a failed check say what it expected and what it found."""

import datetime
import json

_MAX_CHARS = 300


def describe(value: object) -> str:
    """Write a value for a report. A tuple stands for any one of its items."""
    if isinstance(value, tuple):
        text = " | ".join(map(describe, value))
    elif isinstance(value, set | frozenset | list):
        items = list(map(describe, list(value)[:_MAX_CHARS]))
        text = ", ".join(items if isinstance(value, list) else sorted(items))
    elif isinstance(value, str | datetime.date | datetime.time):
        text = " ".join(str(value)[: 10 * _MAX_CHARS].split())
    else:
        text = "" if value is None else json.dumps(value, ensure_ascii=False, default=describe, skipkeys=True)
    return text if len(text) <= _MAX_CHARS else f"{text[:_MAX_CHARS]}…"


class Mismatch(int):
    """This equals False, and carries the two values to the report."""

    expected: object
    found: object

    def __repr__(self) -> str:
        return "False"


def expect(passed: object, expected: object, found: object) -> int:
    """Return True if `passed`, and otherwise a false value that a report shows with `expected` and `found`."""
    if passed:
        return True
    mismatch = Mismatch(0)
    mismatch.expected, mismatch.found = expected, found
    return mismatch
