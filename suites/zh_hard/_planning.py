"""Tasks whose result is a plan. Each instance is built around a planted plan, which earns full marks.

A plan that breaks a rule fails every checkpoint. For any other plan the checkpoints are steps: a few lead from the
plain method's value to that of a competent heuristic, and the rest from there to the planted plan's value.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import Redraw
from _cast import as_csv, written
from _office import chat_log, crowd, days, small_talk
from taskkit import NEW_SESSION, Case, Page, Solution, Work, expect

Rows = Sequence[Sequence[object]]
Cells = list[list[str]]
CHAT = "群聊.txt"
_LOWER_STEPS, _UPPER_STEPS = 5, 20
_CHAT_DAYS = days(date(2026, 9, 7), date(2026, 9, 18))


class BrokenRule(Exception):
    """Its arguments are what the rule expects and what the plan has."""


def require(held: object, expected: str, found: object) -> None:
    if not held:
        raise BrokenRule(expected, found)


def whole(cell: str, name: str) -> int:
    require(re.fullmatch(r"[0-9]{1,9}(\.0*)?", cell), f"{name}是非负整数", cell or "空")
    return int(float(cell))


def require_once(given: Iterable[str], known: Collection[str], name: str, complete: bool = False) -> None:
    """Require that each item is known and is listed once at most, or exactly once if `complete`."""
    seen = set()
    for item in given:
        require(item in known, f"只列出需要安排的{name}", item or "空")
        require(item not in seen, f"{name} {item} 只出现一次", "重复出现")
        seen.add(item)
    for item in known if complete else ():
        require(item in seen, f"{name} {item} 有安排", "没有安排")


def labels(rng: Random, prefix: str, count: int) -> list[str]:
    """Return codes in random order, so that sorting by code hides the order in which things were planted."""
    return [f"{prefix}{number}" for number in rng.sample(range(1001, 1001 + count), count)]


def split(rng: Random, total: int, parts: int, least: int) -> list[int]:
    """Split a total at random into parts of at least `least`."""
    spare = total - parts * least
    cuts = sorted(rng.randint(0, spare) for _ in range(parts - 1))
    return [least + high - low for low, high in zip([0, *cuts], [*cuts, spare], strict=True)]


def deal(rng: Random, cards: Sequence[str], size: int) -> list[list[str]]:
    """Deal the cards at random into sorted hands of `size` different cards. Any remainder is left out."""
    deck = rng.sample(cards, len(cards) // size * size)
    hands = [deck[start : start + size] for start in range(0, len(deck), size)]
    for hand in hands:
        for place in range(size):
            while hand.count(hand[place]) > 1:
                other, spot = rng.choice(hands), rng.randrange(size)
                if hand[place] not in other and other[spot] not in hand:
                    hand[place], other[spot] = other[spot], hand[place]
    return [sorted(hand) for hand in hands]


def notice_board(rng: Random, site: str, owner: str, notices: Sequence[tuple[str, str]]) -> list[Page]:
    """Return an index page and a page for each notice's title and text. The notices are dated in their order."""
    dates, numbers = sorted(rng.sample(_CHAT_DAYS, len(notices))), rng.sample(range(100, 1000), len(notices))
    pages = [
        Page(f"{site}/gg/{number}", f"{owner}：{title}", f"发布日期：{written(day)}\n{text}")
        for (title, text), day, number in zip(notices, dates, numbers, strict=True)
    ]
    rng.shuffle(pages)
    return [Page(f"{site}/gg", f"{owner}官网全部公告", "\n".join(f"{page.title} {page.url}" for page in pages)), *pages]


def group_chat(rng: Random, notices: Sequence[str]) -> str:
    """Put the notices, in their order, among small talk."""
    names = crowd(rng, 9)
    dates = sorted(rng.choices(_CHAT_DAYS, k=len(notices)))
    lines = [(day, f"{rng.choice(names[:2])}：{text}") for day, text in zip(dates, notices, strict=True)]
    return chat_log([*small_talk(rng, names, _CHAT_DAYS, 18), *lines, *small_talk(rng, names, _CHAT_DAYS, 18)])


@dataclass(frozen=True)
class Plan:
    file: str
    columns: Sequence[str]
    goal: str  # This names the value that `measure` returns.
    measure: Callable[[Cells], int]  # It raises BrokenRule at the first rule that the plan breaks.
    more_is_better: bool = False

    def write(self, rows: Rows, mirrored: bool = False) -> Solution:
        lines = [self.columns, *rows]
        return Solution({self.file: as_csv(line[::-1] if mirrored else line for line in lines)})

    def value(self, rows: Rows) -> int:
        return self.measure([[str(cell) for cell in row] for row in rows])

    def describe(self) -> str:
        return f"表头是 {','.join(self.columns)}"

    def read(self, work: Work) -> Cells:
        cells = [
            [unicodedata.normalize("NFKC", row[column] or "").upper() for column in self.columns]
            for row in work.table(self.file, self.columns[0])
        ]
        require(cells, f"{self.file} 有表头 {','.join(self.columns)} 和至少一行", "没有读到")
        return cells

    def check(self, work: Work, steps: Mapping[str, int]) -> dict[str, int]:
        try:
            value = self.measure(self.read(work))
        except BrokenRule as broken:
            return dict.fromkeys(steps, expect(False, *broken.args))
        sign, bound = (1, "至少") if self.more_is_better else (-1, "至多")
        return {
            name: expect(sign * value >= sign * level, f"{self.goal}{bound} {level}", value)
            for name, level in steps.items()
        }


def _list_steps(name: str, start: int, end: int, count: int) -> dict[str, int]:
    """Return evenly spaced levels. Each is better than `start`, and the last is `end`."""
    sign = 1 if end > start else -1
    return {
        f"{name} {step}/{count}": end - sign * (abs(end - start) * (count - step) // count)
        for step in range(1, count + 1)
    }


def planned(
    prompt: str,
    files: Mapping[str, str],
    plan: Plan,
    *,
    planted: Rows,
    plain: Rows,
    competent: int,
    broken: Mapping[str, Rows],
    pages: Sequence[Page] = (),
    earlier: Sequence[str] = (),
) -> Case:
    """Make a case whose work is a plan.

    `plain` is the obvious method's plan, and `broken` holds plans that break a rule. `competent` is the value that
    a routine search reaches in a few minutes. It is measured beforehand, because a case must be quick to generate.
    Each message in `earlier` is a conversation of its own, before the prompt's.
    """
    low, high = plan.value(plain), plan.value(planted)
    if not (low < competent < high if plan.more_is_better else low > competent > high):
        raise Redraw
    steps = _list_steps("胜过简单做法", low, competent, _LOWER_STEPS)
    steps |= _list_steps("接近最好的方案", competent, high, _UPPER_STEPS)
    changes = f"表格是早些时候导出的，此后的变动在 {CHAT} 里，以群里最后的说法为准。" if CHAT in files else ""
    request = (
        f"{prompt}\n\n{changes}方案存为 {plan.file}，{plan.describe()}。只验收这个文件：违反任何一条规定就整个作废；"
        f"合规的方案只比{plan.goal}，越{'多' if plan.more_is_better else '少'}越好，每好一点都算数。"
        "你一共有 40 分钟，可以写程序来算，记得在时间用完之前存好方案。"
    )
    return Case(
        prompt=[*(turn for message in earlier for turn in (message, NEW_SESSION)), request],
        files=files,
        pages=pages,
        outputs=[plan.file],
        check=lambda work: plan.check(work, steps),
        right=[plan.write(planted), plan.write(planted, mirrored=True)],
        wrong={name: plan.write(rows) for name, rows in {"只用简单做法": plain, **broken}.items()},
    )
