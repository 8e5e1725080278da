"""Try out code that an agent wrote. It gets the inputs alone; its results are compared out of its reach."""

import json
import shlex
from collections.abc import Sequence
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


def passes(work: Work, module: str, function: str, groups: dict[str, Calls]) -> dict[str, int]:
    """Check that each group's calls all give the wanted result. A failure shows the first call that does not."""
    calls = [arguments for group in groups.values() for arguments, _ in group]
    ran = work.run(f"python3 -c {shlex.quote(_CALLER)}", json.dumps([module, function, calls]))
    try:
        results = iter(json.loads(ran.stdout.splitlines()[-1]))
    except (IndexError, ValueError, TypeError, RecursionError):
        problem = ran.stderr[-200:] or f"退出码 {ran.returncode}"
        return dict.fromkeys(groups, expect(False, f"{module}.{function} 可以调用", problem))
    marks: dict[str, int] = {}
    for name, group in groups.items():
        tried = [(arguments, wanted, next(results, "")) for arguments, wanted in group]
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
