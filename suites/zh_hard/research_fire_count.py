from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import redrawn
from _cast import after, digits, spoken, written
from _deliverables import Rows, Table, tabulated
from _office import days, numeral, places, relative, with_weekday
from taskkit import Case, Page

TITLE = "从零散报道里统计火灾"
TITLE_EN = "Count incidents from overlapping news reports"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_FIRST, _LAST = date(2026, 3, 1), date(2026, 5, 31)
_BIKES = ("电动自行车电池热失控", "电瓶车充电时短路", "从电动自行车上拆下的电池在室内充电时爆燃")
_OTHER_CAUSES = (
    "未熄灭的烟头引燃纸箱，停在旁边的电动自行车是被殃及的",
    "配电箱线路老化，与电动自行车无关",
    "一辆电动汽车的电池故障",
)


@dataclass(frozen=True)
class Fire:
    day: date
    estate: str
    injured: int
    first_injured: int
    loss: int  # In hundreds of yuan.
    by_bike: bool
    suspected: bool


@redrawn
def make(rng: Random) -> Case:
    city, *names = places(rng, 50)
    districts = [f"{name}区" for name in names[:3]]
    estates = {
        f"{name}{rng.choice(['花园', '苑', '新村'])}": f"{road}路 {rng.randint(8, 300)} 号"
        for name, road in zip(names[3:17], names[17:31], strict=True)
    }
    nicknames = dict(zip(estates, (f"{name}厂家属院" for name in names[31:45]), strict=True))
    old_district = {estate: rng.choice(districts) for estate in estates}
    moved = [estate for estate in estates if old_district[estate] != districts[0]][:2]
    district = old_district | dict.fromkeys(moved, districts[0])
    dates = [
        after(_FIRST, -1),
        _FIRST,
        _LAST,
        after(_LAST, 1),
        *rng.sample(days(after(_FIRST, 2), after(_LAST, -2))[::2], 24),
    ]
    fires, news = [], list[tuple[date, str, str]]()

    def call(estate: str) -> str:
        return rng.choice([estate, f"{estates[estate]}的小区", nicknames[estate]])

    # An estate's two fires are weeks apart, so that a later report plainly belongs to one of them.
    for day, estate in zip(sorted(dates), rng.sample(list(estates), 14) * 2, strict=True):
        injured, loss, by_bike = rng.randint(0, 4), rng.randint(40, 900), rng.random() < 0.75 or day in dates[:4]
        suspected, at_night, first_injured = rng.random() < 0.7, rng.random() < 0.5 or day in (dates[0], _LAST), injured
        reported = after(day, at_night)
        when = "昨晚 11 时许" if at_night else "今天凌晨 1 时许"
        guess = "居民怀疑是电动自行车充电引起" if suspected else "有居民猜测是杂物起火"
        news.append(
            (
                reported,
                f"{call(estate)}发生火情",
                f"本报讯　{when}，{call(estate)}起火，明火半小时后扑灭，{f'{injured} 人受伤送医' if injured else '暂未发现有人受伤'}。{guess}。物业估计损失约 {loss // 100 + 2} 万元。",
            )
        )
        if rng.random() < 0.6:
            later, change = after(day, rng.randint(3, 5)), rng.choice([1, 2, -1 if injured else 1, 0])
            injured += change
            update = {
                1: "另有一名住户当时被烫伤，事后自行就医，此前未计入伤者",
                2: "又有两名当时吸入浓烟的老人住院，已补计为伤者",
                -1: "此前通报的伤者中有一人经核实是陪同就医的家属，并未受伤",
                0: f"已有 {injured + 3} 户居民回迁，伤亡情况与此前的报道相同",
            }[change]
            news.append(
                (later, f"回访{call(estate)}", f"记者从街道获悉，{relative(rng, day, later)}的那场火灾，{update}。")
            )
        found, goods = after(day, rng.randint(7, 10)), rng.randint(10, loss - 10)
        damage = rng.choice(
            [
                f"直接财产损失 {loss * 100} 元",
                f"直接财产损失 {loss / 100:g} 万元，另有停业等间接损失 1.5 万元",
                f"直接财产损失包括房屋 {(loss - goods) / 100:g} 万元、车辆和物品 {goods * 100} 元",
            ]
        )
        cause = rng.choice(_BIKES if by_bike else _OTHER_CAUSES)
        news.append(
            (
                found,
                f"消防支队火灾认定：{estates[estate]}",
                f"市消防支队认定，{day.month}月{('上', '中', '下', '下')[(day.day - 1) // 10]}旬发生在{estates[estate]}的火灾，起因是{cause}。{damage}。",
            )
        )
        if rng.random() < 0.25:
            if rng.random() < 0.6:
                loss += (more := rng.randint(10, 90))
                outcome = f"原认定漏计了直接财产损失 {more * 100} 元，予以追加，起因不变"
            else:
                by_bike = not by_bike
                outcome = f"起因改为{rng.choice(_BIKES if by_bike else _OTHER_CAUSES)}，损失不变"
            news.append(
                (
                    after(found, 9),
                    f"{call(estate)}火灾复核有结果",
                    f"住户对消防部门{spoken(found)}公布的认定申请了复核。上级消防机构的复核结论是：{outcome}。",
                )
            )
        fires.append(Fire(day, estate, injured, first_injured, loss, by_bike, suspected))
    for estate in rng.sample(list(estates), 4):
        day = rng.choice(
            [
                day
                for day in days(_FIRST, _LAST)
                if all(abs((day - fire.day).days) > 6 for fire in fires if fire.estate == estate)
            ]
        )
        news.append(
            (
                day,
                f"{call(estate)}电动自行车起火，两人被抬出",
                "今天上午，车棚里浓烟滚滚，两名“伤员”被迅速抬出。这是街道组织的一次消防演练，烟雾来自发烟罐。",
            )
        )
    news.sort(key=lambda item: item[0])
    lists = [f"https://wanbao.example/xiaofang/{n}" for n in range(1, 5)]
    articles = [
        Page(
            f"https://wanbao.example/n/{digits(rng, 6)}",
            title,
            f"{city}晚报　城市与社区版　责任编辑：值班编辑\n{with_weekday(day)}\n{text}\n更多报道见消防专题 {lists[0]}",
        )
        for day, title, text in news
    ]
    size = -(-len(articles) // len(lists))
    pages = [
        *articles,
        *(
            Page(
                url,
                f"{city}晚报消防专题：火灾报道汇总（{numeral(n + 1)}）",
                "\n".join(
                    [
                        *(f"{page.title} {page.url}" for page in articles[n * size : (n + 1) * size]),
                        f"专题收录今年全部火灾报道，共四页：{' '.join(lists)}",
                        "小区名录：https://minzheng.example/xiaoqu",
                    ]
                ),
            )
            for n, url in enumerate(lists)
        ),
        Page(
            "https://minzheng.example/xiaoqu",
            f"{city}市住宅小区名录（民政局，2025年版）",
            "\n".join(
                [
                    *(
                        f"{estate}，{address}，俗称{nicknames[estate]}，属{old_district[estate]}"
                        for estate, address in estates.items()
                    ),
                    "此后的区划调整见 https://minzheng.example/quhua",
                ]
            ),
        ),
        Page(
            "https://minzheng.example/quhua",
            f"{city}市行政区划调整公告",
            f"自{written(date(2026, 1, 1))}起，{'、'.join(estates[estate].split()[0] for estate in moved)}沿线的小区划归{districts[0]}。",
        ),
        Page(
            "https://luntan.example/t/88",
            f"{city}今春电动自行车火灾统计",
            "网友整理：我数了数新闻，少说有四十起，伤了七八十人。",
        ),
    ]

    def solve(mistake: str) -> Rows:
        counted = [
            f for f in fires if _FIRST <= f.day <= _LAST and (f.suspected if mistake == "信了居民的猜测" else f.by_bike)
        ]
        by_district = {
            name: [f for f in counted if (old_district if mistake == "用了旧区划" else district)[f.estate] == name]
            for name in districts
        }
        return {
            name: [
                len(own),
                sum(f.first_injured if mistake == "没看后续报道" else f.injured for f in own),
                sum(f.loss for f in own) * 100,
            ]
            for name, own in by_district.items()
        }

    return tabulated(
        f"今天是2026年7月10日。我们要给{city}市的小区做充电棚方案，需要一份底数。请上网统计今年3月1日至5月31日发生的、由电动自行车或其电池引起的火灾。"
        "起因和损失以消防部门最终的结论为准，受伤人数以最新的报道为准，城区按现行区划。",
        Table(
            "火灾.csv",
            "城区",
            "每个区一行",
            {"起数": "整数", "受伤人数": "整数", "直接财产损失": "元"},
            aliases={name: (name[:2],) for name in districts},
        ),
        solve,
        ["信了居民的猜测", "用了旧区划", "没看后续报道"],
        pages=pages,
    )
