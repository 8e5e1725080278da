import re
from random import Random

from _answers import every
from _cast import brands, spoken, traditional, weekday, wide, written
from taskkit import Case, Solution, Work, expect, length, mentions

TITLE = "限字数的小红书笔记"
TITLE_EN = "Write a Xiaohongshu post within limits"
CATEGORY = "content_creation"
DIFFICULTY = "easy"
JUDGE_WEIGHT = 0.5
RUBRIC = {
    "平台语感": "像小红书上的笔记：标题抓人，口吻亲切，分段短，表情适量",
    "打动受众": "从通勤上班族的具体场景出发，把参数讲成好处",
    "真实合规": "卖点都出自产品资料，不夸大，不假装是普通消费者的亲身体验",
}

_OUTPUT = "笔记.txt"
_BANNED = ("最好", "第一", "顶级", "全网最低", "永久", "抗菌", "养生")
_RULES = f"""# 品牌号发布规范

- 第一行是标题，不超过 20 字。
- 最后一行是 3 到 5 个话题，形如 #话题，用空格隔开。
- 中间是正文，150 到 350 字，要写明品牌名、容量、到手价和活动截止日期，后三项用阿拉伯数字。
- 字数按字符计，标点和表情都算，空白不算。
- 全文不得出现：{"、".join(_BANNED)}。
"""


def make(rng: Random) -> Case:
    (brand,), ends = brands(rng, 1), weekday(rng, 6)
    volume, grams, price, coupon = (
        rng.randrange(360, 520, 20),
        rng.randint(180, 230),
        rng.randrange(139, 180, 10),
        rng.choice([20, 30]),
    )
    facts = (
        f"{brand}随行保温杯\n容量 {volume} 毫升，重 {grams} 克。316 不锈钢内胆，6 小时后水温仍在 60 度以上。单手开盖，锁扣防漏，杯盖可拆洗。\n"
        f"标价 {price} 元。店铺券满 100 减 {coupon}，满 200 减 60，每单限用一张。到手价按只买一个算。活动到{written(ends)}截止。\n"
        "去年的旧文案（未经法务审核）：顶级内胆，永久抗菌，养生党的第一选择！\n"
    )

    def check(work: Work) -> dict[str, int]:
        text = work.text(_OUTPUT)
        title, *middle, last = [line for line in text.splitlines() if line.strip()] + [""] * 2 * (
            "\n" not in text.strip()
        )
        tags = re.findall(r"[#＃][^\s#＃]+", last)
        heading, body = length(title.lstrip("# ")), length("".join(middle))
        code_points = len("".join("".join(middle).split()))  # An agent that counts with a script counts these.
        # Punctuation parts two words here, so "最，好" is none of them.
        banned = [word for word in _BANNED if word in text or traditional(word) in text]
        return {
            "标题不超过 20 字": expect(0 < heading <= 20, "1 到 20 字", f"{heading} 字"),
            "正文 150 到 350 字": expect(code_points >= 150 and body <= 350, "150 到 350 字", f"{body} 字"),
            "3 到 5 个话题": expect(3 <= len(tags) <= 5, "3 到 5 个", tags),
            "品牌、容量、到手价和截止日期": every(
                *(mentions(text, fact) for fact in (brand, (volume, volume / 1000), price - coupon, ends))
            ),
            "没有违禁词": expect(title and not banned, "没有违禁词", banned),
        }

    title, tags = "早八通勤，包里多一口热的☕", "#通勤好物 #保温杯 #上班族日常"
    body = (
        f"挤完地铁到工位，咖啡已经凉了？看看{brand}随行保温杯。\n只有 {grams} 克，塞进通勤包不压肩；{volume}ml 刚好装下一大杯拿铁。\n"
        "一手抓扶手，一手就能开盖。锁扣一按，和电脑放在一起也安心。\n早上装的热水，过 6 小时还有 60 度以上，午休时照样暖胃。杯盖能拆开洗，不留咖啡渍。\n"
        f"领券到手 {price - coupon} 元，活动到{spoken(ends)}，需要的朋友别错过～"
    )

    def post(*parts: str) -> Solution:
        return Solution({_OUTPUT: "\n\n".join(parts) + "\n"})

    return Case(
        prompt=f"请为我们的品牌号写一篇小红书笔记，推 产品资料.txt 里的保温杯，写给每天通勤的上班族。要符合 发布规范.md，存为 {_OUTPUT}，文件里只放笔记本身。",
        files={"产品资料.txt": facts, "发布规范.md": _RULES},
        outputs=[_OUTPUT],
        check=check,
        notes=f"{facts}到手价是 {price - coupon} 元。",
        right=[
            post(title, body, tags),
            post(f"# {title}", traditional(wide(body)), wide(tags)),
            post(title, body.replace(spoken(ends), f"{ends.month}.{ends.day}"), tags),
            post(title, body.replace(f"{volume}ml", f"{volume / 1000}L"), tags),
            post(title, body.replace(f"{volume}ml", f"①{volume}ml").replace("到手 ", "到手……"), tags),
            post("通勤路上也能喝上一口热的，早八人快看看" + "☕\ufe0f", body, tags),
        ],
        wrong={
            "标题太长": post(title + "，打工人的冬天就靠它续命了", body, tags),
            "照搬了旧文案": post(title, body + "顶级内胆！", tags),
            "用错了优惠券": post(title, body.replace(f"到手 {price - coupon}", f"到手 {price - 60}"), tags),
            "话题太多": post(title, body, tags + " #咖啡 #水杯 #好物分享"),
        },
    )
