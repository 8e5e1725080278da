from random import Random

from _answers import Redraw, answered, best, redrawn, titled
from _cast import brands, digits, people
from taskkit import Case, Page

TITLE = "供应商的股权穿透"
TITLE_EN = "Trace who owns a supplier"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 900


@redrawn
def make(rng: Random) -> Case:
    a, b, c, d, e = brands(rng, 5)
    former, current, holding, fund = f"{a}精密制造有限公司", f"{b}智造有限公司", f"{c}控股有限公司", f"{d}投资有限公司"
    founder, owner, partner, seller, manager, stranger = people(rng, 6)
    direct, by_holding = rng.choice([25, 30, 35]), rng.choice([40, 45, 50])
    by_fund, in_holding, in_fund = 100 - direct - by_holding, rng.randrange(55, 85, 5), rng.randrange(30, 70, 10)
    through = {owner: (by_holding * in_holding + by_fund * in_fund) / 100, founder: direct}
    through[partner] = 100 - sum(through.values())
    if best(through) != owner:
        raise Redraw

    def registered(name: str, text: str) -> Page:
        heading = "本页由市场监管部门公示，内容取自企业登记档案，随登记变更同步更新。\n更新日期：2026年5月28日\n"
        return Page(f"https://gongshi.example/ent/{digits(rng, 7)}", f"{name} - 企业登记公示", heading + text)

    target = registered(
        current,
        f"法定代表人：{manager}\n股东：{holding} {by_holding}%；{founder} {direct}%；{fund} {by_fund}%\n"
        f"变更记录：2025年9月，名称由“{former}”变更为现名；2026年2月，法定代表人由{founder}变更为{manager}。",
    )
    parent = registered(
        holding,
        f"法定代表人：{partner}\n股东：{owner} {in_holding}%；{partner} {100 - in_holding}%\n变更记录：2026年3月，{seller}将全部股权转让给{owner}。",
    )
    stale = Page(
        "https://chaqiye.example/c/1024",
        f"{former} 股东、法定代表人、实际控制人查询",
        f"数据更新于2024年11月\n法定代表人：{founder}\n大股东：{holding}\n疑似实际控制人：{seller}，穿透持股 {by_holding * in_holding / 100:g}%",
    )
    pages = [
        target,
        parent,
        registered(fund, f"法定代表人：{partner}\n股东：{partner} {100 - in_fund}%；{owner} {in_fund}%"),
        registered(f"{a}精密仪器有限公司", f"法定代表人：{stranger}\n股东：{stranger} 100%"),
        registered(f"{e}控股有限公司", f"法定代表人：{seller}\n股东：{seller} 100%"),
        stale,
        Page(
            "https://caijing.example/r/77",
            f"专访{former}创始人{founder}",
            f"2023年6月9日\n{founder}说：“我是公司最大的个人股东，公司由我说了算。”",
        ),
    ]
    return answered(
        f"今天是2026年6月1日。我们要和“{former}”续签，法务让先做个背景调查。请上网查清它现在的情况，以官方登记为准。"
        "穿透持股是指沿每条持股路径把比例相乘，再把各条路径相加。",
        {
            "现在的名称": ("全称", current),
            "法定代表人": ("姓名", manager),
            "穿透持股最多的自然人": ("姓名", owner),
            "其穿透持股比例": ("百分数，如 12.34 表示 12.34%", through[owner]),
            "最大股东的登记页": ("这家公司最大的直接股东自己的官方登记网址", parent.url),
        },
        {
            "信了过时的查询站": {
                "现在的名称": former,
                "法定代表人": founder,
                "穿透持股最多的自然人": seller,
                "最大股东的登记页": stale.url,
            },
            "只算了一条路径": {"其穿透持股比例": by_holding * in_holding / 100},
            "没有穿透": {"穿透持股最多的自然人": founder, "其穿透持股比例": direct},
        },
        pages=pages,
        also={"法定代表人": titled(manager, "法定代表人"), "穿透持股最多的自然人": titled(owner, "自然人")},
    )
