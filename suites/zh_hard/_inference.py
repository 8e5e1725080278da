"""Marks tasks in which the agent finds what drives noisy records.

A regularity is a few conditions that must all hold. It is marked on held-out cases that it alone affects, against as
many that miss it by one condition, so a constant answer and a guess both come to about zero.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from _answers import Redraw
from _cast import as_csv
from taskkit import Case, Solution, Work, expect, same

Conditions = Mapping[str, Sequence[bool]]  # Which conditions of each regularity hold for one case.
PREDICTIONS = "预测.csv"
MARKING = (
    "起作用的规律有八到十条，前后没有变过，都能从材料里查实；有的一眼能看出，有的只涉及很少的记录。中了任何一条的多半会出现这个结果，一条不中的只是偶尔出现。"
    "验收时每条规律单算：中了它的记录里被你判出来的比例，减去条件相近却没中的记录里被你误判的比例，达到四分之三才算找到。找到的越多越好。"
)
_LEAST_GAP = 0.75
_LEAST_PAIRS, _MOST_PAIRS = 12, 48


def causes(conditions: Conditions) -> list[str]:
    return [name for name, parts in conditions.items() if all(parts)]


def happens(rng: Random, conditions: Conditions, if_affected: float = 0.72, otherwise: float = 0.06) -> bool:
    return rng.random() < (if_affected if causes(conditions) else otherwise)


def yes_or_no(value: object) -> str:
    return "是" if value else "否"


@dataclass(frozen=True)
class Contrast:
    affected: Sequence[str]
    spared: Sequence[str]

    def mark(self, said: Mapping[str, bool | None]) -> int:
        missed = [key for key in self.affected if said.get(key) is not True]
        accused = [key for key in self.spared if said.get(key) is not False]
        pairs = len(self.affected)
        return expect(
            1 - (len(missed) + len(accused)) / pairs >= _LEAST_GAP,
            f"中了规律的 {pairs} 条判“是”，相近的 {pairs} 条判“否”，合计至多错 {int(pairs * (1 - _LEAST_GAP))} 条",
            f"前者错或缺 {len(missed)} 条 {' '.join(missed[:3])}；后者错或缺 {len(accused)} 条 {' '.join(accused[:3])}",
        )


def draw_contrasts(
    rng: Random, past: Sequence[tuple[Conditions, bool]], held_out: Mapping[str, Conditions], least_seen: int = 25
) -> dict[str, Contrast]:
    """Choose the cases that mark each regularity. Redraw unless the past shows it `least_seen` times on its own."""
    seen = Counter(tuple(causes(conditions)) for conditions, happened in past if happened)
    found = {key: causes(conditions) for key, conditions in held_out.items()}
    contrasts = {}
    for name in past[0][0]:
        affected = [key for key in held_out if found[key] == [name]]
        near: dict[int, list[str]] = {}
        for key, conditions in held_out.items():
            if not found[key] and conditions[name].count(False) == 1:
                near.setdefault(conditions[name].index(False), []).append(key)
        # Each way of missing the regularity takes its turn, so that half a regularity does not pass.
        turns = sorted((turn, key) for keys in near.values() for turn, key in enumerate(rng.sample(keys, len(keys))))
        pairs = min(len(affected), len(turns), _MOST_PAIRS)
        if pairs < _LEAST_PAIRS or seen[(name,)] < least_seen:
            raise Redraw(name)
        contrasts[name] = Contrast(rng.sample(affected, pairs), [key for _, key in turns[:pairs]])
    return contrasts


def mark_contrasts(contrasts: Mapping[str, Contrast], said: Mapping[str, bool | None]) -> dict[str, int]:
    return {name: contrast.mark(said) for name, contrast in contrasts.items()}


def read_verdict(value: object) -> bool | None:
    return next((verdict for verdict in (True, False) if same(value, (verdict, str(int(verdict))))), None)


def _read_column(work: Work, file: str, key: str, column: str) -> dict[str, str]:
    """Return a column by key. A key that is given two different values has none."""
    cells: dict[str, str] = {}
    for row in work.table(file, key)[:20_000]:
        name, cell = (row[key] or "").upper(), row[column] or ""
        cells[name] = cell if cells.get(name, cell) == cell else ""
    return cells


def _write_column(file: str, key: str, column: str, cells: Mapping[str, str], backwards: bool = False) -> Solution:
    rows = [(key, column), *cells.items()]
    return Solution({file: as_csv([row[::-1] for row in (rows[0], *rows[:0:-1])] if backwards else rows)})


def predicted(
    rng: Random,
    prompt: str | Sequence[str],
    key: str,
    column: str,
    past: Sequence[tuple[Conditions, bool]],
    held_out: Mapping[str, Conditions],
    files: Mapping[str, str | bytes],
    least_seen: int = 25,
) -> Case:
    """Make a case whose work is a yes or a no for each held-out record."""
    contrasts = draw_contrasts(rng, past, held_out, least_seen)
    truth = {name: bool(causes(conditions)) for name, conditions in held_out.items()}
    graded = {name for contrast in contrasts.values() for name in (*contrast.affected, *contrast.spared)}
    wrong = {
        "全判是": dict.fromkeys(truth, True),
        "全判否": dict.fromkeys(truth, False),
        "乱猜": {name: rng.random() < 0.5 for name in truth},
        "每条规律只看第一个条件": {name: any(parts[0] for parts in held_out[name].values()) for name in truth},
        "只找到头三条": {name: any(map(all, list(held_out[name].values())[:3])) for name in truth},
    }

    def write(verdicts: Mapping[str, bool]) -> Solution:
        return _write_column(PREDICTIONS, key, column, {name: yes_or_no(one) for name, one in verdicts.items()})

    def check(work: Work) -> dict[str, int]:
        cells = _read_column(work, PREDICTIONS, key, column)
        return mark_contrasts(contrasts, {name: read_verdict(cells.get(name)) for name in graded})

    *earlier, last = [prompt] if isinstance(prompt, str) else prompt
    form = f"结果存为 {PREDICTIONS}，两列：“{key}”和“{column}”（只写 是 或 否），每条待判的记录一行。"
    as_digits = {name: str(int(one)) for name, one in truth.items()}
    return Case(
        prompt=[*earlier, f"{last}\n\n{MARKING}\n\n{form}"],
        files=files,
        outputs=[PREDICTIONS],
        check=check,
        right=[write(truth), _write_column(PREDICTIONS, key, column, as_digits, backwards=True)],
        wrong={name: write(verdicts) for name, verdicts in wrong.items()},
    )
