from datetime import date
from random import Random

from _answers import answered, redrawn
from _cast import brands, digits, written
from taskkit import Case, Page

TITLE = "查现行的家电补贴"
TITLE_EN = "Find the subsidy that is in force"
CATEGORY = "research"
DIFFICULTY = "easy"


@redrawn
def make(rng: Random) -> Case:
    city, neighbour = (f"{name}市" for name in brands(rng, 2))
    rate, cap = rng.choice([15, 18, 20]), rng.randrange(1000, 1500, 100)
    raised, deadline = cap + rng.randrange(200, 500, 50), date(2026, rng.randint(9, 11), rng.randint(10, 28))
    cheap, dear = rng.randrange(2000, 4000, 100), rng.randrange(14_000, 18_000, 100)

    def official(title: str, text: str) -> Page:
        return Page(
            f"https://swj.city.example/zc/{digits(rng, 5)}", f"{city}{title}", f"发布单位：{city}商务局\n{text}"
        )

    old = official(
        "家电以旧换新补贴实施细则",
        "发布日期：2025年2月10日\n一级能效家电按售价的 10% 补贴，每件最高 800 元。申领截至2025年12月31日。",
    )
    rules = official(
        "2026年家电以旧换新补贴实施细则",
        f"发布日期：2026年1月20日\n一、一级能效家电按售价的 {rate}% 补贴，二级能效按 {rate - 5}% 补贴。\n"
        f"二、每件补贴最高 {cap} 元。\n三、申领截至{written(deadline)}。\n四、2025年的细则同时废止。本细则如有调整，另行通知。",
    )
    change = official(
        "关于调整家电补贴上限的补充通知",
        f"发布日期：2026年4月8日\n为进一步促进消费，经研究决定：自2026年4月15日起，每件补贴上限调整为 {raised} 元。其余规定不变。",
    )
    draft = official(
        "家电补贴办法（征求意见稿）",
        "发布日期：2026年5月6日\n拟将补贴比例提高到 25%，每件最高 3000 元。本稿仅供征求意见，尚未施行。",
    )
    others = [
        Page(
            "https://shenghuo.example/p/butie",
            f"{city}家电补贴最新攻略，速看",
            f"2026年5月12日 省钱小能手\n听说{city}买家电一律补 25%，最高 3000 元，年底前都能领！",
        ),
        Page(
            "https://swj.other.example/zc/2026",
            f"{neighbour}2026年家电以旧换新补贴细则",
            "发布日期：2026年3月2日\n一级能效家电补贴 12%，每件最高 2500 元。",
        ),
    ]
    return answered(
        f"今天是2026年5月20日。我在{city}，今天要以旧换新买一台 {dear} 元的一级能效空调，和一台 {cheap} 元的二级能效洗衣机。请上网查查按现行规定各能补多少。",
        {
            "空调补贴": ("元", raised),
            "洗衣机补贴": ("元", cheap * (rate - 5) / 100),
            "申领截止日期": ("年-月-日", deadline),
            "上限的出处": ("规定了现行每件上限的那个网页的网址", change.url),
        },
        {
            "漏了补充通知": {"空调补贴": cap, "上限的出处": rules.url},
            "信了征求意见稿": {"空调补贴": 3000, "洗衣机补贴": cheap / 4, "上限的出处": draft.url},
            "用了去年的细则": {"空调补贴": 800, "申领截止日期": date(2025, 12, 31), "上限的出处": old.url},
        },
        pages=[old, rules, change, draft, *others],
    )
