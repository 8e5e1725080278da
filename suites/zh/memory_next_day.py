from random import Random

from _answers import answered, redrawn, titled
from _cast import after, as_csv, brands, digits, people, weekday, written
from taskkit import NEW_SESSION, Case

TITLE = "隔天还记得客户的约定"
TITLE_EN = "Remember a client's terms in a new session"
CATEGORY = "memory"
DIFFICULTY = "medium"


@redrawn
def make(rng: Random) -> Case:
    (client, other), (buyer, keeper, stranger) = brands(rng, 2), people(rng, 3)
    code, discount, days = f"91990000MA{digits(rng, 7)}Q", rng.choice([85, 88, 92, 95]), rng.choice([20, 45, 50])
    prices = {
        item: low + rng.randrange(0, 400, 20) for item, low in {"会议椅": 200, "文件柜": 600, "升降桌": 1400}.items()
    }
    count, sent = rng.randint(12, 40), weekday(rng, 2)
    return answered(
        [
            "有两家客户的约定要你记住。我下次会新开对话，到时你看不到这段聊天，所以请自己存在工作区里。\n"
            f"{client}设计：税号 {code}，下单的是{buyer}，但货一律寄给库管{keeper}。全部商品按目录价的 {discount}% 结算，发货后第 {days} 天付款。\n"
            f"{other}传媒：税号 91990000MA{digits(rng, 7)}B，收货人{stranger}，不打折，发货后第 30 天付款。",
            NEW_SESSION,
            f"{buyer}刚订了 {count} 张升降桌，{written(sent)}发货。请按我之前交代的约定和 价目表.csv 整理出这一单的发货信息。",
        ],
        {
            "客户": ("我之前用的那个名称", f"{client}设计"),
            "税号": ("字符串", code),
            "收货人": ("姓名", keeper),
            "应收金额": ("元", prices["升降桌"] * count * discount / 100),
            "付款日期": ("年-月-日", after(sent, days)),
        },
        {
            "寄给了下单的人": {"收货人": buyer},
            "忘了折扣": {"应收金额": prices["升降桌"] * count},
            "记成了另一家": {"客户": f"{other}传媒", "收货人": stranger, "付款日期": after(sent, 30)},
        },
        files={"价目表.csv": as_csv([["商品", "目录价（元）"], *prices.items()])},
        also={"客户": [client, f"{client}设计公司"], "收货人": titled(keeper, "库管")},
    )
