from collections.abc import Callable
from datetime import date
from random import Random

from _answers import answered, redrawn
from _cast import after, as_csv, people, spoken, written
from taskkit import Case

TITLE = "跨调休的请假天数"
TITLE_EN = "Count leave across make-up working days"
CATEGORY = "data_processing"
DIFFICULTY = "medium"

_NOTICE = """关于{year}年国庆节放假安排的通知

各部门：
公司定于10月1日至{last}放假调休。{before}、{behind}照常上班。其余日期仍是周一至周五上班、周六和周日休息。
请假只计应上班的日子，上午、下午各算半天。只有状态为“已批准”的申请才生效。年假扣年假余额，其他假别不扣。
考勤以本通知为准。
"""


@redrawn
def make(rng: Random) -> Case:
    first = date(rng.randint(2027, 2032), 10, 1)
    last = after(first, rng.randint(5, 7))
    make_up = (after(first, -(first.weekday() + 1)), after(last, (5 - last.weekday()) % 7 or 7))
    names = people(rng, 5)

    def is_working(day: date) -> bool:
        return day in make_up or (day.weekday() < 5 and not first <= day <= last)

    requests: list[tuple[str, str, list[tuple[date, str]], str]] = []
    for name in names:
        days = [after(first, offset) for offset in range(-12, 24)]
        halves = [(day, half) for day in days for half in ("上午", "下午")]
        edges = sorted(rng.sample([n for n, (day, _) in enumerate(halves) if is_working(day)], 6))
        kinds = rng.sample(
            [("年假", "已批准"), ("事假", "已批准"), ("年假", rng.choice(["已批准", "已撤回", "已驳回"]))], 3
        )
        requests += [
            (name, kind, halves[a : b + 1], state)
            for (kind, state), a, b in zip(kinds, edges[::2], edges[1::2], strict=True)
        ]

    def taken(who: list[str], kind: str, works: Callable[[date], bool], any_state: bool = False) -> float:
        spans = (
            span
            for name, what, span, state in requests
            if name in who and what == kind and (any_state or state == "已批准")
        )
        return sum(works(day) for span in spans for day, _ in span) / 2

    balance = {name: int(taken([name], "年假", is_working)) + rng.randint(1, 5) for name in names}

    def figures(works: Callable[[date], bool], any_state: bool = False) -> dict[str, float]:
        left = {name: balance[name] - taken([name], "年假", works, any_state) for name in names}
        return left | {"事假合计": taken(names, "事假", works, any_state)}

    def shown(day: date) -> str:
        return rng.choice([str(day), written(day), f"{day.year}/{day.month}/{day.day}"])

    rows = [
        [name, kind, shown(span[0][0]), span[0][1], shown(span[-1][0]), span[-1][1], state]
        for name, kind, span, state in requests
    ]
    rng.shuffle(rows)
    return answered(
        "国庆前后请假的人多。请根据 放假通知.txt、请假记录.csv 和 年假余额.csv，算出每个人休完后还剩几天年假，以及大家一共请了几天事假。",
        {key: ("剩余年假天数" if key in names else "天数", value) for key, value in figures(is_working).items()},
        {
            "漏了补班日": figures(lambda day: is_working(day) and day not in make_up),
            "假期也算了请假": figures(lambda day: day.weekday() < 5 or day in make_up),
            "没批准的也算了": figures(is_working, any_state=True),
        },
        files={
            "放假通知.txt": _NOTICE.format(
                year=first.year, last=spoken(last), before=spoken(make_up[0]), behind=spoken(make_up[1])
            ),
            "请假记录.csv": "\ufeff"
            + as_csv([["姓名", "假别", "开始日期", "开始时段", "结束日期", "结束时段", "状态"], *rows]),
            "年假余额.csv": as_csv([["姓名", "请假前余额（天）"], *balance.items()]),
        },
        also={key: [f"{int(days)}天半"] for key, days in figures(is_working).items() if days % 1},
    )
