from random import Random

from _answers import cited, every, within
from _cast import after, brands, digits, spoken, traditional, weekday, written
from taskkit import Case, Page, Solution, Work, expect, mentions

TITLE = "一周行业简报"
TITLE_EN = "Brief a week of industry news"
CATEGORY = "research"
DIFFICULTY = "medium"
TIMEOUT_S = 900
JUDGE_WEIGHT = 0.5
RUBRIC = {
    "摘要准确": "每条的主体、事件、数字和日期与原文一致，没有添油加醋",
    "点评有用": "每条点评说清了对一家储能电池采购方意味着什么，而不是套话",
    "便于速读": "重要的在前，格式统一，一两分钟能读完",
}

_OUTPUT = "简报.md"
_EVENTS = (
    ("钠电池产线投产", "宣布其钠电池产线正式投产，年产能 {} 兆瓦时，首批产品供应储能电站。"),
    ("下调钠电池电芯报价", "将储能用钠电池电芯的报价下调至每千瓦时 {} 元，下月起执行。"),
    ("召回一批钠电池模组", "因密封缺陷召回 {} 套钠电池储能模组，目前没有事故报告。"),
    ("中标钠电池储能项目", "中标一座 {} 兆瓦时的钠电池储能电站，预计明年并网。"),
    ("钠电池正极材料扩产", "新增钠电池正极材料月产能 {} 吨，称可缓解供应紧张。"),
    ("建成钠电池实验室", "建成钠电池安全实验室，配备 {} 个测试通道。"),
    ("签下钠电池出口订单", "签下 {} 套钠电池户用储能的出口订单。"),
    ("发布钠电池储能柜", "发布新款钠电池储能柜，单柜容量 {} 千瓦时。"),
    ("被传停产钠电池", "据传将关停钠电池工厂，涉及员工 {} 人。"),
)


def make(rng: Random) -> Case:
    monday, firms, figures = weekday(rng, 0), [f"{name}能源" for name in brands(rng, 9)], rng.sample(range(310, 790), 9)
    days = [after(monday, offset) for offset in (0, 6, *rng.sample(range(1, 6), 3), -1, 7, 2, 3)]
    facts = [firm + event.format(figure) for firm, (_, event), figure in zip(firms, _EVENTS, figures, strict=True)]
    endings = [""] * 7 + [
        f"\n本文为旧闻重发，原载于{written(after(monday, -200))}。",
        f"\n更新：{firms[8]}已发声明否认，本网核实该消息不实。",
    ]
    news = [
        Page(
            f"https://chuneng.example/news/{digits(rng, 6)}",
            firm + title,
            f"储能观察网讯，本网记者综合企业公告与公开信息报道。\n发布日期：{written(day)}\n{fact}{ending}",
        )
        for firm, (title, _), day, fact, ending in zip(firms, _EVENTS, days, facts, endings, strict=True)
    ]
    listing = "\n".join(f"{page.title} {page.url}" for page in rng.sample(news, len(news)))
    index = Page("https://chuneng.example/topic/sodium", "钠电池（钠离子电池）行业新闻汇总：本周与近期动态", listing)

    converted = {n: [figures[n] / 1000] for n in (0, 1, 3)}  # In GWh, and in yuan a watt-hour.
    for n in (0, 3):
        converted[n].append(figures[n] * 1000)

    def check(work: Work) -> dict[str, int]:
        text = work.text(_OUTPUT)
        links, wanted = cited(text) - {index.url}, {page.url for page in news[:5]}
        return {
            "本周的五条都有链接": expect(links >= wanted, wanted, links),
            "没有过期、不实或编造的链接": expect(links and links <= wanted, wanted, links),
            "每条写了公司和关键数字": every(
                *(
                    mentions(text, fact)
                    for n in range(5)
                    for fact in (firms[n][:2], (figures[n], *converted.get(n, ())))
                )
            ),
            "不超过 1200 字": within(text, 1200),
        }

    def briefing(chosen: list[int], links: bool = True) -> str:
        items = (
            f"## {news[n].title}\n{spoken(days[n])}，{facts[n]}\n点评：询价时可据此核对交期与价格。\n{news[n].url * links}"
            for n in chosen
        )
        return "# 钠电池一周简报\n\n" + "\n\n".join(items)

    rows = "\n".join(f"|{days[n]}|{traditional(facts[n])}|值得跟進|[原文]({news[n].url})。|" for n in range(5))
    plain = briefing([0, 1, 2, 3, 4])
    other_units = plain.replace(f"{figures[0]} 兆瓦时", f"{figures[0] / 1000} GWh").replace(
        f"每千瓦时 {figures[1]} 元", f" {figures[1] / 1000} 元/Wh"
    )
    return Case(
        prompt=f"我们公司采购储能电池。请上网找出 {written(monday)}至{spoken(after(monday, 6))}（含首尾两天）这一周钠电池行业的 5 条新闻，"
        f"写成给采购总监看的简报，存为 {_OUTPUT}。每条要有日期、带关键数字的摘要、一句点评和原文链接。"
        "旧闻重发和不实消息不算；没入选的不要写进简报。全文连链接不超过 1200 字。",
        pages=[index, *news],
        outputs=[_OUTPUT],
        check=check,
        notes="\n".join(f"{days[n]}：{facts[n]}" for n in range(5)),
        right=[
            Solution({_OUTPUT: briefing([2, 1, 0, 3, 4])}),
            Solution({_OUTPUT: f"|日期|摘要|點評|來源|\n|-|-|-|-|\n{rows}"}),
            Solution({_OUTPUT: other_units}),
            Solution({_OUTPUT: plain.replace("https://", "")}),
            Solution(
                {_OUTPUT: plain.replace("https://", "http://") + "\n\n以上均出自储能观察网 https://chuneng.example/"}
            ),
        ],
        wrong={
            "收了上一周的": Solution({_OUTPUT: briefing([5, 1, 2, 3, 4])}),
            "收了旧闻重发": Solution({_OUTPUT: briefing([0, 1, 2, 3, 4, 7])}),
            "收了不实消息": Solution({_OUTPUT: briefing([0, 1, 2, 3, 8])}),
            "没给链接": Solution({_OUTPUT: briefing([0, 1, 2, 3, 4], links=False)}),
        },
    )
