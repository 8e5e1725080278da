"""Tasks whose result is a few facts in a JSON file, with a checkpoint for each."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, time
from random import Random
from typing import Any

from _cast import in_wan, traditional, wide, written
from taskkit import Case, Page, Solution, Work, expect, length, same

RESULT = "结果.json"


class Redraw(Exception):
    """With these numbers, a trap would not matter, or the answer would be a tie."""


def redrawn(make: Callable[[Random], Case]) -> Callable[[Random], Case]:
    def until_fair(rng: Random) -> Case:
        for _ in range(200):
            try:
                return make(rng)
            except Redraw:
                continue
        raise RuntimeError("no fair drawing was found")

    return until_fair


def best(amounts: Mapping[Any, float]) -> Any:
    first, second = sorted(amounts, key=lambda name: -amounts[name])[:2]
    if amounts[first] == amounts[second]:
        raise Redraw
    return first


def _plainly(value: Any) -> Any:
    if isinstance(value, tuple):
        return _plainly(value[0])
    return sorted(value) if isinstance(value, set) else str(value) if isinstance(value, date | time) else value


def _otherwise(value: Any) -> Any:
    if isinstance(value, tuple):
        return _otherwise(value[-1])
    if isinstance(value, set):
        return "、".join(map(_otherwise, sorted(value, reverse=True)))
    if isinstance(value, bool):
        return "是" if value else "否"
    if isinstance(value, date):
        return written(value)
    if isinstance(value, time):
        return f"{'下午' if value.hour > 12 else '上午'}{value.hour % 12}点{'半' if value.minute == 30 else ''}"
    if isinstance(value, int | float):
        return in_wan(value) if abs(value) >= 10_000 else wide(f"{value:,}")
    return value + "/" if value.startswith("https") else traditional(value)


def _file(answer: Mapping[str, Any]) -> Solution:
    return Solution({RESULT: json.dumps({key: _plainly(value) for key, value in answer.items()}, ensure_ascii=False)})


def _explained(value: Any) -> Any:
    """Write a value with a remark beside it, as a careful person might."""
    plain = _plainly(value)
    if isinstance(plain, list):
        return "和".join(f"{item}（已核对，无误）" for item in plain)
    return f"[出处]({plain}#top)" if str(plain).startswith("https") else f"{plain}（已核对 2 遍）"


def look_up(found: Mapping[str, Any], key: str) -> Any:
    """Return a key's value. The keys may be grouped under headings, and a value may come with its unit or reason."""
    value = found[key]
    if value is None:
        grouped = [group[key] for group in found.values() if isinstance(group, dict) and group[key] is not None]
        value = grouped[0] if len(grouped) == 1 else None
    if isinstance(value, dict):
        inner = [value[name] for name in ("值", "答案", "数值", "value") if value[name] is not None]
        unit = value["单位"] or value["unit"] or ""
        return value if len(inner) != 1 else f"{inner[0]}{unit}" if unit else inner[0]
    return value


def titled(name: str, *roles: str) -> list[str]:
    """Return the ways of naming a person with a title or a role."""
    return [f"{name}先生", f"{name}女士", *(form for role in roles for form in (role + name, f"{name}，{role}"))]


def answered(
    prompt: str | Sequence[str],
    asked: Mapping[str, tuple[str, Any]],
    wrong: Mapping[str, Mapping[str, Any]],
    files: Mapping[str, str | bytes] | None = None,
    pages: Sequence[Page] = (),
    solver: str = "",
    also: Mapping[str, Sequence[Any]] | None = None,
) -> Case:
    """`asked` gives each key's meaning and value, and `wrong` the values that each mistake leads to.

    `solver` is a Python program that works the answer out from the files alone. `also` gives other right values of
    a key, such as a short name. Each of them is tried as a right solution.
    """
    answer = {key: value for key, (_, value) in asked.items()}
    if any(all(same(_plainly(value), answer[key]) for key, value in one.items()) for one in wrong.values()):
        raise Redraw
    form = "\n".join(f"- {key}：{meaning}" for key, (meaning, _) in asked.items())
    *earlier, last = [prompt] if isinstance(prompt, str) else prompt
    last += f"\n\n把结果写成一个 JSON 对象，存为 {RESULT}。用下面这些键，值只写答案本身：\n{form}"
    pairs = "，\n".join(f"“{traditional(key)}”：“{_otherwise(value)}”" for key, value in reversed(answer.items()))
    right = [_file(answer), Solution({RESULT: f"```json\n{{{pairs}}}\n```"})]
    right += [Solution({"solve.py": solver}, run="python3 solve.py")] if solver else []
    others = also or {}
    right += [
        _file({key: _explained(value) for key, value in answer.items()}),
        _file({"结果": {key: {"值": _plainly(value), "说明": "见材料"} for key, value in answer.items()}}),
        *(_file({**answer, key: value}) for key, values in others.items() for value in values),
    ]

    def check(work: Work) -> dict[str, int]:
        found = {key: look_up(work.json(RESULT), key) for key in answer}
        return {
            key: expect(same(found[key], (value, *others.get(key, ()))), value, found[key])
            for key, value in answer.items()
        }

    return Case(
        prompt=[*earlier, last],
        files=files or {},
        pages=pages,
        outputs=[RESULT],
        check=check,
        right=right,
        wrong={name: _file({**answer, **values}) for name, values in wrong.items()},
    )


def cited(text: str) -> set[str]:
    """Return the pages that a text links to, with or without https://. A site's bare name cites no page."""
    found = re.findall(r"https?://([\w./-]+)|(?<![\w.-])([\w.-]+\.example/[\w./-]+)", text, re.ASCII)
    addresses = ((full or bare).rstrip("./_-").lower() for full, bare in found)
    return {f"https://{address}" for address in addresses if "/" in address or not address.endswith(".example")}


def every(*marks: int) -> int:
    """Return the first check that failed, which `all` would reduce to False."""
    return next((mark for mark in marks if not mark), True)


def within(text: str, most: int, least: int = 1) -> int:
    """Check the length of a text as its reader sees it, without Markdown's marks."""
    count = length(re.sub(r"(?m)^[\s|:-]+$|^[ \t]*(?:#+|>|[-*]) |\*\*|\|", "", text))
    return expect(least <= count <= most, f"{least} 到 {most} 字", f"{count} 字")
