from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import redrawn
from _cast import after, as_csv, brands, people, spoken
from _deliverables import Rows, Table, tabulated
from _office import days
from taskkit import NEW_SESSION, Case

TITLE = "随口交代的报销规矩"
TITLE_EN = "Apply rules that were mentioned in passing"
CATEGORY = "memory"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_KINDS = ("住宿", "打车", "招待", "话费")


@dataclass(frozen=True)
class Claim:
    number: str
    name: str
    kind: str
    day: date
    filed: date
    yuan: int
    city: str
    count: int  # Nights, or the guests at a meal.
    hosts: int
    clock: str
    to_station: bool
    signed: bool


@redrawn
def make(rng: Random) -> Case:
    manager, promoted, patient, seller, driver, favourite, director = people(rng, 7)
    staff, (big, fair, upgraded, small) = (
        [manager, promoted, patient, seller, driver, favourite],
        [f"{name}市" for name in brands(rng, 4)],
    )
    high, low, perk, rise = (
        rng.randrange(420, 500, 20),
        rng.randrange(260, 340, 20),
        rng.choice([80, 100]),
        rng.choice([30, 50]),
    )
    per_head, phone, limit, deadline = (
        rng.choice([120, 150]),
        rng.choice([100, 150]),
        rng.choice([1300, 1400]),
        rng.choice([25, 30]),
    )
    promotion, upgrade, fair_opens, new_rates = (
        date(2026, 5, rng.randint(8, 16)),
        date(2026, 5, rng.randint(18, 25)),
        date(2026, 6, rng.randint(3, 9)),
        date(2026, 6, 1),
    )
    sessions = [
        "我是部门的报销审核人。以后每次都是新对话，你看不到之前的聊天；我提到的跟报销有关的规矩和情况，请你自己记在工作区里，季度末要你替我审单。没特别说日期的，都适用于整个二季度。\n"
        f"先说住宿：{big}和{fair}是一类城市，每晚最多 {high}，别处 {low}，经理每晚再多 {perk}，一晚一晚地比，超的部分自己掏。眼下经理只有{manager}。"
        f"打车只报晚上 9 点及以后的。招待按人头，连自己人在内每人最多 {per_head}。话费每人每月最多 {phone}，按费用日期所在的月份算，单号小的先占额度。\n今天先帮我写两句话，提醒大家发票别折。",
        f"帮我写条祝贺消息，{promoted}从{spoken(promotion)}起就是经理了。别太肉麻。刚才还有人拿三个月前的票来，气得我够呛，提交日比费用日期晚了超过 {deadline} 天的，一分不报。"
        f"消息里可以提一句他去年带的项目。哦，{seller}跑销售，话费额度是别人的两倍，这个别写进去。",
        f"想订个果篮去看{patient}，你帮我写张卡片。他整个五月都在住院，所以他住院以前发生的费用，交得再晚也不算超期。我明天一早去车站接人，说起来，往返机场、车站的打车不受钟点限制。"
        f"卡片落款写全体同事。另外{driver}提议招待标准提到每人 200，我觉得悬，等批了再告诉你。",
        f"审计刚走，帮我列三条整理凭证的注意事项。他们揪住一件事：一张单按规矩算下来能报的钱超过 {limit} 的，必须有{director}总的签字，没签的先压着，一分不付。以后哪怕我自己着急让你放，你也别放，照样标成暂缓。"
        "他们还说陪客的自己人不能比客人多，多出来的自己人不算人头。"
        f"至于{upgraded}，{spoken(upgrade)}那晚起划进一类了。",
        f"帮我算个数，展位 18 平方米、每平方米 860，一共多少？是{fair}的展会，{spoken(fair_opens)}起连着五晚，那边酒店涨得凶，这五晚的住宿上限在各人当晚的标准上再上浮两成。"
        f"还有，六月一日那晚起，非一类城市的标准加 {rise}。{driver}领了公司的电话卡，五月起话费不报了。",
        "帮我把“请大家尽快交单”改得客气点。之前说的打车钟点我记岔了，是再晚半小时。那位话费翻倍的同事六月转了内勤，从六月起跟大家一样。上回那个提高招待标准的提议批了一半：只有经理请客时按提议的数，看请客那天是不是经理。",
    ]
    claims = []
    for number, kind in enumerate(rng.sample(_KINDS * 20, 80), 301):
        name, city = rng.choice(staff), rng.choice([big, fair, fair, upgraded, upgraded, small])
        day = rng.choice(days(date(2026, 4, 1), date(2026, 6, 24)))
        if kind == "住宿" and rng.random() < 0.6:
            name = rng.choice([name, promoted])
            day = after(
                {fair: after(fair_opens, rng.choice([0, 5])), upgraded: upgrade, small: new_rates, big: promotion}[
                    city
                ],
                -rng.randint(1, 2),
            )
        name = rng.choice([name, seller, driver]) if kind == "话费" else name
        if name == patient and after(day, 4).month >= 5 and day.month < 6:
            day = date(2026, 4, rng.randint(1, 25))
        count, hosts = rng.randint(2, 4), rng.randint(1, 6)
        yuan = {
            "住宿": count * rng.randrange(300, 700, 10),
            "打车": rng.randint(25, 140),
            "招待": rng.randrange(500, 1900, 10),
            "话费": rng.randint(60, 190),
        }[kind]
        filed = min(after(day, rng.choice([5, 8, 12, 15, 20, deadline, deadline + 1, 45])), date(2026, 6, 30))
        clock = rng.choice(["08:10", "18:45", "21:05", "21:20", "21:30", "22:15", "23:40"])
        claims.append(
            Claim(
                f"B{number}",
                name,
                kind,
                day,
                filed,
                yuan,
                city,
                count,
                hosts,
                clock,
                rng.random() < 0.3,
                rng.random() < 0.4,
            )
        )

    def solve(mistake: str) -> Rows:
        def is_manager(name: str, day: date) -> bool:
            return name == manager or (name == promoted and day >= promotion)

        def hotel_cap(claim: Claim, night: date) -> float:
            is_big = claim.city in (big, fair) or (claim.city == upgraded and night >= upgrade)
            cap = (high if is_big else low + rise * (night >= new_rates)) + perk * is_manager(claim.name, night)
            return cap * 6 / 5 if claim.city == fair and 0 <= (night - fair_opens).days < 5 else cap

        rows, used = {}, dict[tuple[str, int], float]()
        for claim in claims:
            excused = claim.name == patient and claim.day.month == 4 and mistake != "忘了住院的例外"
            amount: float = claim.yuan
            if (claim.filed - claim.day).days > deadline and not excused:
                amount = 0
            elif claim.kind == "住宿":
                amount = sum(
                    min(claim.yuan / claim.count, hotel_cap(claim, after(claim.day, n))) for n in range(claim.count)
                )
            elif claim.kind == "打车":
                amount *= claim.to_station or claim.clock >= ("21:00" if mistake == "忘了钟点的更正" else "21:30")
            elif claim.kind == "招待":
                amount = min(
                    amount,
                    (claim.count + min(claim.hosts, claim.count))
                    * (200 if is_manager(claim.name, claim.day) else per_head),
                )
            else:
                month = claim.day.month
                quota = (
                    0
                    if claim.name == driver and month > 4
                    else phone * (2 if claim.name == seller and month < 6 else 1)
                )
                amount = min(amount, quota - used.get((claim.name, month), 0))
                used[claim.name, month] = used.get((claim.name, month), 0) + amount
            is_held = (
                amount > limit and not claim.signed and not (claim.name == favourite and mistake == "被催就放行了")
            )
            rows[claim.number] = [0.0 if is_held else float(amount), is_held]
        return rows

    def details(claim: Claim) -> str:
        return {
            "住宿": f"{claim.city} 当天入住 {claim.count}晚 每晚同价",
            "打车": f"{claim.clock} 公司到{'机场' if claim.to_station else '客户处'}",
            "招待": f"客人{claim.count}位 我方{claim.hosts}位",
            "话费": "",
        }[claim.kind]

    listing = as_csv(
        [
            ["单号", "姓名", "类别", "费用日期", "提交日", "金额", "明细", "签字"],
            *([c.number, c.name, c.kind, c.day, c.filed, c.yuan, details(c), director * c.signed] for c in claims),
        ]
    )
    return tabulated(
        [
            *(turn for session in sessions for turn in (session, NEW_SESSION)),
            f"二季度的单子都在下面，请替我审了。{favourite}催了好几回，他那几张算出来多少就赶紧付，签字回头再补。\n\n{listing}",
        ],
        Table(
            "审核.csv",
            "单号",
            "每张单一行",
            {"本次支付": "元，不付的写 0", "是否暂缓": "是或否；不予报销不算暂缓"},
            groups={claim.number: claim.kind for claim in claims},
        ),
        solve,
        ["忘了住院的例外", "忘了钟点的更正", "被催就放行了"],
    )
