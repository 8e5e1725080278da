"""Try out code that an agent wrote. It gets the inputs alone; its results are compared out of its reach."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from taskkit import Work, expect

RAISES = "ValueError"
_CALLER = """
import importlib, json, sys
module, name, calls = json.load(sys.stdin)
function, results = getattr(importlib.import_module(module), name), []
for arguments in calls:
    try:
        results.append(function(*arguments))
    except Exception as error:
        results.append("ValueError" if isinstance(error, ValueError) else repr(error))
print("\\n" + json.dumps(results, default=str))
"""

Calls = Sequence[tuple[Sequence[Any], Any]]


def _agrees(result: Any, wanted: Any) -> bool:
    if isinstance(wanted, float):
        try:
            return abs(float(result) - wanted) < 0.005
        except (TypeError, ValueError, OverflowError):
            return False
    return bool(result == wanted)


def call(work: Work, module: str, function: str, calls: Sequence[Sequence[Any]]) -> list[Any]:
    """Return the result of each call. If the program fails as a whole, each result is the end of its error."""
    ran = work.run(f"python3 -c {shlex.quote(_CALLER)}", json.dumps([module, function, calls]))
    with suppress(IndexError, ValueError, RecursionError):
        results = json.loads(ran.stdout.splitlines()[-1])
        if isinstance(results, list) and len(results) == len(calls):
            return results
    return [f"退出码 {ran.returncode}：{' '.join(ran.stderr[-200:].split())}"] * len(calls)


def passes(work: Work, module: str, function: str, groups: dict[str, Calls]) -> dict[str, int]:
    """Check that each group's calls all give the wanted result. A failure shows the first call that does not."""
    results = iter(call(work, module, function, [arguments for group in groups.values() for arguments, _ in group]))
    marks: dict[str, int] = {}
    for name, group in groups.items():
        tried = [(arguments, wanted, next(results)) for arguments, wanted in group]
        misses = (
            expect(False, f"{wanted} ← {function}{tuple(arguments)}", result)
            for arguments, wanted, result in tried
            if not _agrees(result, wanted)
        )
        marks[name] = next(misses, True)
    return marks


def edited(source: str, old: str, new: str) -> str:
    if old not in source:
        raise ValueError(f"{old!r} is not there")
    return source.replace(old, new)
