from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from random import Random

from _answers import redrawn
from _cast import after, as_csv, digits, people, spoken
from _deliverables import Rows, Table, tabulated
from _office import chat_log, days, relative, small_talk
from taskkit import Case

TITLE = "三班倒的考勤和加班费"
TITLE_EN = "Work out shift pay from punches and a chat"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_MONTH = days(date(2026, 7, 1), date(2026, 7, 31))
_STARTS = {"早": 6, "中": 14, "夜": 22}
_POLICY = """# 车间考勤办法

早班 6:00 至 14:00，中班 14:00 至 22:00，夜班 22:00 至次日 6:00。一个班连同其后的加班，都算在上班那一天。排班表是月初排的，\
换班和加班都须车间主任{head}在群里同意，班组长或同事答应的不算；主任改了主意的，以最后的话为准。换班是两人把当天的班（包括休息）对调。

打卡机不分上下班，连按几次的，上班取最早一次，下班取最晚一次。一切以真实时间为准，秒数舍去。\
漏打卡的，按主任在群里确认的时间算。

比上班时间晚 5 分钟以内（含）不算迟到。迟到不超过 30 分钟的每次扣 20 元，超过的每次扣 60 元。每人每月最早的一次迟到，如果不超过 30 分钟，免扣。

加班只算下班时间之后的部分，提前到岗不算。当天迟到的，先从下班后多留的时间里减去晚到的全部分钟数，再按半小时向下取整，且不超过批准的时长。\
加班费是本人当天时薪的 1.5 倍；这个班如果算在周六或周日，则是 2 倍。

夜班津贴每班 {allowance} 元。连续几天上夜班的，从第三天起每班再加 15 元，只看本月的班。
"""


@dataclass
class Shift:
    kind: str
    late: int  # Minutes, and negative for an early arrival.
    stayed: int
    approved: int = 0
    refused: int = 0


@redrawn
def make(rng: Random) -> Case:
    head, leader, technician, *workers = people(rng, 15)
    allowance, wage = rng.randrange(30, 55, 5), {name: rng.randrange(24, 42, 2) for name in workers}
    pattern = "早早早休中中中休夜夜夜夜休休"
    planned = {
        (name, day): pattern[(n * 5 + day.day) % len(pattern)] for n, name in enumerate(workers) for day in _MONTH
    }
    roster, chat = dict(planned), small_talk(rng, [leader, *workers], _MONTH, 50)
    answers: list[tuple[date, str]] = []

    def is_rested(name: str, day: date, kind: str) -> bool:
        before, following = roster.get((name, after(day, -1)), "休"), roster.get((name, after(day, 1)), "休")
        return not {before + kind, kind + following} & {"夜早", "夜中", "中早"}

    asked: set[tuple[str, date]] = set()

    def request(name: str, day: date, text: str, subject: str) -> bool:
        """Put a request and its fate in the chat. Nobody asks twice in a day, so that an answer is clear."""
        asked.add((name, day))
        chat.append((day, f"{name}：{text}"))
        fate = rng.choices(["同意", "不同意", "组长同意", "同意后收回", "拒绝后同意"], [10, 3, 2, 1.5, 1.5])[0]
        yes, no = (
            rng.choice(["行", "批了", "没问题，注意安全", "就这么办"]),
            rng.choice(["不行", "这回算了吧，不批", "没这个必要"]),
        )
        answers.append(
            (
                day,
                f"{leader if fate == '组长同意' else head}：@{name} {no if fate in ('不同意', '拒绝后同意') else yes}",
            )
        )
        if fate in ("同意后收回", "拒绝后同意"):
            change = "我收回，不批了" if fate == "同意后收回" else "我又想了想，照申请的批"
            answers.append((after(day, 1), f"{head}：{name}昨天提的{subject}，{change}"))
        return fate in ("同意", "拒绝后同意")

    touched: set[tuple[str, date]] = set()
    for _ in range(160):
        (a, b), day = rng.sample(workers, 2), rng.choice(_MONTH[4:])
        told, pair = after(day, -rng.randint(2, 4)), {(a, day), (b, day)}
        if roster[a, day] == roster[b, day] or pair & touched or (a, told) in asked or len(touched) >= 56:
            continue
        if is_rested(a, day, roster[b, day]) and is_rested(b, day, roster[a, day]):
            touched |= pair
            when = relative(rng, day, told)
            if request(
                a, told, rng.choice([f"{when}家里有事，想跟{b}换个班", f"我和{b[1:]}商量好了，{when}我俩对调"]), "换班"
            ):
                roster[a, day], roster[b, day] = roster[b, day], roster[a, day]

    shifts = {
        key: Shift(
            kind,
            rng.choice([5, 6, 9, 14, 22, 30, 31, 44]) if rng.random() < 0.16 else -rng.randint(1, 20),
            rng.randint(0, 25),
        )
        for key, kind in roster.items()
        if kind != "休"
    }
    for (name, day), shift in rng.sample(list(shifts.items()), 90):
        told, minutes = after(day, -rng.randint(1, 2)), rng.choice([60, 90, 120, 150, 180])
        shift.stayed = minutes + rng.randint(-40, 45)
        if (name, told) not in asked and rng.random() < 0.9:
            hours = {60: "一小时", 90: "一个半小时", 120: "俩小时", 150: "两个半钟头", 180: "3 小时"}[minutes]
            when = relative(rng, day, told)
            text = rng.choice(
                [
                    f"{when}那个班，下班后申请加班{hours}",
                    f"订单赶不完，{when}的班我想多干{hours}",
                    f"{when}的班上完我留下来保养设备，报{hours}加班",
                ]
            )
            shift.approved, shift.refused = (minutes, 0) if request(name, told, text, "加班") else (0, minutes)
    chat += answers

    fast, fast_from, fast_to = rng.randint(11, 19), rng.choice(_MONTH[5:10]), rng.choice(_MONTH[17:23])
    chat.append(
        (
            fast_to,
            f"{technician}：北门打卡机{spoken(fast_from)}中午 12 点断电重启后一直快 {fast} 分钟，今天中午 12 点校准了，之前的记录改不了",
        )
    )
    cards = {name: "K" + digits(rng, 5) for name in workers}
    (loser, promoted), spare, lost_on, raised_on = (
        rng.sample(workers, 2),
        "K" + digits(rng, 6),
        rng.choice(_MONTH[8:20]),
        rng.choice(_MONTH[10:18]),
    )
    chat.append((lost_on, f"{technician}：{loser}的卡消磁了，从今天的班起用备用卡 {spare}"))
    chat.append((after(raised_on, -3), f"{head}：{promoted}技能评级过了，{spoken(raised_on)}的班起时薪涨 4 元"))
    punches: list[tuple[datetime, str, str]] = []
    for (name, day), shift in shifts.items():
        start = datetime.combine(day, time(_STARTS[shift.kind]))
        for sign, moment in (
            (1, start + timedelta(minutes=shift.late)),
            (-1, start + timedelta(minutes=480 + shift.stayed)),
        ):
            if rng.random() < 0.02:
                told = after(day, 2)
                chat.append(
                    (
                        told,
                        f"{head}：{name}前天那个班{'上' if sign > 0 else '下'}班没打上卡，监控里是 {moment:%H:%M}，按这个算",
                    )
                )
                continue
            gate = rng.choice(["北门", "南门"])
            is_fast = gate == "北门" and datetime.combine(fast_from, time(12)) < moment < datetime.combine(
                fast_to, time(12)
            )
            for repeat in range(rng.choice([1, 1, 1, 2])):
                shown = moment + timedelta(minutes=fast * is_fast + sign * repeat, seconds=rng.randrange(60))
                punches.append((shown, gate, spare if name == loser and day >= lost_on else cards[name]))
    punches.sort()

    def solve(mistake: str) -> Rows:
        rows = {}
        for name in workers:
            own = {day: shifts[name, day] for day in _MONTH if (name, day) in shifts}
            lates = [shift.late for shift in own.values() if shift.late > 5]
            fines = sum(20 if late <= 30 else 60 for late in lates) - 20 * (bool(lates) and lates[0] <= 30)
            overtime, nights, streak = 0.0, 0, 0
            for day, shift in own.items():
                worked = shift.stayed - (shift.late if shift.late > 5 and mistake != "加班没扣迟到" else 0)
                limit = shift.approved + shift.refused * (mistake == "没批的加班也算了")
                rate = (wage[name] + 4 * (name == promoted and day >= raised_on)) * (2 if day.weekday() > 4 else 1.5)
                overtime += min(max(worked, 0) // 30 * 30, limit) / 60 * rate
            for day in _MONTH:
                streak = streak + 1 if (planned if mistake == "没看换班" else roster)[name, day] == "夜" else 0
                nights += allowance * (streak > 0) + 15 * (streak > 2)
            rows[name] = [fines, overtime, nights]
        return rows

    return tabulated(
        "请按 考勤办法.md 算出车间2026年7月每个人的迟到扣款、加班费和夜班津贴。材料都在当前目录。",
        Table("考勤.csv", "姓名", "员工表里每人一行", {"迟到扣款": "元，写正数", "加班费": "元", "夜班津贴": "元"}),
        solve,
        ["没看换班", "没批的加班也算了", "加班没扣迟到"],
        files={
            "考勤办法.md": _POLICY.format(head=head, allowance=allowance),
            "员工.csv": as_csv([["姓名", "卡号", "月初时薪"], *([name, cards[name], wage[name]] for name in workers)]),
            "排班.csv": as_csv(
                [["姓名", *map(spoken, _MONTH)], *([name, *(planned[name, day] for day in _MONTH)] for name in workers)]
            ),
            "打卡/北门.csv": as_csv(
                [["卡号", "时间"], *([card, moment] for moment, gate, card in punches if gate == "北门")]
            ),
            "打卡/南门.txt": "".join(
                f"{moment:%Y%m%d%H%M%S}\t{card.lower()}\n" for moment, gate, card in punches if gate == "南门"
            ),
            "车间群.txt": chat_log(chat),
        },
    )
