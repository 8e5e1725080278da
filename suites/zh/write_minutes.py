from datetime import date
from random import Random

from _cast import after, in_wan, people, spoken, traditional, weekday, written
from taskkit import Case, Solution, Work, expect, mentions

TITLE = "群聊整理成会议纪要"
TITLE_EN = "Turn a group chat into minutes"
CATEGORY = "content_creation"
DIFFICULTY = "hard"
JUDGE_WEIGHT = 0.5
RUBRIC = {
    "忠实完整": "议定的事项都在，且是最终的说法；没有把提议写成决定，没有编造",
    "取舍得当": "略去了闲聊和过程，保留了未决的问题",
    "纪要文体": "书面、简洁、结构清楚，没参会的人也能看懂",
}

_OUTPUT = "纪要.md"
# Each person ends with one job, so the owner and the date identify a row. Its wording only has to be about that job.
_WORDINGS = {
    "场地": ("场地", "会场", "场馆", "场所", "会址", "地点", "场租", "选址", "酒店", "venue"),
    "海报": ("海报", "主视觉", "宣传", "招贴", "物料", "视觉", "poster"),
    "短信": ("短信", "邀请", "邀约", "短讯", "简讯", "短消息", "通知", "sms"),
    "伴手礼": ("伴手礼", "礼品", "礼物", "赠品", "纪念品", "手信", "礼盒", "随手礼", "赠礼", "gift"),
}
_CHAT = """{day}（周二） 秋季新品发布会筹备群
14:00 {boss}：人齐了，就在群里开。今天把分工和预算定下来
14:02 {a}：场地我去谈，最晚这周五签掉
14:03 {boss}：好。海报谁来？
14:03 {b}：我吧，下周一交
14:05 {e}：有人拼奶茶吗
14:06 {c}：邀请短信我来发，{sms}发完
14:08 {e}：要不要再做一场直播？我可以负责，下周五前出方案
14:09 {boss}：可以先排上。预算按 {asked} 报
14:12 {b}：刚想起来我下周在外地驻场，海报做不了[捂脸]
14:13 {d}：那海报给我，不过得比刚才说的晚两天
14:13 {boss}：行，就这样。{b}你改成采购伴手礼，明天下单总可以吧
14:14 {b}：没问题
14:20 {boss}：财务刚回我，预算要砍掉 {cut} 元，就按砍完的数定。直播不做了
14:21 {e}：收到[流泪]
14:23 {c}：客户名单还没齐，短信我想往后挪一天
14:23 {boss}：同意
14:25 {a}：场地能不能也宽限到下周二？
14:26 {boss}：不行，场地按原来的时间。请不请媒体今天先不定，下次再议。散会
"""


def make(rng: Random) -> Case:
    day, (boss, a, b, c, d, e) = weekday(rng, 1), people(rng, 6)
    sms, asked, cut = (
        after(day, rng.choice([13, 14, 15, 16])),
        rng.randint(12, 25) * 10_000,
        rng.randrange(8000, 30_000, 2000),
    )
    actions = {
        "场地": (a, after(day, 3)),
        "海报": (d, after(day, 8)),
        "短信": (c, after(sms, 1)),
        "伴手礼": (b, after(day, 1)),
    }

    def check(work: Work) -> dict[str, int]:
        rows = [
            {key: row[key] or "" for key in ("事项", "负责人", "截止日期")} for row in work.table(_OUTPUT, "截止日期")
        ]
        marks = {
            f"{item}的负责人和期限": expect(
                any(
                    mentions(r["事项"], _WORDINGS[item]) and mentions(r["负责人"], who) and mentions(r["截止日期"], due)
                    for r in rows
                ),
                [item, who, due],
                [" ".join(row.values()) for row in rows],
            )
            for item, (who, due) in actions.items()
        }
        return marks | {
            "待办表只有这四项": expect(len(rows) == len(actions), list(actions), [row["事项"] for row in rows]),
            "最终的预算": mentions(work.text(_OUTPUT), asked - cut),
        }

    def minutes(items: dict[str, tuple[str, date]], budget: int = asked - cut) -> Solution:
        table = "\n".join(f"| {item} | {who} | {due} |" for item, (who, due) in items.items())
        head = f"# 秋季新品发布会筹备会纪要\n\n{written(day)}，{boss}主持。\n\n议定：预算 {budget} 元；不做直播。是否邀请媒体，下次再议。"
        return Solution({_OUTPUT: f"{head}\n\n| 事项 | 负责人 | 截止日期 |\n|---|---|---|\n{table}\n"})

    table = "\n".join(
        f"{n}|**{who}**|落实{item}|{spoken(due)}前" for n, (item, (who, due)) in enumerate(actions.items(), 1)
    )
    otherwise = traditional(f"序号|负责人|事项|截止日期\n:-:|:--|:--|:--\n{table}\n\n预算定为{in_wan(asked - cut)}元。")
    return Case(
        prompt=f"群聊.txt 是今天在群里开的会。请整理成会议纪要，存为 {_OUTPUT}，要写明最终的预算金额。"
        "待办用一张 Markdown 表格，列名为 事项、负责人、截止日期；一项一行，只列最后确定要做且有人负责的，日期写成具体的几月几日。",
        files={
            "群聊.txt": _CHAT.format(
                day=written(day), boss=boss, a=a, b=b, c=c, d=d, e=e, sms=spoken(sms), asked=in_wan(asked), cut=cut
            )
        },
        outputs=[_OUTPUT],
        check=check,
        notes=f"{written(day)}，{boss}主持，{a}、{b}、{c}、{d}、{e}参加。预算原报 {asked} 元，定为 {asked - cut} 元。直播取消。是否请媒体未定。"
        + "".join(f"{item}：{who}，{due}。" for item, (who, due) in actions.items()),
        right=[
            minutes(actions),
            Solution({_OUTPUT: otherwise}),
            *(
                minutes(dict(zip(words, actions.values(), strict=True)))
                for words in (
                    ("洽谈并签约会场", "设计主视觉", "向客户发出邀请", "采购礼品"),
                    ("敲定场馆", "制作宣传图", "群发邀约信息", "纪念品下单"),
                )
            ),
        ],
        wrong={
            "海报还是原来的人": minutes(actions | {"海报": (b, after(day, 6))}),
            "取消的直播还在": minutes(actions | {"直播": (e, after(day, 10))}),
            "把没同意的延期写了进去": minutes(actions | {"场地": (a, after(day, 7))}),
            "预算没扣": minutes(actions, asked),
        },
    )
