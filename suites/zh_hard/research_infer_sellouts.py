from collections.abc import Iterable
from datetime import date
from itertools import product
from random import Random

from _answers import redrawn
from _cast import after, as_csv, spoken
from _inference import Conditions, happens, predicted, yes_or_no
from _office import days, numeral, places
from taskkit import Case, Page

TITLE = "乡镇糕点店哪天会卖断货"
TITLE_EN = "Predict sell-outs from what a county's sites say"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_SPAN = days(date(2026, 3, 1), date(2026, 11, 30))
_PUBLISHED = days(date(2026, 2, 20), date(2026, 12, 5))
_FIRST_HELD_OUT = date(2026, 9, 1)
_NEW_MOONS = [
    date(2026, month, day)
    for month, day in ((2, 17), (3, 19), (4, 17), (5, 17), (6, 15), (7, 14), (8, 13), (9, 11), (10, 10), (11, 9))
]
_LANDMARKS = ("中学", "集市", "客运站", "工厂", "渡口", "登山口", "酒楼", "卫生院")
_STREETS = ("东街", "西街", "南街", "北街")
_MARKETS = ((1, 6), (2, 7), (3, 8), (4, 9), (5, 0))


def _lunar_day(day: date) -> int:
    return (day - max(moon for moon in _NEW_MOONS if moon <= day)).days + 1


def _payday(month: int, of_month: int) -> date:
    day = date(2026, month, of_month)
    return after(day, -max(day.weekday() - 4, 0))


def _list_days(some: Iterable[date]) -> str:
    return "、".join(map(spoken, sorted(some)))


@redrawn
def make(rng: Random) -> Case:
    county, *towns = places(rng, 13)
    shops = [(town, street) for town in towns for street in _STREETS]
    names = {shop: f"D{number}" for number, shop in enumerate(rng.sample(shops, 48), 11)}
    near: dict[tuple[str, str], list[str]] = {}
    for town in towns:
        shuffled = rng.sample(_LANDMARKS, 8)
        near |= {(town, street): shuffled[at::4] for at, street in enumerate(_STREETS)}
    market, wage_day = {t: rng.choice(_MARKETS) for t in towns}, {t: rng.randint(5, 20) for t in towns}
    bus_to = dict(zip(towns, towns[1:] + towns[:1], strict=True))
    across = {town: towns[(at + 6) % 12] for at, town in enumerate(towns)}
    order = rng.sample(shops, 48)
    routes = [order[at : at + 8] for at in range(0, 48, 8)]
    earlier_stops = {stop: route[:at] for route in routes for at, stop in enumerate(route)}
    rain = {day for day in _PUBLISHED if rng.random() < 0.36}
    wind = {day: rng.randint(1, 6) for day in _PUBLISHED}
    lucky, digging = (set(rng.sample(_PUBLISHED, 60)) for _ in range(2))
    cuts, films, clinics = ({town: set(rng.sample(_SPAN, 16)) for town in towns} for _ in range(3))
    activity = {
        (shop, day): rng.choices(["", "团购", "发券", "试吃", "盘点"], [80, 7, 3, 5, 5])[0]
        for shop in shops
        for day in _SPAN
    }
    lunar = {day: _lunar_day(day) for day in _PUBLISHED}
    flush: dict[str, set[date]] = {town: set() for town in towns}  # From each payday to the next market day.
    for town, month in product(towns, range(3, 12)):
        paid = _payday(month, wage_day[town])
        fair = next(day for day in _PUBLISHED if day > paid and lunar[day] % 10 in market[town])
        flush[town].update(days(after(paid, 1), fair))
    school_day, coupon_lag, follow_up = rng.choice([0, 4]), rng.randint(8, 12), rng.choice([7, 10, 14])
    rows: list[list[object]] = []
    past, held_out = list[tuple[Conditions, bool]](), dict[str, Conditions]()
    for day in _SPAN:
        yesterday, two_ago, issued = after(day, -1), after(day, -2), after(day, -coupon_lag)
        for shop, name in names.items():
            town, around, before = shop[0], near[shop], earlier_stops[shop]
            conditions = {
                "中学旁每周的一天": ("中学" in around, day.weekday() == school_day),
                "集市旁不下雨的集日": ("集市" in around, lunar[day] % 10 in market[town], day not in rain),
                "登山口旁连雨后放晴": ("登山口" in around, yesterday in rain and two_ago in rain, day not in rain),
                "客运站旁班车终点镇放电影的次日": ("客运站" in around, yesterday in films[bus_to[town]]),
                "工厂旁发薪后的头一个集日": ("工厂" in around, lunar[day] % 10 in market[town], day in flush[town]),
                "渡口旁复航当天对岸赶集": (
                    "渡口" in around,
                    wind[yesterday] == 6 > wind[day],
                    lunar[day] % 10 in market[across[town]],
                ),
                "卫生院旁义诊后固定天数且不下雨": (
                    "卫生院" in around,
                    after(day, -follow_up) in clinics[town],
                    day not in rain,
                ),
                "配送线上前面有两站当天接了团购": (
                    len(before) >= 2,
                    sum(activity[stop, day] == "团购" for stop in before) >= 2,
                ),
                "同镇别的店发券后固定天数又逢下雨": (
                    any(activity.get(((town, one), issued)) == "发券" for one in _STREETS if one != shop[1]),
                    day in rain,
                ),
                "配送线上前一站所在的镇停电又逢工作日": (
                    bool(before) and day in cuts[before[-1][0]],
                    day.weekday() < 5,
                ),
            }
            key, known = f"{name}-{day:%m%d}", day < _FIRST_HELD_OUT
            if known:
                past.append((conditions, happens(rng, conditions)))
            else:
                held_out[key] = conditions
            rows.append([key, name, day, activity[shop, day], yes_or_no(past[-1][1]) if known else ""])
    site = "https://www.county-life.example"
    pages = [
        Page(
            f"{site}/town/{number}",
            f"{town}镇概况",
            "".join(f"{street}上有{'和'.join(near[town, street])}。" for street in _STREETS)
            + f"本镇农历逢{'、'.join(numeral(one or 10) for one in market[town])}赶集。客运站的班车开往{bus_to[town]}镇。"
            f"渡口对岸是{across[town]}镇，风力到 6 级停渡。镇上的工厂每月 {wage_day[town]} 日发薪，遇周六周日提前到周五。",
        )
        for number, town in enumerate(sorted(towns), 1)
    ]
    notices = {
        "power": ("供电所 2026 年计划停电安排", cuts),
        "film": ("文化站 2026 年露天电影排期", films),
        "clinic": ("卫生院 2026 年义诊安排", clinics),
    }
    pages += [
        Page(f"{site}/{path}", title, "\n".join(f"{town}镇：{_list_days(dates[town])}" for town in sorted(towns)))
        for path, (title, dates) in notices.items()
    ]
    weather = "\n".join(
        f"{month}月 雨日：{'、'.join(str(day.day) for day in sorted(rain) if day.month == month) or '无'}；"
        f"风力到 6 级：{'、'.join(str(day.day) for day in wind if day.month == month and wind[day] == 6) or '无'}"
        for month in range(2, 13)
    )
    almanac = f"农历正月到十月的初一依次是：{_list_days(_NEW_MOONS)}。\n宜嫁娶：{_list_days(lucky)}\n宜动土：{_list_days(digging)}"
    deliveries = "\n".join(
        f"{n} 号车：{' → '.join(names[stop] for stop in route)}" for n, route in enumerate(routes, 1)
    )
    pages += [
        Page(f"{site}/weather", "2026 年 2 月 20 日至 12 月 5 日全县天气实况", weather),
        Page(f"{site}/almanac", "2026 年农历与黄历", almanac),
        Page(f"{site}/delivery", "糕点连锁各门店配送线路", deliveries),
    ]
    pages.append(Page(f"{site}/index", f"{county}县便民网", "\n".join(f"{page.title} {page.url}" for page in pages)))
    return predicted(
        rng,
        f"我们在{county}县的十二个镇开了 48 家糕点店，每天配的货一样多，可总有店卖断货。门店日志.csv 里 9 月到 11 月的“断货”一列我先藏起来了，想试试能不能事先算准。"
        f"镇上的情况和各种日程在县便民网（{site}/index）上都查得到。请结合网上的资料找出断货的规律，判断这三个月每家店每天会不会断货。",
        "编号",
        "断货",
        past,
        held_out,
        {
            "门店日志.csv": as_csv([["编号", "门店", "日期", "店内活动", "断货"], *rows]),
            "门店.csv": as_csv([["门店", "镇", "街"], *([name, *shop] for shop, name in names.items())]),
        },
        pages,
    )
