from collections import Counter
from datetime import date
from random import Random

from _answers import redrawn
from _cast import after, as_csv, people, spoken
from _deliverables import Rows, Table, tabulated
from _office import days, relative, with_weekday
from taskkit import Case

TITLE = "三个月日记里的器材去向"
TITLE_EN = "Trace equipment through three months of a diary"
CATEGORY = "memory"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_KINDS = {"相机": ("相机", "机身"), "镜头": ("镜头", "长焦"), "麦克风": ("麦克风", "话筒")}
_ROLES = ("前台", "实习生的带教", "直播间负责人")
_SPAN = [day for day in days(date(2026, 3, 2), date(2026, 5, 29)) if day.weekday() < 5]
_README = """# 器材日记的记法

相机（也叫机身）、镜头（都是长焦）、麦克风（也叫话筒）各有五件，每人同一类最多拿一件，所以日记里不写编号。3月2日上班前的情况见 期初.csv。

日记按事情发生的先后记。只有真的交到了手上才算换人。用岗位称呼的，指当时在那个岗位上的人。同事里没有同姓的。\
记错的地方我不回头改，发现了就写在当天的日记里。
"""


@redrawn
def make(rng: Random) -> Case:
    staff = people(rng, 12)
    kinds = {
        f"{prefix}{number}": kind
        for prefix, kind in zip("CLM", _KINDS, strict=True)
        for number in rng.sample(range(11, 99), 5)
    }
    holder = dict(zip(kinds, (name for _ in _KINDS for name in rng.sample(staff, 5)), strict=True))
    roles = dict(zip(_ROLES, rng.sample(staff, 3), strict=True))
    opening = as_csv([["编号", "类别", "在谁手里"], *([item, kinds[item], holder[item]] for item in kinds)])
    readme = (
        _README
        + "\n同事："
        + "、".join(sorted(staff))
        + "。3月2日时，"
        + "，".join(f"{role}是{name}" for role, name in roles.items())
        + "。\n"
    )
    diary: dict[date, list[str]] = {day: [] for day in _SPAN}
    corrections: dict[date, list[str]] = {day: [] for day in _SPAN}
    evenings, drops, source = {}, Counter[str](), dict[str, str]()

    def call(name: str) -> str:
        return rng.choice([name, name[1:], f"小{name[0]}", *[role for role in roles if roles[role] == name] * 2])

    for index, day in enumerate(_SPAN):
        lines = diary[day]
        if index % 7 == 5:
            role, name = rng.choice(_ROLES), rng.choice([name for name in staff if name not in roles.values()])
            lines.append(f"今天一上班起，{role}换成了{name}，手里的器材各拿各的，不交接。")
            roles[role] = name
        for kind in rng.sample(list(_KINDS) * 3, 8):
            own = [item for item in kinds if kinds[item] == kind]
            (item, second), free = (
                rng.sample(own, 2),
                [name for name in staff if name not in [holder[one] for one in own]],
            )
            (taker, bystander), giver, word = rng.sample(free, 2), holder[item], rng.choice(_KINDS[kind])
            a, b, c, d = call(giver), call(taker), call(holder[second]), call(bystander)
            event = rng.choices(["交", "换", "没成", "转交", "还", "摔", "记错", "接力"], [5, 3, 3, 1, 2, 1.2, 1.2, 1])[
                0
            ]
            if event == "没成":
                lines.append(
                    rng.choice(
                        [
                            f"{b}想借{a}的{word}，{a}说自己还要用。",
                            f"{a}说回头把{word}给{b}，说完就忘了。",
                            f"{a}和{c}商量着换{word}，试了试又各自拿了回去。",
                            f"{a}把{word}送到{b}工位，人不在，又拎了回来。",
                            f"{b}的外景取消了，原定从{a}那儿拿的{word}也就没拿。",
                        ]
                    )
                )
            elif event == "摔":
                lines.append(rng.choice([f"{a}把手里的{word}摔了一下，还能用。", f"{a}的{word}从桌上掉到了地上。"]))
                drops[item] += 1
            elif event == "换":
                lines.append(rng.choice([f"{a}和{c}把{word}对调了。", f"{a}嫌自己的{word}不顺手，{c}就跟他换了。"]))
                holder[item], holder[second] = holder[second], giver
                source.pop(item, None)
                source.pop(second, None)
            elif event == "接力":
                lines.append(f"{a}把{word}给了{b}，自己随后接过了{c}的那件。")
                holder[item], holder[second] = taker, giver
                source.pop(item, None)
                source.pop(second, None)
            elif event == "还" and source.get(item) in free:
                lines.append(f"{a}用完了{word}，从谁手里拿的就还给了谁。")
                holder[item] = source.pop(item)
            else:
                holder[item], source[item] = taker, giver
                if event == "转交":
                    lines.append(f"{a}托{d}把{word}捎给{b}，一会儿就捎到了。")
                    del source[item]
                elif event == "记错" and index < len(_SPAN) - 4 and not any("签了领用单" in line for line in lines):
                    lines.append(f"{d}签了领用单，拿走了{a}的{word}。")
                    later = _SPAN[index + rng.randint(1, 4)]
                    corrections[later].append(
                        f"翻领用单才发现，{relative(rng, day, later)}签单的不是我记的那位，东西是{taker}签字拿走的。"
                    )
                else:
                    lines.append(
                        rng.choice(
                            [
                                f"{a}把{word}交给了{b}。",
                                f"{b}要出外景，从{a}那儿拿走了{word}。",
                                f"{a}的{word}被{b}借走了。",
                                f"{b}先问{d}，{d}手里没有{word}，最后是{a}给的。",
                                f"{a}本想把{word}给{d}，结果让{b}抢先拿走了。",
                            ]
                        )
                    )
        lines += corrections[day]
        evenings[day] = dict(holder)
    audit = rng.choice(_SPAN[28:38])

    def solve(mistake: str) -> Rows:
        midway = _SPAN[0] if mistake == "盘点日用了期初" else audit
        last = _SPAN[-6] if mistake == "漏了最后一周" else _SPAN[-1]
        held = {item: sum(evenings[day][item] == evenings[last][item] for day in _SPAN) for item in kinds}
        return {
            item: [
                evenings[midway][item],
                evenings[last][item],
                0 if mistake == "没数摔落" else drops[item],
                held[item],
            ]
            for item in kinds
        }

    weeks: dict[str, str] = {}
    for day, lines in diary.items():
        name = f"日记/{after(day, -day.weekday())}.md"
        weeks[name] = weeks.get(name, "") + f"## {with_weekday(day)}\n\n{''.join(lines)}\n\n"
    return tabulated(
        "管器材的同事离职了，只留下 日记/。保险公司要每件器材的经手情况，请先看 记法.md，再把它们理出来。",
        Table(
            "器材.csv",
            "编号",
            "每件器材一行",
            {
                "盘点日持有人": f"{spoken(audit)}下班时在谁手里，写全名",
                "现持有人": "日记结束时在谁手里，写全名",
                "摔落次数": "日记里它摔过或掉过几次",
                "持有天数": "有日记的日子里，共有几天下班时它在现持有人手里，不必连续",
            },
        ),
        solve,
        ["盘点日用了期初", "漏了最后一周", "没数摔落"],
        files={"记法.md": readme, "期初.csv": opening, **weeks},
    )
