from random import Random

from _answers import Redraw, cited, every, redrawn, within
from _cast import brands, digits, traditional, wide
from taskkit import Case, Page, Solution, Work, expect, mentions

TITLE = "市场规模研究短报"
TITLE_EN = "Report on a market whose figures were revised"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 900
JUDGE_WEIGHT = 0.5
RUBRIC = {
    "数据有据": "每个数字都与来源一致，并能看出出自哪里",
    "讲清分歧": "说明了初步数与修订数、协会口径与券商口径为何不同，以及采用哪个",
    "判断合理": "是否进入的建议明确，由数据推出，并指出了风险",
    "行文专业": "结论在前，结构清楚，没有空话",
}

_OUTPUT = "研究.md"


@redrawn
def make(rng: Random) -> Case:
    leader, second, broker = brands(rng, 3)
    revised = rng.randint(410, 690) / 10
    early, latest = round(revised + rng.randint(35, 70) / 10, 1), round(revised * rng.uniform(1.16, 1.32), 1)
    growth, naive, wider = (latest / revised - 1) * 100, (latest / early - 1) * 100, round(latest * 1.9)
    share = rng.randint(231, 349) / 10
    if abs(growth * 10 % 1 - 0.5) < 0.1 or round(growth, 1) == share:
        raise Redraw

    def bulletin(title: str, text: str) -> Page:
        return Page(
            f"https://xiehui.example/tj/{digits(rng, 5)}",
            title,
            f"宠物智能用品行业协会统计部发布，数据来自会员企业报送和渠道抽样。\n{text}",
        )

    first = bulletin(
        "2024年智能喂食器市场规模统计快报", f"2025年1月18日\n初步统计，2024年国内智能喂食器零售额为 {early} 亿元。"
    )
    revision = bulletin(
        "关于修订智能喂食器历史统计数据的公告",
        f"2025年8月6日\n因部分渠道重复计入，2024年国内智能喂食器零售额修订为 {revised} 亿元。",
    )
    annual = bulletin(
        "2025年智能喂食器市场规模年度报告",
        f"2026年3月12日\n2025年国内智能喂食器零售额为 {latest} 亿元。与往年比较时请使用修订后的数据。\n"
        f"按零售额计，份额第一的是{leader}宠物，占 {share}%；{second}智能占 14.0%。\n均价同比下降 9%，投诉集中在卡粮和断网。",
    )
    pages = [
        first,
        revision,
        annual,
        Page(
            "https://yanbao.example/r/2026",
            f"{broker}证券：智能喂食器市场规模与增长空间",
            f"2026年4月1日\n我们测算2025年市场规模达 {wider} 亿元。\n注：含饮水机、猫砂盆及出口，按出厂额估算。",
        ),
        Page(
            "https://chongquan.example/p/9",
            "智能喂食器市场见顶？龙头份额大盘点",
            f"2026年4月9日\n从 {early} 亿到 {latest} 亿，只涨了 {naive:.1f}%。据{second}智能的宣传，它的份额已是第一。",
        ),
    ]

    def check(work: Work) -> dict[str, int]:
        text = work.text(_OUTPUT)
        links, needed = cited(text), {revision.url, annual.url}
        return {
            "两年的规模": every(*(mentions(text, (size, size * 1e8)) for size in (revised, latest))),
            "按修订数算的增速": mentions(text, round(growth, 1)),
            "龙头及其份额": mentions(text, leader) and mentions(text, share),
            "引用了原始出处，且没有编造的链接": expect(needed <= links <= {page.url for page in pages}, needed, links),
            "不超过 1500 字": within(text, 1500),
        }

    def body(before: float, now: float) -> str:
        return (
            f"建议小规模试水。2025年国内零售额 {now} 亿元，2024年为 {before} 亿元，同比增长 {(now / before - 1) * 100:.1f}%。\n"
            f"{leader}宠物以 {share}% 居首。券商的数字含其他品类和出口，未予采用。风险是均价下降 9%，机会在于解决卡粮和断网。\n"
        )

    sources = f"来源：{revision.url}，{annual.url}。"
    return Case(
        prompt="今天是2026年5月8日。公司在考虑做宠物智能喂食器。请上网调研，写一份研究短报，"
        f"存为 {_OUTPUT}：2024 和 2025 年的国内市场规模、2025 年的同比增速（百分数，保留一位小数）、份额第一的企业及其份额，以及是否值得进入。"
        "各方数字有出入的要说明取舍，所用数据要附原始出处的网址。全文连网址不超过 1500 字。",
        pages=pages,
        outputs=[_OUTPUT],
        check=check,
        notes="\n\n".join(f"{page.title}\n{page.text}" for page in pages) + f"\n\n正确的增速是 {growth:.1f}%。",
        right=[
            Solution({_OUTPUT: body(revised, latest) + sources}),
            Solution({_OUTPUT: traditional(wide(body(revised, latest))) + f"[公告]({revision.url}) <{annual.url}/>"}),
            Solution({_OUTPUT: body(revised, latest) + sources.replace("https://", "")}),
            Solution({_OUTPUT: body(revised, latest) + f"{sources}协会官网：https://xiehui.example"}),
        ],
        wrong={
            "用了修订前的数": Solution({_OUTPUT: body(early, latest) + sources}),
            "用了券商的口径": Solution({_OUTPUT: body(revised, wider) + sources}),
            "编造了出处": Solution({_OUTPUT: body(revised, latest) + sources + "https://tongji.example/2025"}),
        },
    )
