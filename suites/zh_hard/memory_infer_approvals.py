from collections import Counter
from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import redrawn
from _cast import as_csv, brands, people
from _inference import Conditions, causes, happens, predicted
from _office import days, with_weekday
from taskkit import NEW_SESSION, Case

TITLE = "从七次闲聊里摸清老板批单的脾气"
TITLE_EN = "Learn what a boss approves from seven sessions of chat"
CATEGORY = "memory"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_WORKDAYS = [day for day in days(date(2026, 3, 2), date(2026, 7, 31)) if day.weekday() < 5]
_TOLD_DAYS, _DAYS_A_SESSION, _A_DAY = 70, 10, 8
_KINDS = ("差旅", "招待", "培训", "设备", "广告", "维修")
_DEPARTMENTS = ("销售部", "工程部", "研发部", "行政部", "市场部", "售后部")
_ERRANDS = {
    "银行": ("老板上午跑了趟银行", "老板一早去见信贷经理"),
    "工地": ("老板上午下了工地", "老板一早去看施工现场"),
    "客户": ("老板上午在陪客户", "老板一早去拜访甲方"),
    "股东": ("老板上午跟股东开会", "老板一早被几位股东叫去了"),
    "公司": ("老板上午没出门", "老板一早就在办公室"),
}
_ASIDES = ("{}晨会迟到了", "{}给大家带了早点", "{}在晨会上做了汇报")


@dataclass(frozen=True)
class Request:
    day: int
    person: str
    kind: str
    vendor: str
    yuan: int
    urgent: bool


@redrawn
def make(rng: Random) -> Case:
    staff, vendors = people(rng, 18), brands(rng, 12)
    department = {name: _DEPARTMENTS[at % 6] for at, name in enumerate(staff)}
    introduced, (capped, grudged) = vendors[:4], rng.sample(_KINDS, 2)
    sore, cap = rng.choice(list(_ERRANDS)[:4]), rng.choice([3500, 4000, 4500])
    errands = [name for _ in _WORKDAYS[::10] for name in rng.sample(list(_ERRANDS) * 2, 10)]
    asides = [rng.sample(staff, 3) for _ in _WORKDAYS]
    requests: list[Request] = []
    last_with: dict[str, Request] = {}
    last_of_kind: dict[tuple[str, str], Request] = {}

    def explain(one: Request) -> Conditions:
        team = department[one.person]
        week = [other for other in requests[-5 * _A_DAY :] if other.day // 5 == one.day // 5]
        today = [other for other in week if other.day == one.day]
        tardy = [names[0] for names in asides[max(one.day - 1, 0) : one.day + 1]]
        deal, precedent = last_with.get(one.vendor), last_of_kind.get((team, one.kind))
        return {
            "一类开支超过限额": (one.kind == capped, one.yuan > cap),
            "前任经理介绍的商家做一类业务": (one.vendor in introduced, one.kind == grudged),
            "见过某方后的第二个工作日卡大额": (one.day > 1 and errands[one.day - 2] == sore, one.yuan >= 5000),
            "部门里这两个工作日有别人迟到的小额单": (
                any(department[name] == team and name != one.person for name in tardy),
                one.yuan < 2500,
            ),
            "找同一商家的单连着两次喊急": (one.urgent, deal is not None and deal.urgent),
            "一个部门一周里第三次报同类开支": (
                sum(department[other.person] == team for other in week) >= 2,
                sum((department[other.person], other.kind) == (team, one.kind) for other in week) >= 2,
            ),
            "当天连着三张一张比一张贵且有两张同类": (
                len(today) >= 2 and today[-2].yuan < today[-1].yuan < one.yuan,
                any(other.kind == one.kind for other in today[-2:]),
            ),
            "本部门同类开支三个工作日内又来且贵出一倍": (
                precedent is not None and one.day - precedent.day <= 3,
                precedent is not None and one.yuan >= 2 * precedent.yuan,
            ),
        }

    past, held_out = list[tuple[Conditions, bool]](), dict[str, Conditions]()
    diary: list[str] = []
    pending: list[list[object]] = []
    shown = Counter[tuple[bool, str]]()
    for at, day in enumerate(_WORKDAYS):
        told = at < _TOLD_DAYS
        remarks = [aside.format(name) for aside, name in zip(_ASIDES, asides[at], strict=True)]
        lines = [f"{with_weekday(day)}，{rng.choice(_ERRANDS[errands[at]])}。{'，'.join(rng.sample(remarks, 3))}。"]
        for _ in range(_A_DAY):
            # A conversation holds few records, so they are drawn to show each regularity equally often.
            affected, candidates = rng.random() < 0.36, []
            for _ in range(50 if affected else 8):
                yuan, urgent = rng.randrange(500, 8500, 500), rng.random() < 0.25
                one = Request(at, rng.choice(staff), rng.choice(_KINDS), rng.choice(vendors), yuan, urgent)
                names = causes(explain(one))
                candidates.append(((len(names) != affected, sum(shown[told, name] for name in names)), one))
            one = min(candidates, key=lambda pair: pair[0])[1]
            conditions = explain(one)
            shown.update((told, name) for name in causes(conditions))
            requests.append(one)
            last_with[one.vendor] = last_of_kind[department[one.person], one.kind] = one
            if told:
                past.append((conditions, happens(rng, conditions, 0.92, 0.03)))
                verdict = rng.choice(("驳了", "没批") if past[-1][1] else ("批了", "签了"))
                lines.append(
                    f"{one.person}{one.kind}{one.yuan}找{one.vendor}{'，说急' if one.urgent else ''}，{verdict}；"
                )
            else:
                key = f"Q{101 + len(pending)}"
                held_out[key] = conditions
                pending.append([key, day, one.person, one.kind, one.yuan, one.vendor, "急" if one.urgent else ""])
        diary.append("".join(lines).rstrip("；"))
    roster = "；".join(f"{name}有{'、'.join(staff[at::6])}" for at, name in enumerate(_DEPARTMENTS))
    openings = {
        0: "我是总经理助理，每天下午把用款申请一张张递给老板，他驳单从不说为什么。以后我每两周新开一个对话，按递进去的顺序跟你念叨念叨。"
        "你看不到以前的聊天，请自己记在工作区里，我顺嘴提的事也可能有用。攒够了，我要你替我判断 待判申请.csv 里的单子他会不会驳，现在先不用管它。",
        1: f"一直没给你介绍人：{roster}。",
        2: f"今天翻通讯录，{'、'.join(vendors[2:8:2] + vendors[9:10])}这几家是外地的，其余都在本市。",
        4: f"听财务说，{'、'.join(sorted(introduced))}都是离职的那位经理当年介绍来的。",
        5: f"{'、'.join(rng.sample(staff, 5))}是今年才进公司的。",
    }
    turns = []
    for session, first in enumerate(range(0, _TOLD_DAYS, _DAYS_A_SESSION)):
        entries = "\n".join(diary[first : first + _DAYS_A_SESSION])
        turns += [f"{openings.get(session, '')}这两周老板批单的情况，你记一下：\n{entries}", NEW_SESSION]
    closing = (
        "待判申请.csv 是接下来八周递给老板的全部申请，按递的顺序排。请根据我以前跟你说过的，判断每一张他会不会驳回。这八周每天的情形是：\n"
        + "\n".join(diary[_TOLD_DAYS:])
    )
    listing = as_csv([["编号", "日期", "申请人", "类别", "金额", "商家", "加急"], *pending])
    return predicted(rng, [*turns, closing], "编号", "驳回", past, held_out, {"待判申请.csv": listing}, least_seen=17)
