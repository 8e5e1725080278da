from math import ceil
from random import Random

from _answers import answered, best, redrawn
from _cast import brands, digits
from taskkit import Case, Page

TITLE = "比较三款打印机"
TITLE_EN = "Compare three printers from conflicting pages"
CATEGORY = "research"
DIFFICULTY = "medium"


@redrawn
def make(rng: Random) -> Case:
    models = [f"{name}{letter}{digits(rng, 3)}" for name, letter in zip(brands(rng, 3), "PML", strict=True)]
    volume = rng.randrange(1100, 2400, 100)
    price = {model: rng.randrange(1299, 3300, 100) for model in models}
    drum = {model: rng.randrange(189, 400, 10) for model in models}
    lasts = {model: rng.choice([2600, 3100, 3500, 4300]) for model in models}

    def totals(machines: dict[str, int], drums: dict[str, int]) -> dict[str, int]:
        return {model: machines[model] + ceil(volume * 36 / lasts[model]) * drums[model] for model in models}

    cost = totals(price, drum)
    simplex = best({model: -cost[model] for model in models})
    choice = best({model: -cost[model] for model in models if model != simplex})
    listed = drum | {choice: drum[choice] - 60}
    sites = {model: f"https://www.maker{number}.example" for number, model in enumerate(models, 1)}
    specs = {
        model: Page(
            f"{sites[model]}/products/{model[2:].lower()}",
            f"{model} 激光打印机 产品规格（官网）",
            f"页面更新：2026年1月15日\n黑白激光打印机，适合中小型办公室使用，支持有线和无线网络。\n官方售价：{price[model]} 元（不含硒鼓）\n"
            f"原装硒鼓：{listed[model]} 元，每支可打印 {lasts[model]} 页\n双面打印：{'手动' if model == simplex else '自动'}\n价格如有变动，以官网公告为准。",
        )
        for model in models
    }
    stale = {model: price[model] + rng.choice([200, 300, 500]) for model in models}
    review = "2024年8月3日\n" + "\n".join(
        f"{model} 售价 {stale[model]} 元，硒鼓 {drum[model] + 40} 元。" for model in models
    )
    pages = [
        *specs.values(),
        Page(
            f"{sites[choice]}/news/{digits(rng, 4)}",
            f"{choice[:2]}耗材价格调整公告（官网）",
            f"2026年4月2日\n尊敬的用户：受原材料成本影响，我们对部分耗材的价格作出调整。即日起，{choice} 的原装硒鼓调整为每支 {drum[choice]} 元。整机价格不变。",
        ),
        Page("https://pingce.example/a/laser", "三款办公激光打印机横评：价格、硒鼓与双面打印", review),
        Page(
            "https://mall.example/item/88",
            f"{simplex} 打印机 自动双面 特价",
            f"第三方店铺\n{simplex} 自动双面打印，兼容硒鼓只要 59 元！",
        ),
    ]

    def named(amounts: dict[str, int]) -> dict[str, int]:
        return {f"{model}总成本": amount for model, amount in amounts.items()}

    return answered(
        f"今天是2026年6月1日。行政要在 {'、'.join(models)} 里选一台打印机，必须能自动双面打印。每月打 {volume} 页，用 3 年。"
        "总成本 = 整机 + 所需的原装硒鼓（按整支买）。请上网查清楚，规格和现价以厂商官网为准。",
        {
            **{key: ("元", amount) for key, amount in named(cost).items()},
            "推荐型号": ("符合要求且总成本最低的，照上面的写法", (choice, choice[2:])),
            "淘汰的依据": ("表明某款不能自动双面的那个官网网址", specs[simplex].url),
        },
        {
            "漏了调价公告": named(totals(price, listed)),
            "用了旧评测的价格": named(totals(stale, drum)),
            "信了店铺的说法": {"推荐型号": simplex, "淘汰的依据": pages[-1].url},
        },
        pages=pages,
        also={"推荐型号": [f"{choice} 激光打印机", f"{choice}打印机"]},
    )
