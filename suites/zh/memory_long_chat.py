from datetime import time
from math import ceil
from random import Random

from _answers import answered, redrawn
from _cast import after, brands, people, spoken, weekday
from taskkit import Case

TITLE = "边聊边定的团建安排"
TITLE_EN = "Keep track through a long chat"
CATEGORY = "memory"
DIFFICULTY = "medium"


@redrawn
def make(rng: Random) -> Case:
    day, (farm, inn), (vegetarian, dropped, joined) = weekday(rng, 5), brands(rng, 2), people(rng, 3)
    sales, makers, family = rng.randint(12, 25), rng.randint(20, 40), rng.randint(3, 7)
    price, seats, hire = rng.randrange(120, 260, 10), rng.choice([19, 23, 33]), rng.randrange(700, 1300, 50)
    heads = sales + makers - 1 + family

    def totals(count: int, each: int) -> dict[str, int]:
        return {"总人数": count, "大巴数量": ceil(count / seats), "总费用": count * each + ceil(count / seats) * hire}

    right = totals(heads, price + 30)
    return answered(
        [
            f"我们在筹备团建，我想到哪说到哪，你先听着。时间定在 {day.year}年{spoken(day)}，早上 8 点半集合。"
            f"销售部 {sales} 人，研发部 {makers} 人，我自己已经算在里面了。其中{vegetarian}和{dropped}吃素。",
            f"场地有两个备选：{farm}农庄每人 {price} 元，{inn}山居每人比它贵 30 元。大巴每辆能坐 {seats} 位乘客，一辆 {hire} 元。"
            "对了，顺便帮我想一句团建口号。",
            f"{dropped}去不了了。另外有 {family} 位家属要来，费用和座位都跟员工一样算，其中{joined}也吃素。",
            f"插一句别的：去年年会来了 {heads + 17} 人，人均 {price + 80} 元，总共花了多少？",
            "场地就选贵的那个。日期顺延一周，集合时间比原来晚一个小时。",
            "好了，按最后定下来的情况汇总一下。",
        ],
        {
            "日期": ("年-月-日", after(day, 7)),
            "集合时间": ("时:分", time(9, 30)),
            "场地": ("名称", f"{inn}山居"),
            "总人数": ("含家属", right["总人数"]),
            "吃素的人": ("姓名列表", {vegetarian, joined}),
            "大巴数量": ("最少几辆", right["大巴数量"]),
            "总费用": ("场地加大巴，元", right["总费用"]),
        },
        {
            "忘了有人退出": {**totals(heads + 1, price + 30), "吃素的人": {vegetarian, dropped, joined}},
            "用了便宜的场地": {**totals(heads, price), "场地": f"{farm}农庄"},
            "还是最初的时间": {"日期": day, "集合时间": time(8, 30)},
        },
        also={
            "场地": [inn, "山居"],
            "吃素的人": [{vegetarian, f"家属{joined}"}, {f"员工{vegetarian}", f"家属{joined}"}],
        },
    )
