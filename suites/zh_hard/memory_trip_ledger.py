from dataclasses import dataclass, replace
from datetime import date
from fractions import Fraction
from random import Random

from _answers import redrawn
from _cast import after, people, spoken
from _deliverables import Rows, Table, tabulated
from _office import places, with_weekday
from taskkit import NEW_SESSION, Case

TITLE = "八天旅行的口述账"
TITLE_EN = "Settle a trip from eight evenings of dictation"
CATEGORY = "memory"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_DAYS = 8
_ITEMS = {
    "早饭": (60, 160),
    "午饭": (240, 600),
    "晚饭": (400, 900),
    "门票": (300, 900),
    "油费": (200, 500),
    "房费": (900, 2200),
    "水果": (40, 150),
}


@dataclass(frozen=True)
class Expense:
    day: int
    item: str
    yuan: int
    payer: str
    absent: str = ""
    drinks: int = 0
    treat: bool = False
    only_for: str = ""


@redrawn
def make(rng: Random) -> Case:
    everyone = people(rng, 7)
    me, parent, sober, owner, late, early, senior = everyone
    start, towns, joins, leaves, pills = (
        date(2026, rng.randint(7, 9), rng.randint(1, 18)),
        places(rng, _DAYS),
        rng.randint(2, 3),
        rng.randint(4, 5),
        4,
    )

    def present(day: int) -> list[str]:
        return [
            name for name in everyone if not (name == late and day < joins) and not (name == early and day > leaves)
        ]

    def call(name: str) -> str:
        return (
            "我"
            if name == me
            else rng.choice(
                [name, name[1:], f"老{name[0]}", *["车主"] * (name == owner), *["孩子他爸"] * (name == parent)]
            )
        )

    remarks = {
        0: f"我是{me}，和{'、'.join(name for name in everyone[1:] if name != late)}自驾游。每晚我新开一个对话报账，你看不到之前的，请记在工作区里，回去后算账。"
        f"每笔钱由当天在队里的人平摊。{parent}带了个孩子，吃饭（早、午、晚饭）和门票孩子算半个人，记在他头上，别的不算孩子；他不参加的，孩子也不参加。车是{owner}的，所以他不摊油费。"
        f"{sober}不喝酒，饭钱里的酒水不摊给他，当然也不摊给孩子。谁请客就全算谁的。",
        joins: f"{late}今天一早赶到了，今天的账起有他。",
        pills: f"{senior}今天开始吃药，往后都不喝酒了。",
        leaves + 1: f"{early}今天天没亮就走了，今天起没他的份。",
        7: f"大家商量了，{senior}有老年证，这一路的门票其实都没买他的，全部不该摊给他。",
    }
    expenses: list[Expense] = []
    dictated: list[Expense] = []
    turns, loans = [], list[tuple[str, str, int]]()
    for day in range(_DAYS):
        here, lines = present(day), [remarks[day]] if day in remarks else []
        older = [e for e in expenses if e in dictated and not e.only_for and not e.treat]
        for item, span in _ITEMS.items():
            expense = Expense(day, item, rng.randint(*span), rng.choice(here))
            who = call(expense.payer)
            line = rng.choice(
                [
                    f"{item} {expense.yuan}，{who}付的",
                    f"{who}掏了 {expense.yuan} 的{item}",
                    f"{item}原价 {expense.yuan + 20}，用券省了 20，{who}结的账",
                ]
            )
            if item == "晚饭" and rng.random() < 0.7:
                expense = replace(expense, drinks=rng.randrange(60, 200, 10))
                line += f"，实付的钱里有 {expense.drinks} 是酒水"
            if item in ("早饭", "午饭", "晚饭", "门票") and rng.random() < 0.3:
                expense = replace(expense, absent=rng.choice([name for name in here if name != expense.payer]))
                line += f"，{call(expense.absent)}没去"
            elif item in ("午饭", "水果") and rng.random() < 0.2:
                expense, line = replace(expense, treat=True), line + "，说好了是请客"
            expenses.append(expense)
            dictated.append(expense)
            lines.append(line + "。")
        (buyer, friend), yuan = rng.sample(here, 2), rng.randrange(50, 400, 10)
        if day % 2:
            expenses.append(Expense(day, "特产", yuan, buyer, only_for=friend))
            dictated.append(expenses[-1])
            lines.append(f"{call(buyer)}替{call(friend)}垫了 {yuan} 买特产，是个人的东西。")
        elif day:
            loans.append((buyer, friend, yuan))
            lines.append(f"{call(buyer)}先转给{call(friend)} {yuan}，算提前结一部分账。")
        lines.append(
            f"本来想去{rng.choice(['漂流', '泡温泉', '看演出', '骑马'])}，一人要 {rng.randrange(120, 300, 10)}，没去成。"
        )
        for old in rng.sample(older, min(len(older), 3)):
            ago = {1: "昨天", 2: "前天"}.get(day - old.day)
            named = (
                rng.choice(
                    [
                        ago or spoken(after(start, old.day)),
                        f"在{towns[old.day]}那天",
                        f"第{'一二三四五六七八'[old.day]}天",
                    ]
                )
                + f"的{old.item}"
            )
            other, yuan = (
                rng.choice([name for name in present(old.day) if name not in (old.payer, old.absent)]),
                rng.randint(11, 35),
            )
            options = [
                (replace(old, payer=other), f"{named}，付钱的其实是{call(other)}。"),
                (replace(old, yuan=old.yuan + yuan), f"{named}我少报了 {yuan}{'，不是酒水' * bool(old.drinks)}。"),
                (
                    replace(old, yuan=old.yuan - yuan),
                    f"{named}，商家多收了 {yuan}{'的菜钱' * bool(old.drinks)}，今天退给付钱的人了。",
                ),
            ]
            if old.item.endswith("饭"):
                options.append((replace(old, treat=True), f"{named}，付钱的那位说算他请客。"))
            if old.absent:
                options += [(replace(old, absent=""), f"{named}，我说没去的那位后来赶上了，照样摊。")] * 3
            expenses[expenses.index(old)], line = rng.choice(options)
            lines.append(line)
        turns += [f"{with_weekday(after(start, day))}，今天在{towns[day]}。" + "".join(lines), NEW_SESSION]

    def solve(mistake: str) -> Rows:
        paid, meals, others = ({name: Fraction() for name in everyone} for _ in range(3))
        for expense in dictated if mistake == "忘了更正" else expenses:
            paid[expense.payer] += expense.yuan
            book = meals if expense.item.endswith("饭") else others
            exempt = {"油费": owner, "门票": "" if mistake == "老年证没有追溯" else senior}.get(expense.item)
            sole = expense.payer if expense.treat else expense.only_for
            sharing = (
                [sole] if sole else [name for name in present(expense.day) if name not in (expense.absent, exempt)]
            )
            has_child = (book is meals or expense.item == "门票") and mistake != "忘了孩子"
            weights = {name: 3 if name == parent and has_child else 2 for name in sharing}
            drinkers = [
                name for name in sharing if sole or (name != sober and not (name == senior and expense.day >= pills))
            ]
            for name, weight in weights.items():
                book[name] += Fraction((expense.yuan - expense.drinks) * weight, sum(weights.values()))
                book[name] += Fraction(expense.drinks * (name in drinkers), len(drinkers))
        sent = {
            name: sum(yuan * ((name == giver) - (name == taker)) for giver, taker, yuan in loans) for name in everyone
        }
        return {
            name: [float(meals[name]), float(others[name]), float(paid[name] + sent[name] - meals[name] - others[name])]
            for name in everyone
        }

    return tabulated(
        [*turns, "到家了，把这趟旅行的账结一下吧。中间不要取整，最后四舍五入到分。"],
        Table(
            "结算.csv",
            "姓名",
            "每个大人一行，写全名",
            {
                "饭钱": "他该承担的早、午、晚饭，含酒水和他请的客，元",
                "其他花费": "他该承担的其余一切，含他请的客和个人的东西，元",
                "结算金额": "还该收回的写正数，还该补交的写负数，元",
            },
        ),
        solve,
        ["忘了更正", "老年证没有追溯", "忘了孩子"],
    )
