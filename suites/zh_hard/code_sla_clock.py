from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any

from _cast import after, brands, spoken, written
from _programs import Calls, edited, passes
from taskkit import Case, Solution, Work

TITLE = "按合同和补充协议计算工单时效"
TITLE_EN = "Implement a service contract and its amendments"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_README = """# 工单时效

在 sla.py 中实现 evaluate(events)，只用标准库，返回 {"minutes": 计时分钟数, "penalty": 违约金（元）}，两个值都是整数。

events 是一张已了结的工单的全部事件，每项形如 {"seq": 3, "at": "2026-05-11 09:30", "type": "等待客户"}。
seq 是事件发生的先后。消息队列不保证顺序，也会重复投递。at 是北京时间；海外坐席录入的以 Z 结尾，如 "2026-05-11T01:30Z"，是 UTC。

type 有：创建、改级（这两种另有 "level"，取 P1、P2、P3）、等待客户、客户回复、解决、重开。
客户随时可能回复，坐席也可能连着点几次“等待客户”。工单都在2026年4月至7月之间。规则见 合同/。
"""
_CONTRACT = """# 运维服务合同（节选）

甲方（客户）：{client}　乙方：{vendor}　双方已盖章

第一条　服务时间为工作日的 9:00 至 12:00、13:30 至 18:00。工作日是周一至周五，但以乙方发布的放假通知为准。

第二条　工单自创建起计时，至解决为止。级别为 P1 的期间全天候计时，其余期间只计服务时间。

第三条　P1、P2、P3 的解决时限分别是 {l1}、{l2}、{l3} 分钟。级别变动的，已计的时间保留，时限按最后的级别确定。

第四条　乙方等待客户答复的期间不计时，自标记等待起，至客户回复或工单解决为止。等待期间级别升高的，视为等待同时结束。

第五条　解决后重开的，解决至重开之间不计时，重开后接着此前的时间累计，级别不变。

第六条　计时超过时限的，每超过 60 分钟支付违约金一份，不足 60 分钟按一份计。P1、P2、P3 每份分别为 {f1}、{f2}、{f3} 元，按最后的级别确定。

第七条　每张工单的违约金以 {cap} 元为限。

第八条　对本合同的变更须经双方盖章。除非另有写明，变更只适用于生效日零时及以后创建的工单，此前创建的工单始终按原约定处理。
"""
_AMENDMENTS = {
    "补充协议一.md": """# 补充协议一

双方已盖章，自{d1}起生效。

一、每张工单只有前两次等待不计时，第三次起照常计时。已在等待中又标记等待的，不算新的一次。

二、级别降低的，时限和每份违约金仍按该工单达到过的最高级别确定；计时方式仍随当时的级别。

三、第一条的下午服务时间延长至 19:00。本项自生效日起适用于所有工单，包括尚未了结的。
""",
    "补充协议二.md": """# 补充协议二

乙方已盖章。甲方：（空白）。拟自{d2}起生效。

一、P2 的解决时限放宽至 {loose} 分钟。

二、午休延长至 14:00。
""",
    "补充协议三.md": """# 补充协议三

双方已盖章，自{d2}起生效。

一、解决后 {hours} 小时以内（含，按自然时间）重开的，视为没有解决过，解决至重开之间按当时的级别照常计时。但解决仍然结束此前的等待。

二、只要发生过重开，不论是否属于上一项的情形，违约金都加倍。第七条的限额适用于加倍之后的金额。

三、补充协议一第一项中的“前两次”改为“第一次”，“第三次起”改为“第二次起”。
""",
    "补充协议四.md": """# 补充协议四

双方已盖章，自{d3}起生效。

一、补充协议一第二项不再执行，恢复合同的原约定。

二、级别升至 P1 的，此前已计的时间清零。创建时即为 P1 的不算升级。

三、第七条的限额提高至 {new_cap} 元。本项追溯适用于补充协议三生效后创建的工单。
""",
    "例会纪要.md": """# 六月服务例会纪要

甲方提出，周六上午也应计入服务时间，乙方项目经理表示原则同意，待走完盖章流程后执行。截至目前尚未起草。

双方核对了上月的工单，对“等待期间级别降低的，等待不受影响”理解一致。
""",
    "放假通知.md": """# {vendor}放假通知

4月4日至6日放假。5月1日至5日放假，5月9日（周六）上班。6月19日至21日放假。

补充：{outing}公司团建，当天只有上午提供服务。
""",
}
_SHARED = """from datetime import datetime, timedelta

OFF = {"04-06", "05-01", "05-04", "05-05", "06-19"}


def periods(day):
    key = day.strftime("%m-%d")
    if key in OFF or (day.weekday() > 4 and key != "05-09"):
        return []
    return [(540, 720)] if key == P["outing"] else [(540, 720), (810, 1140 if key >= P["from"][0] else 1080)]


def when(event):
    return datetime.fromisoformat(event["at"].rstrip("Z")) + timedelta(hours=8 * event["at"].endswith("Z"))

"""
_FIRST = """
def counted(start, end, level):
    if level == 1:
        return int((end - start).total_seconds()) // 60
    day, total = start.replace(hour=0, minute=0), timedelta()
    while day < end:
        for a, b in periods(day):
            total += max(min(end, day + timedelta(minutes=b)) - max(start, day + timedelta(minutes=a)), timedelta())
        day += timedelta(1)
    return int(total.total_seconds()) // 60


def evaluate(events):
    events = [event for _, event in sorted({event["seq"]: event for event in events}.items())]
    era = sum(when(events[0]).strftime("%m-%d") >= day for day in P["from"])
    level = top = int(events[0]["level"][1])
    minutes, waits, waiting, reopened = 0, 0, False, False
    for last, event in zip(events, events[1:]):
        if last["type"] == "解决":
            running = era >= 2 and when(event) - when(last) <= timedelta(hours=P["hours"])
        else:
            running = not waiting or waits > [99, 2, 1, 1][era]
        minutes += counted(when(last), when(event), level) * running
        if event["type"] == "等待客户":
            waits, waiting = waits + (not waiting), True
        elif event["type"] == "改级":
            new = int(event["level"][1])
            waiting = waiting and new > level
            minutes = 0 if era == 3 and new == 1 else minutes
            level, top = new, min(top, new)
        else:
            waiting, reopened = False, reopened or event["type"] == "重开"
    level = top if era in (1, 2) else level
    penalty = -(-max(minutes - P["limits"][level - 1], 0) // 60) * P["fees"][level - 1]
    return {"minutes": minutes, "penalty": min(penalty * (2 if reopened and era >= 2 else 1), P["caps"][era >= 2])}
"""
# This one steps through the ticket five minutes at a time, which is as fine as the tests go.
_SECOND = """
def evaluate(events):
    events = sorted({event["seq"]: event for event in events}.values(), key=when)
    first, third, fourth = (when(events[0]) >= datetime.fromisoformat("2026-" + day) for day in P["from"])
    free = 1 if third else 2 if first else len(events)
    levels, state, used, minutes, now = [], "open", 0, 0, when(events[0])
    for event in events:
        quick = third and (when(event) - now).total_seconds() <= P["hours"] * 3600
        while now < when(event):
            if state in ("open", "late wait") or (state == "solved" and quick):
                if levels[-1] == "P1" or any(a <= now.hour * 60 + now.minute < b for a, b in periods(now)):
                    minutes += 5
            now += timedelta(minutes=5)
        if "level" in event:
            if levels and event["level"] < levels[-1]:
                state = "open"
                if fourth and event["level"] == "P1":
                    minutes = 0
            levels.append(event["level"])
        elif event["type"] != "等待客户":
            state = "solved" if event["type"] == "解决" else "open"
        elif state == "open":
            used += 1
            state = "wait" if used <= free else "late wait"
    index = int((min(levels) if first and not fourth else levels[-1])[1]) - 1
    penalty = len(range(P["limits"][index], minutes, 60)) * P["fees"][index]
    if third and any(event["type"] == "重开" for event in events):
        penalty *= 2
    return {"penalty": min(penalty, P["caps"][third]), "minutes": minutes}
"""


def _draw_ticket(rng: Random, created: date) -> list[dict[str, Any]]:
    now, level = datetime.combine(created, time(rng.randrange(24), rng.randrange(0, 60, 5))), rng.choice("12233")
    kinds = ["创建"]
    for round_number in range(rng.choice([1, 1, 2, 3])):
        kinds += (
            ["重开"] * (round_number > 0)
            + rng.choices(["等待客户", "客户回复", "改级"], [5, 4, 2], k=rng.randint(1, 7))
            + ["解决"]
        )
    events = []
    for seq, kind in enumerate(kinds, 1):
        level = rng.choice([other for other in "123" if other != level]) if kind == "改级" else level
        at = f"{now - timedelta(hours=8):%Y-%m-%dT%H:%MZ}" if rng.random() < 0.2 else f"{now:%Y-%m-%d %H:%M}"
        events.append(
            {"seq": seq, "at": at, "type": kind} | ({"level": f"P{level}"} if kind in ("创建", "改级") else {})
        )
        now += timedelta(minutes=5 * rng.randint(1, rng.choice([30, 100, 600] if kind != "解决" else [300, 900])))
    events += rng.sample(events, rng.randint(0, 2))
    return rng.sample(events, len(events))


def make(rng: Random) -> Case:
    starts = [
        date(2026, 4, rng.randint(24, 29)),
        date(2026, 5, rng.randint(18, 26)),
        date(2026, 6, rng.randint(10, 17)),
    ]
    limits, fees = (
        [rng.choice([240, 360]), rng.choice([480, 600]), rng.choice([900, 1200])],
        [rng.randrange(n, 2 * n, 10) for n in (100, 50, 20)],
    )
    cap, hours, outing = rng.randrange(3000, 5000, 500), rng.choice([12, 24]), date(2026, 5, 29)
    client, vendor = (f"{name}科技" for name in brands(rng, 2))
    terms = {
        "client": client,
        "vendor": vendor,
        "cap": cap,
        "new_cap": cap * 2,
        "hours": hours,
        "loose": limits[1] + 240,
        "outing": spoken(outing),
    }
    for n in range(3):
        terms |= {f"l{n + 1}": limits[n], f"f{n + 1}": fees[n], f"d{n + 1}": written(starts[n])}
    settings = {
        "from": [f"{day:%m-%d}" for day in starts],
        "limits": limits,
        "fees": fees,
        "caps": [cap, cap * 2],
        "hours": hours,
        "outing": f"{outing:%m-%d}",
    }
    first, second = (f"P = {settings}\n{_SHARED}{body}" for body in (_FIRST, _SECOND))
    scope: dict[str, Any] = {}
    exec(first, scope)
    edges, groups = [date(2026, 4, 2), *starts, date(2026, 7, 5)], dict[str, Calls]()
    for n, name in enumerate(
        ("按原合同的工单", "补充协议一之后的工单", "补充协议三之后的工单", "补充协议四之后的工单")
    ):
        span = (edges[n + 1] - edges[n]).days
        tickets = [
            _draw_ticket(rng, after(edges[n], offset)) for offset in [0, span - 1] * 5 + rng.choices(range(span), k=40)
        ]
        groups[name] = [([ticket], scope["evaluate"](ticket)) for ticket in tickets]
    mistakes = {
        "没换算 UTC": ("hours=8 *", "hours=0 *"),
        "服务时间没有延长": ("1140 if", "1080 if"),
        "升级没有结束等待": ("waiting and new > level", "waiting"),
        "最高级别一直沿用": ("era in (1, 2)", "era"),
    }

    def check(work: Work) -> dict[str, int]:
        # Each group has its own time limit, since a program may well count minute by minute.
        return {name: passes(work, "sla", "evaluate", {name: calls})[name] for name, calls in groups.items()}

    return Case(
        prompt="客户要按合同追讨四月以来的违约金，我们得先自己算清楚。请按 README.md 和 合同/ 写好 sla.py。",
        files={
            "README.md": _README,
            "合同/主合同.md": _CONTRACT.format(**terms),
            **{f"合同/{name}": text.format(**terms) for name, text in _AMENDMENTS.items()},
        },
        outputs=["sla.py"],
        check=check,
        right=[Solution({"sla.py": first}), Solution({"sla.py": second})],
        wrong={name: Solution({"sla.py": edited(first, *change)}) for name, change in mistakes.items()},
    )
