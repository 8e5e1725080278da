"""Builds the case of a task that was written in YAML, and is given here as JSON."""

import base64
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ._case import Case, Solution
from ._mismatch import expect
from ._values import _find_arabic_numbers, _find_chinese_numbers, normalize
from ._work import Work, decode_text

Json = dict[str, Any]
_ROUNDING = 1e-9


def _flatten(text: str) -> str:
    """Set aside case, width, script, the kind of white space, and Markdown's emphasis."""
    return " ".join(re.sub(r"\*\*|`", "", normalize(text)).split())


def _contains(text: str, phrase: str) -> bool:
    """A phrase in letters or digits has to stand as whole words, so that "no" is not found in "know"."""
    phrase = _flatten(phrase)
    before, after = (r"(?<![a-z0-9])" if re.match("[a-z0-9]", phrase) else ""), r"(?![a-z0-9])"
    return bool(
        re.search(before + re.escape(phrase) + (after if re.search("[a-z0-9]$", phrase) else ""), _flatten(text))
    )


def _has_number(text: str, wanted: float, tolerance: float) -> bool:
    text = _flatten(re.sub(r"(?m)^\s*(?:[-*]|\d+[.)])\s+", "", text))  # A list's marks are neither signs nor answers.
    found = (*_find_arabic_numbers(text), *_find_chinese_numbers(text))
    return any(abs(number - wanted) <= tolerance + _ROUNDING for number in found)


def _format_number(number: float) -> str:
    return format(Decimal(str(number)).normalize(), "f")


def _describe(check: Json) -> str:
    if check["kind"] != "number":
        return str(check["value"])
    return _format_number(check["value"]) + (f" ± {check['tolerance']:g}" if check["tolerance"] else "")


def _holds(check: Json, text: str) -> bool:
    match check["kind"], check["value"]:
        case "contains", phrase:
            return _contains(text, phrase)
        case "not_contains", phrase:
            return not _contains(text, phrase)
        case "equals", whole:
            return _flatten(text) == _flatten(whole)
        case "pattern", pattern:
            return re.search(pattern, text, re.MULTILINE) is not None
        case "number", number:
            return _has_number(text, number, check["tolerance"])
    return True  # The file only has to be written.


def _run_check(check: Json, work: Work, given: Mapping[str, bytes], prompts: list[str]) -> object:
    kind, value, file = check["kind"], check["value"], check.get("file")
    if kind == "tool":
        return expect(value in work.tools, value, list(dict.fromkeys(work.tools)))
    text = work.text(file) if file else work.reply
    # An empty answer, an untouched file and a copy of the prompt are no work.
    unworked = ("", decode_text(given.get(file or "", b"")), "\n\n".join(prompts))
    passed = _flatten(text) not in map(_flatten, unworked) and _holds(check, text)
    return expect(passed, f"¬ {value}" if kind == "not_contains" else _describe(check), text)


def _name(check: Json) -> str:
    place = f"{check['file']}: " if "file" in check and check["kind"] != "written" else ""
    return f"{place}{check['kind']} {_describe(check)[:60]}"


def _build_solution(checks: list[Json]) -> Solution:
    """Put together work that has all that is expected. If it fails, the checks contradict each other."""

    def write(file: str | None) -> str:
        own = [check for check in checks if check.get("file") == file]
        parts = [c["value"] for c in own if c["kind"] == "contains"]
        parts += [_format_number(c["value"]) for c in own if c["kind"] == "number"]
        return next((str(c["value"]) for c in own if c["kind"] == "equals"), "; ".join(["✓", *parts]))

    files = {check["file"]: write(check["file"]) for check in checks if "file" in check}
    return Solution(files, reply=write(None), tools=[check["value"] for check in checks if check["kind"] == "tool"])


def build_case(declared: Json) -> Case:
    files = {name: base64.b64decode(content) for name, content in declared["files"].items()}
    checks, prompts = declared["checks"], declared["prompts"]
    names = [_name(check) for check in checks]
    named = {
        name if names.count(name) == 1 else f"{name} ({n})": c
        for n, (name, c) in enumerate(zip(names, checks, strict=True), 1)
    }
    can_solve = checks and not any(check["kind"] == "pattern" for check in checks)
    return Case(
        prompt=prompts,
        files=files,
        outputs=declared["outputs"],
        check=(lambda work: {name: _run_check(one, work, files, prompts) for name, one in named.items()})
        if checks
        else None,
        right=[_build_solution(checks)] if can_solve else [],
    )
