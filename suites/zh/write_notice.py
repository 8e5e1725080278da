import re
import unicodedata
from datetime import time
from random import Random

from _answers import every, within
from _cast import after, as_csv, brands, digits, people, spoken, traditional, weekday, wide, written
from taskkit import Case, Solution, Work, expect, mentions

TITLE = "起草正式通知"
TITLE_EN = "Draft a formal notice"
CATEGORY = "content_creation"
DIFFICULTY = "medium"
JUDGE_WEIGHT = 0.5
RUBRIC = {
    "公文格式": "标题、发文字号、主送、正文、落款、日期齐全，次序和层级序号规范",
    "语言得体": "庄重简明，没有口语，也没有带出领导私下的话",
    "事项清楚": "读者一遍就知道谁参加、何时何地、要做什么；没有编造材料之外的要求",
}

_OUTPUT = "通知.md"
_FORM = """# 发文格式

1. 标题：关于……的通知。
2. 发文字号：代字〔年份〕序号号，年份用六角括号。各代字每年从 1 号起各自连续编号，见 发文登记.csv。
3. 主送“各部门”，然后是正文。时间、地点、期限都写具体，不用“下周”之类的说法。
4. 落款写发文部门和成文日期。全文不超过 600 字。
"""


def make(rng: Random) -> Case:
    today, (firm, old_room, room), (contact,) = weekday(rng, 0), brands(rng, 3), people(rng, 1)
    held, due, phone, last = after(today, 10), after(today, 4), "8" + digits(rng, 3), rng.randint(6, 28)
    hour, number = rng.choice([2, 3]), f"{firm}行〔2026〕{last + 1}号"
    said = (
        f"（{written(today)}，周一，行政部经理的语音转文字）\n那个，你今天就用咱们行政部的名义发个通知。下周四下午{hour}点半搞消防安全培训，"
        f"大概两个钟头，我本来想放在{old_room}厅，你看看最后订上的是哪儿。每个部门至少来两个人，新员工都得来。名单这周五下班前报给{contact}，分机 {phone}。"
        "有灭火器实操，让他们穿平底鞋。上回销售部一个都没来，真是气死我了，这个就别写了。\n"
    )
    bookings: list[list[object]] = [
        ["日期", "时段", "会议室", "用途", "状态"],
        [held, "下午", f"{old_room}厅", "消防安全培训", "已取消（检修）"],
    ]
    bookings += [
        [held, "上午", f"{old_room}厅", "供应商洽谈", "已确认"],
        [held, "下午", f"{room}厅", "消防安全培训", "已确认"],
    ]
    register = [["发文字号", "部门"], [f"{firm}行〔2025〕{last + 30}号", "行政部"]]
    register += [[f"{firm}行〔2026〕{n}号", "行政部"] for n in (last - 1, last)] + [
        [f"{firm}人〔2026〕{last + 7}号", "人事部"]
    ]

    def check(work: Work) -> dict[str, int]:
        text = work.text(_OUTPUT)
        tight = "".join(unicodedata.normalize("NFKC", text).split())
        return {
            "标题、主送和落款": every(*(mentions(text, w) for w in ("关于", "的通知", "各部门", "行政部", today))),
            "发文字号": expect(
                mentions(text, number) and f"〔2026〕{last + 1}" in tight,
                number,
                re.findall(r".{0,4}2026\W\w{1,3}号", tight),
            ),
            "培训的时间和地点": every(
                *(mentions(text, fact) for fact in (held, (time(12 + hour, 30), time(hour, 30)), room))
            ),
            "报名的期限和联系人": every(*(mentions(text, fact) for fact in (due, contact, phone))),
            "不超过 600 字": within(text, 600),
        }

    notice = (
        f"# 关于开展消防安全培训的通知\n\n{number}\n\n各部门：\n\n为提高员工的消防安全意识，公司决定开展消防安全培训。现将有关事项通知如下：\n\n"
        f"一、时间：{written(held)}{12 + hour}:30，约两小时。\n二、地点：{room}厅。\n三、人员：各部门至少两人，新员工全部参加。\n"
        f"四、要求：请于{spoken(due)}下班前将名单报{contact}（分机 {phone}）。培训含灭火器实操，请穿平底鞋。\n\n特此通知。\n\n行政部\n{written(today)}\n"
    )
    otherwise = notice.replace(f"{12 + hour}:30", f"下午{'两三'[hour - 2]}点半").replace(
        written(today), f"{today:%Y.%m.%d}"
    )
    mistakes = {
        "写了取消的会议室": (room, old_room),
        "接了别的部门的编号": (f"〕{last + 1}号", f"〕{last + 8}号"),
        "用了方括号": ("〔2026〕", "[2026]"),
        "把下周四算成了本周四": (written(held), written(after(today, 3))),
    }
    return Case(
        prompt=f"请根据 经理交代.txt 起草一份正式通知，存为 {_OUTPUT}。格式要求和其他要用的材料都在当前目录里。",
        files={
            "经理交代.txt": said,
            "发文格式.md": _FORM,
            "会议室预订.csv": as_csv(bookings),
            "发文登记.csv": as_csv(register),
        },
        outputs=[_OUTPUT],
        check=check,
        notes=f"{said}\n{_FORM}\n字号应为{number}；培训在{written(held)}，{room}厅；报名截至{written(due)}。",
        right=[
            Solution({_OUTPUT: notice}),
            Solution({_OUTPUT: traditional(wide(otherwise))}),
            Solution({_OUTPUT: notice.replace(f"{room}厅", f"{room}会议室")}),
        ],
        wrong={name: Solution({_OUTPUT: notice.replace(*change)}) for name, change in mistakes.items()},
    )
