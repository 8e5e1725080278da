"""A hospital's shift roster for one month, with requests to swap shifts."""

import random
from dataclasses import dataclass

from ...selection import least, most, only
from ...web.actions import click
from ...web.page import QUAD_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, icon_buttons, legend, panel, paragraphs, split, table
from ._names import invent_names

_DAYS = range(1, 32)
_WARDS = ("急诊科", "心内科", "儿科", "骨科")
_ICONS = {"tick": "批准", "close": "驳回", "pencil": "修改"}
_REPORTED = ((6, "中"), (10, "休"), (13, "早"), (17, "中"), (22, "夜"), (25, "休"), (28, "早"))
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

    def count_days_worked(self, until: int) -> int:
        """Count the days in a row without a rest that end with this day."""
        return until - max((day for day in self.list_days("休") if day <= until), default=0)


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
        if key.startswith("shift:") and "brush:休" in self.checked:
            nurse, day = self._find_cell(key)
            nurse.shifts[day] = "休"
            self.changed.add(key)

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
        fields = (bar(self.field(f"staff:{day}"), f"{day}日排“{shift}”的人数") for day, shift in _REPORTED)
        side = split("rows", "800px 320px 1fr", [requests, panel("人力抽查表", *fields), notes])
        return split("columns", "1800px 1fr", [grid, side])

    def count_staff(self, day: int, shift: str) -> int:
        return sum(nurse.shifts[day] == shift for nurse in self.nurses)

    def list_ward(self, ward: str) -> list[Nurse]:
        return [nurse for nurse in self.nurses if nurse.ward == ward]


APP = App(Roster)


@APP.register_screens
def month(recording: Recording, page: Roster) -> None:
    first = page.nurses[0]
    day = least(range(12, 19), lambda each: page.count_staff(each, "中"))
    recording.add_target(
        "thinnest_day", "text", "12日到18日里，哪天上中班的人最少？点排班表第一位人员那天的格子", first.locate(day)
    )
    tired = most(page.nurses, lambda n: max(map(n.count_days_worked, _DAYS)))
    recording.add_target(
        "longest_stretch",
        "text",
        "本月谁连续上班（中间没有“休”）的天数最长？在排班表的姓名列里点这个人",
        f"roster:{tired.number}:姓名",
    )
    rested = most(page.nurses, lambda n: len(n.list_days("休")))
    recording.add_target(
        "most_rested", "text", "在排班表的姓名列里，点全表本月“休”最多的人", f"roster:{rested.number}:姓名"
    )
    mentor = page.nurses[30]
    others = (n for n in page.list_ward(mentor.ward) if n is not mentor)
    pupil = most(others, lambda n: sum(n.shifts[day] == mentor.shifts[day] for day in _DAYS))
    recording.add_target(
        "closest_colleague",
        "text",
        f"{mentor.number} 的同科室同事里，谁和 {mentor.number} 排班相同的天数最多（同为“休”也算）？在排班表的姓名列里点这个人",
        f"roster:{pupil.number}:姓名",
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
    "照排班表统计全部科室的人数，从上到下填完“人力抽查表”。光标已在第一格；每步只填一格，输入数字并回车，光标就到下一格。填完即可，不用保存。"
)
def report_staff(recording: Recording, page: Roster) -> None:
    recording.fill_in({f"staff:{day}": page.count_staff(day, shift) for day, shift in _REPORTED})


@APP.register_trajectory(
    "给夜班多的人减负。“休”画笔已经选好：从上到下，凡是本月原有 8 个或更多夜班的人，都把其最后一个夜班点成“休”，每人只改一格。不用保存。"
)
def relieve_nights(recording: Recording, page: Roster) -> None:
    recording.prepare(click("brush:休"))
    cells = [nurse.locate(days[-1]) for nurse in page.nurses if len(days := nurse.list_days("夜")) >= 8]
    recording.do_in_order(map(click, cells))
    recording.complete(page.changed == set(cells))
