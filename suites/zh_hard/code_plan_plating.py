from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from _answers import redrawn
from _cast import as_csv
from _planning import CHAT, Cells, Plan, Rows, group_chat, labels, planned, require, require_once, whole
from taskkit import Case

TITLE = "给不能等料的电镀线排产"
TITLE_EN = "Schedule a plating line on which no batch can wait"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_TANKS = "ABCDEFGH"
_TICK_MINUTES, _TICKS = 10, 720
_MOST_STEPS, _LONGEST_STEP_TICKS = 6, 4
_COMPETENT_LEFT_MINUTES = 8000


class Step(NamedTuple):
    tank: str
    ticks: int


def _list_slots(steps: list[Step], start: int) -> list[tuple[str, int]]:
    tanks = [step.tank for step in steps for _ in range(step.ticks)]
    return [(tank, tick) for tick, tank in enumerate(tanks, start)]


@dataclass(frozen=True)
class Line:
    batches: dict[str, list[Step]]
    closed: list[tuple[str, int]]  # A tank, and the ticks at which it is being cleaned.

    def measure_left(self, cells: Cells) -> int:
        require_once((batch for batch, _ in cells), self.batches, "批次")
        taken, left = dict.fromkeys(self.closed, "清槽"), dict(self.batches)
        for batch, cell in cells:
            start, rest = divmod(whole(cell, "开始分钟"), _TICK_MINUTES)
            require(not rest, f"{batch} 的开始分钟是 {_TICK_MINUTES} 的倍数", cell)
            for tank, tick in _list_slots(left.pop(batch), start):
                minute = tick * _TICK_MINUTES
                require(tick < _TICKS, f"{batch} 最晚第 {_TICKS * _TICK_MINUTES} 分钟做完", f"第 {minute} 分钟还在做")
                require((tank, tick) not in taken, f"{batch} 在第 {minute} 分钟独占 {tank} 槽", taken.get((tank, tick)))
                taken[tank, tick] = batch
        return sum(step.ticks for steps in left.values() for step in steps) * _TICK_MINUTES

    def plan_greedily(self) -> Rows:
        """Give each batch, longest first, the earliest start at which it fits."""
        free, rows = dict.fromkeys(_TANKS, (1 << _TICKS) - 1), []
        for tank, tick in self.closed:
            free[tank] &= ~(1 << tick)
        for batch, steps in sorted(self.batches.items(), key=lambda item: (-sum(s.ticks for s in item[1]), item[0])):
            starts = -1
            for tank, offset in _list_slots(steps, 0):
                starts &= free[tank] >> offset
            if starts:
                start = (starts & -starts).bit_length() - 1
                rows.append((batch, start * _TICK_MINUTES))
                for tank, tick in _list_slots(steps, start):
                    free[tank] &= ~(1 << tick)
        return rows


def draw(rng: Random) -> tuple[Line, dict[str, int]]:
    """Keep every tank busy: whenever tanks come free, their batches move on among them or give way to new ones."""
    runs: list[tuple[int, list[Step]]] = []
    inside: dict[str, list[Step]] = {tank: [] for tank in _TANKS}
    free_at = dict.fromkeys(_TANKS, 0)
    for tick in range(_TICKS):
        tanks = [tank for tank in _TANKS if free_at[tank] == tick]
        rng.shuffle(tanks)
        moving = [inside[tank] for tank in tanks if 0 < len(inside[tank]) < _MOST_STEPS]
        for tank in tanks:
            steps = min((one for one in moving if one[-1].tank != tank), key=len, default=[])
            moving = [one for one in moving if one is not steps]
            if not steps:
                runs.append((tick, steps))
            steps.append(Step(tank, min(rng.randint(1, _LONGEST_STEP_TICKS), _TICKS - tick)))
            inside[tank], free_at[tank] = steps, tick + steps[-1].ticks
    cleaned_at, cleaned = runs[rng.randrange(len(runs) // 3, len(runs) // 2)]
    closed = _list_slots([cleaned.pop(0)], cleaned_at)
    runs = [(start + len(closed) if steps is cleaned else start, steps) for start, steps in runs if steps]
    coded = dict(zip(labels(rng, "D", len(runs)), runs, strict=True))
    planted = {batch: start * _TICK_MINUTES for batch, (start, _) in coded.items()}
    return Line({batch: steps for batch, (_, steps) in coded.items()}, closed), planted


def _describe(steps: list[Step]) -> str:
    return "→".join(f"{step.tank}槽{step.ticks * _TICK_MINUTES}分钟" for step in steps)


@redrawn
def make(rng: Random) -> Case:
    line, planted = draw(rng)
    listed = dict(line.batches)
    thicker, rerouted, held = rng.sample(
        [batch for batch, steps in listed.items() if steps[0].ticks > 1 and steps[1:]], 3
    )
    first, *later = listed[thicker]
    listed[thicker] = [Step(first.tank, first.ticks - 1), *later]
    listed[rerouted] = listed[rerouted][::-1]
    cancelled = f"D{1001 + len(listed)}"
    listed[cancelled] = listed[held][1:]
    tank, closed_from = line.closed[0][0], line.closed[0][1] * _TICK_MINUTES
    closed_minutes = len(line.closed) * _TICK_MINUTES
    notices = [
        f"{tank} 槽第 {closed_from - 300} 分钟起清槽，要 {closed_minutes} 分钟",
        f"{held} 的客户还没确认颜色，先别排",
        f"{thicker} 镀层加厚，第一道比表里多泡 {_TICK_MINUTES} 分钟",
        f"{rerouted} 的工艺录反了，应该是 {_describe(line.batches[rerouted])}",
        f"{cancelled} 撤单了，不做",
        f"{held} 确认了，可以排",
        f"清槽改到第 {closed_from} 分钟开始，时长不变，原来的时段照常生产",
    ]
    return planned(
        f"请写程序给电镀车间排下周的生产。车间从第 0 分钟连续开到第 {_TICKS * _TICK_MINUTES} 分钟，排不下的批次只能整批外协，"
        "外协工时是这些批次各道工序的分钟数之和。每个自己做的批次一行，外协的不用列。\n"
        f"规定：\n1. 一个批次至多做一次，开始分钟是 {_TICK_MINUTES} 的倍数，停线之前要做完（正好做完也行）。\n"
        "2. 按 批次.csv 里的工艺依次进槽。出了一个槽立刻进下一个，不能等，也不能多泡，吊运不计时间。\n"
        "3. 一个槽同时只放一个批次。前一批出槽的那一分钟，后一批就能进，两批互换槽位也可以。\n4. 清槽期间那个槽不能用。",
        {
            "批次.csv": as_csv([["批次", "工艺"], *([batch, _describe(listed[batch])] for batch in sorted(listed))]),
            CHAT: group_chat(rng, notices),
        },
        Plan("排产.csv", ("批次", "开始分钟"), "外协工时的分钟数", line.measure_left),
        planted=list(planted.items()),
        plain=line.plan_greedily(),
        competent=_COMPETENT_LEFT_MINUTES,
        broken={
            "两批抢一个槽": list({**planted, thicker: planted[thicker] + _TICK_MINUTES}.items()),
            "停线时还没做完": list({**planted, held: (_TICKS - 1) * _TICK_MINUTES}.items()),
            "做了撤掉的单": [(cancelled if batch == held else batch, start) for batch, start in planted.items()],
        },
    )
