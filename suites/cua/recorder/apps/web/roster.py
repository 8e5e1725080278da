"""A hospital's shift roster for one month, with requests to swap shifts."""

import random
from dataclasses import dataclass

from ...selection import most, only
from ...web.actions import click, drag
from ...web.page import QUAD_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, icon_buttons, legend, panel, paragraphs, split, table
from ._names import invent_names

_DAYS = range(1, 32)
_WARDS = ("急诊科", "心内科", "儿科", "骨科")
_ICONS = {"tick": "批准", "close": "驳回", "pencil": "修改"}
_SHIFTS = {"早": "early", "中": "late", "夜": "night", "休": "off"}


@dataclass
class Nurse:
    number: str
    name: str
    ward: str
    rank: str
    shifts: dict[int, str]

    def locate(self, day: int) -> str:
        return f"shift:{self.number}:{day}"

    def list_days(self, shift: str) -> list[int]:
        return [day for day in _DAYS if self.shifts[day] == shift]

    def list_short_rests(self) -> list[int]:
        """List the days with an early shift that follows a night shift."""
        return [day for day in self.list_days("早") if self.shifts.get(day - 1) == "夜"]


@dataclass
class Swap:
    number: str
    asker: Nurse
    partner: Nurse
    day: int
    state: str


def _draw_shifts(rng: random.Random) -> dict[int, str]:
    shifts: dict[int, str] = {}
    for day in _DAYS:
        early = 0.22 if shifts.get(day - 1) == "夜" else 3
        shifts[day] = rng.choices(list(_SHIFTS), (early, 3, 2, 2.5))[0]
    return shifts


class Roster(Page):
    name, scenario, size = "护理排班", "office", QUAD_HD
    menus = "排班 人员 考勤 统计 规则 帮助"
    style = """
        .roster td:nth-child(n+5), .roster th:nth-child(n+5) { width: 44px; padding: 0; border-left: 1px solid var(--line); text-align: center; }
        .shift { display: block; height: 21px; line-height: 21px; }
        .early { background: #fff8e3; } .late { background: #e9f5ea; } .night { background: #e9ebfa; } .off { color: var(--soft); }
        .changed { box-shadow: inset 0 0 0 2px #e07b00; }
    """

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(3)
        people = zip(sorted(rng.sample(range(2100, 2400), 58)), invent_names(rng, 58), strict=True)
        self.nurses = [
            Nurse(f"N{number}", name, rng.choice(_WARDS), rng.choice(("护士", "护师", "主管")), _draw_shifts(rng))
            for number, name in people
        ]
        self.changed: set[str] = set()
        self.swaps = []
        for number in range(30):
            asker, day = rng.choice(self.nurses), rng.choice(_DAYS)
            partner = rng.choice(
                [n for n in self.nurses if n.ward == asker.ward and n.shifts[day] != asker.shifts[day]]
            )
            state = "待处理" if number in (6, 17, 24) else rng.choice(("已批准", "已批准", "已驳回"))
            self.swaps.append(Swap(f"HB{801 + number}", asker, partner, day, state))

    def _find_cell(self, key: str) -> tuple[Nurse, int]:
        _, number, day = key.split(":")
        return only(nurse for nurse in self.nurses if nurse.number == number), int(day)

    def on_press(self, key: str) -> None:
        super().on_press(key)
        if key.startswith("tick:"):
            only(swap for swap in self.swaps if key.endswith(swap.number)).state = "已批准"
        elif key.startswith("shift:") and "brush:休" in self.checked:
            nurse, day = self._find_cell(key)
            nurse.shifts[day] = "休"
            self.changed.add(key)

    def on_drag(self, source: str, target: str) -> None:
        (one, day), (other, other_day) = self._find_cell(source), self._find_cell(target)
        one.shifts[day], other.shifts[other_day] = other.shifts[other_day], one.shifts[day]
        self.changed |= {source, target}

    def _render_shift(self, nurse: Nurse, day: int) -> str:
        key, shift = nurse.locate(day), nurse.shifts[day]
        style = f"shift {_SHIFTS[shift]}{' changed' if key in self.changed else ''}"
        return f'<span id="{key}" class="{style}" data-role="button">{shift}</span>'

    def render_content(self) -> str:
        days = [f"{day}<br>{'一二三四五六日'[(day + 2) % 7]}" for day in _DAYS]
        rows = {
            n.number: [n.number, n.name, n.ward, n.rank, *(self._render_shift(n, day) for day in _DAYS)]
            for n in self.nurses
        }
        swaps = {
            s.number: [
                *(s.number, s.asker.name, s.partner.name, f"10月{s.day}日", s.state),
                icon_buttons(s.number, _ICONS),
            ]
            for s in self.swaps
        }
        brushes = " ".join(self.toggle(f"brush:{shift}", shift, "button") for shift in _SHIFTS)
        rules = (
            "早班 06:00–14:00，中班 14:00–22:00，夜班 22:00–次日 06:00。",
            "把一格拖到另一格上，即对调两个班次。",
            "选中画笔后单击格子，即改为该班次。",
            "橙色边框表示本次改动过的格子。",
        )
        grid = panel(
            "10月排班表",
            bar(f"画笔 {brushes}", button("复制上月"), button("检查冲突"), button("保存排班"), button("导出")),
            table("roster", ["工号", "姓名", "科室", "职级", *days], rows),
        )
        requests = panel(
            "换班申请", legend(_ICONS), table("swaps", ["单号", "申请人", "对方", "日期", "状态", "操作"], swaps)
        )
        notes = panel("说明", paragraphs(*rules))
        return split("columns", "1800px 1fr", [grid, split("rows", "800px 1fr", [requests, notes])])

    def list_ward(self, ward: str) -> list[Nurse]:
        return [nurse for nurse in self.nurses if nurse.ward == ward]


APP = App(Roster)


@APP.register_screens
def month(recording: Recording, page: Roster) -> None:
    swap = page.swaps[12]
    recording.add_target(
        "partner_shift",
        "text",
        f"在排班表里点出换班申请 {swap.number} 的“对方”在申请日期那天的格子",
        swap.partner.locate(swap.day),
    )
    nurse = page.nurses[41]
    recording.add_target(
        "fourth_night", "text", f"点出{nurse.name}本月第 4 个夜班的格子", nurse.locate(nurse.list_days("夜")[3])
    )
    last = [n for n in page.list_ward("儿科") if n.shifts[23] == "中"][-1]
    recording.add_target(
        "last_on_late", "text", "23日上中班的儿科人员里，工号最大的是谁？点这个人23日的格子", last.locate(23)
    )
    busiest = most(page.list_ward("骨科"), lambda n: len(n.list_days("夜")))
    recording.add_target(
        "most_nights", "text", "在排班表的姓名列里，点骨科本月夜班最多的人", f"roster:{busiest.number}:姓名"
    )
    nights = [n.locate(19) for n in page.nurses if n.shifts[19] == "夜"]
    recording.add_question("night_staff", "排班表里，19日上夜班的一共有几人？只填数字。", len(nights), *nights)
    nurse = page.swaps[20].asker
    rests = [nurse.locate(day) for day in nurse.list_days("休")]
    recording.add_question(
        "days_off", f"换班申请 {page.swaps[20].number} 的申请人本月有几天排的是“休”？只填数字。", len(rests), *rests
    )
    one, other = page.nurses[9], page.nurses[47]
    same = [one.locate(day) for day in _DAYS if one.shifts[day] == other.shifts[day]]
    recording.add_question(
        "same_shifts",
        f"{one.number} 和 {other.number} 本月有几天的排班相同（同为“休”也算）？只填数字。",
        len(same),
        *same,
    )


@APP.register_trajectory(
    "从上到下逐条处理状态为“待处理”的换班申请：先在排班表里把申请人当天的格子拖到对方当天的格子上，再点这条申请的批准图标。全部处理完后点“保存排班”。"
)
def approve_swaps(recording: Recording, page: Roster) -> None:
    pending = [(swap, swap.partner.shifts[swap.day]) for swap in page.swaps if swap.state == "待处理"]
    for swap, _ in pending:
        recording.do(drag(swap.asker.locate(swap.day), swap.partner.locate(swap.day)))
        recording.do(click(f"tick:{swap.number}"))
    recording.do(click("保存排班"))
    recording.complete(all((s.asker.shifts[s.day], s.state) == (wanted, "已批准") for s, wanted in pending))


@APP.register_trajectory(
    "夜班的第二天不能排早班。“休”画笔已经选好：请把急诊科和心内科人员所有紧接在夜班次日的早班格子点成“休”，从上到下、同一行从左到右，其他科室不要动，然后点“保存排班”。"
)
def mend_short_rests(recording: Recording, page: Roster) -> None:
    recording.prepare(click("brush:休"))
    nurses = [nurse for nurse in page.nurses if nurse.ward in ("急诊科", "心内科")]
    recording.do_in_order(click(nurse.locate(day)) for nurse in nurses for day in nurse.list_short_rests())
    recording.do(click("保存排班"))
    recording.complete(not any(nurse.list_short_rests() for nurse in nurses))
