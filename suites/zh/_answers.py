"""Tasks whose result is a few facts in a JSON file, with a checkpoint for each."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, time
from random import Random
from typing import Any

from _cast import in_wan, traditional, wide, written
from taskkit import Case, Page, Solution, same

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


def answered(
    prompt: str | Sequence[str],
    asked: Mapping[str, tuple[str, Any]],
    wrong: Mapping[str, Mapping[str, Any]],
    files: Mapping[str, str | bytes] | None = None,
    pages: Sequence[Page] = (),
    solver: str = "",
) -> Case:
    """`asked` gives each key's meaning and value, and `wrong` the values that each mistake leads to.

    `solver` is a Python program that works the answer out from the files alone.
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
    return Case(
        prompt=[*earlier, last],
        files=files or {},
        pages=pages,
        outputs=[RESULT],
        check=lambda work: {key: same(work.json(RESULT)[key], value) for key, value in answer.items()},
        right=right,
        wrong={name: _file({**answer, **values}) for name, values in wrong.items()},
    )


def cited(text: str) -> set[str]:
    return {url.rstrip("./_") for url in re.findall(r"https?://[\w./-]+", text, re.ASCII)}
