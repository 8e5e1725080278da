"""Try out code that an agent wrote. It gets the inputs alone; its results are compared out of its reach."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from taskkit import Work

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


def passes(work: Work, module: str, function: str, groups: dict[str, Calls]) -> dict[str, bool]:
    """Whether each group's calls all give the wanted result."""
    calls = [arguments for group in groups.values() for arguments, _ in group]
    printed = work.run(f"python3 -c {shlex.quote(_CALLER)}", json.dumps([module, function, calls])).stdout
    try:
        results = iter(json.loads(printed.splitlines()[-1]))
    except (IndexError, ValueError, TypeError, RecursionError):
        return dict.fromkeys(groups, False)
    agreed = {name: [_agrees(next(results, ""), wanted) for _, wanted in group] for name, group in groups.items()}
    return {name: all(marks) for name, marks in agreed.items()}


def edited(source: str, old: str, new: str) -> str:
    if old not in source:
        raise ValueError(f"{old!r} is not there")
    return source.replace(old, new)
