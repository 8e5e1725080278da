"""Builds the case of a task that was written in YAML, and is given here as JSON."""

import base64
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ._case import Case, Solution
from ._mismatch import expect
from ._prose import contains, equals, find_numbers, flatten, gives_answer
from ._work import Work, decode_text

Json = dict[str, Any]
_ROUNDING = 1e-9
# A report shows these as they are, so they follow the language of the prompt.
_WORDS = {
    "without": ("anything without: ", "不含："),
    "empty": ("", ""),
    "no_file": ("(the file is missing or empty)", "（文件不存在或为空）"),
    "untouched": ("(the file was not changed)", "（文件没有改动）"),
    "copied": ("(a copy of the prompt)", "（照抄了题目）"),
}


def _format_number(number: float) -> str:
    return format(Decimal(str(number)).normalize(), "f")


def _describe(check: Json) -> str:
    if check["kind"] != "number":
        return str(check["value"])
    return _format_number(check["value"]) + (f" ± {check['tolerance']:g}" if check["tolerance"] else "")


def _holds(check: Json, text: str) -> bool:
    match check["kind"], check["value"]:
        case "answer", answer:
            return gives_answer(text, answer)
        case "contains", phrase:
            return contains(text, phrase)
        case "not_contains", phrase:
            return not contains(text, phrase)
        case "equals", whole:
            return equals(text, whole)
        case "pattern", pattern:
            return re.search(pattern, text, re.MULTILINE) is not None
        case "number", number:
            return any(abs(found - number) <= check["tolerance"] + _ROUNDING for found in find_numbers(text))
    return True  # The file only has to be written.


def _run_check(check: Json, work: Work, given: Mapping[str, bytes], prompts: list[str]) -> object:
    kind, value, file = check["kind"], check["value"], check.get("file")
    if kind == "tool":
        return expect(value.lower() in map(str.lower, work.tools), value, list(dict.fromkeys(work.tools)))
    text = work.text(file) if file else work.reply
    words = {name: both[bool(re.search("[\u4e00-\u9fff]", prompts[0]))] for name, both in _WORDS.items()}
    expected = words["without"] + value if kind == "not_contains" else _describe(check)
    unworked = {"empty": "", "untouched": decode_text(given.get(file or "", b"")), "copied": "\n\n".join(prompts)}
    if reason := next((name for name, content in unworked.items() if flatten(content) == flatten(text)), None):
        return expect(False, expected, words["no_file" if file and reason == "empty" else reason])
    numbers = list(map(_format_number, find_numbers(text))) if kind == "number" else []
    return expect(_holds(check, text), expected, numbers or text)


def _name(check: Json) -> str:
    place = f"{check['file']}: " if "file" in check and check["kind"] != "written" else ""
    return f"{place}{check['kind']} {_describe(check)[:60]}"


def _build_solution(checks: list[Json]) -> Solution:
    """Put together work that has all that is expected. If it fails, the checks contradict each other."""

    def write(file: str | None) -> str:
        own = [check for check in checks if check.get("file") == file]
        parts = [c["value"] for c in own if c["kind"] in ("answer", "contains")]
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
