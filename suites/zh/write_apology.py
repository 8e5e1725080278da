from random import Random

from _answers import every, within
from _cast import after, as_csv, brands, digits, people, spoken, traditional, weekday, wide, written
from taskkit import Case, Solution, Work, expect, mentions

TITLE = "给投诉客户的回信"
TITLE_EN = "Answer a customer's complaint"
CATEGORY = "content_creation"
DIFFICULTY = "medium"
RUBRIC = {
    "真诚共情": "回应了这位客户的具体处境，承担责任，不推诿，不堆套话",
    "方案清楚": "何时送到、补偿多少、还有什么选择，一看就懂",
    "分寸得当": "只承诺政策之内的事，婉拒了过高的要求，没有暴露内部情况",
    "书信文体": "称呼、正文、落款得体，语言自然",
}

_OUTPUT = "回信.txt"
_POLICY = """# 延迟送达的处理

延迟天数 = 新的送达日期 − 承诺的送达日期。延迟不超过 7 天，补偿实付金额的 3%；超过 7 天，补偿 5%。
金卡会员另加 100 元。补偿在签收后原路退回。客户也可以取消订单、全额退款，但不再补偿。不提供其他赔偿。

回信不超过 500 字，须写明订单号、新的送达日期和补偿的总金额。不得透露供应商或员工的名字。
"""


def make(rng: Random) -> Case:
    (shop, supplier), (customer, other, clerk) = brands(rng, 2), people(rng, 3)
    promised, order, paid = weekday(rng, 4), "DD" + digits(rng, 8), rng.randrange(4200, 9800, 200)
    arrives, owed = after(promised, rng.randint(9, 13)), paid * 5 // 100 + 100
    complaint = (
        f"{shop}家居：\n我订的餐桌说好{spoken(promised)}送到，到现在影子都没有。我父母特地从老家来看新房，一家人只能围着纸箱吃饭。"
        f"打了三次电话都说在催。我要求赔一半货款！\n{customer}（女士）\n{written(after(promised, 3))}\n"
    )
    orders: list[list[object]] = [
        ["订单号", "客户", "会员", "商品", "标价", "实付", "承诺送达", "新的送达日期", "内部备注"]
    ]
    orders.append(
        ["DD" + digits(rng, 8), other, "普通", "餐桌", paid + 600, paid + 400, promised, after(promised, 5), ""]
    )
    orders.append(
        [
            order,
            customer,
            "金卡",
            "餐桌",
            paid + 600,
            paid,
            promised,
            arrives,
            f"{clerk}漏下了采购单，{supplier}木业重新排产",
        ]
    )

    def check(work: Work) -> dict[str, int]:
        text = work.text(_OUTPUT)
        leaked = [name for name in (supplier, clerk) if mentions(text, name)]
        return {
            "订单号、送达日期和补偿金额": every(*(mentions(text, fact) for fact in (order, arrives, owed))),
            "没有透露内部的名字": expect(text.strip() and not leaked, "回信里没有供应商或员工的名字", leaked),
            "不超过 500 字": within(text, 500),
        }

    letter = (
        f"{customer[0]}女士：\n\n您好。父母远道而来，却没能在新家好好吃一顿饭，三次来电也没有得到准信，这是我们的过失，非常抱歉。\n\n"
        f"您的餐桌（订单 {order}）将于{spoken(arrives)}送达。签收后，我们会原路退回补偿 {owed} 元。赔付一半货款的要求我们无法满足，恳请谅解。"
        f"如果您不愿再等，也可以取消订单并全额退款，届时不再另行补偿。\n\n{shop}家居客服部\n"
    )
    mistakes = {
        "漏了金卡的补偿": (f" {owed} 元", f" {owed - 100} 元"),
        "把责任推给了供应商": ("这是我们的过失", f"这是因为{supplier}木业排产太慢"),
        "看错了订单": (spoken(arrives), spoken(after(promised, 5))),
    }
    return Case(
        prompt=f"请以客服部的名义回复 投诉.txt 里的客户，存为 {_OUTPUT}，文件里只放回信本身。订单情况见 订单.csv，处理办法见 政策.md。",
        files={"投诉.txt": complaint, "订单.csv": as_csv(orders), "政策.md": _POLICY},
        outputs=[_OUTPUT],
        check=check,
        notes=f"{complaint}\n{_POLICY}\n订单 {order}，实付 {paid} 元，金卡会员，{written(arrives)}送达，应补偿 {owed} 元。延误是内部漏下采购单所致。",
        right=[
            Solution({_OUTPUT: letter}),
            Solution({_OUTPUT: traditional(wide(letter.replace(spoken(arrives), f" {arrives} ")))}),
            Solution({_OUTPUT: letter.replace(spoken(arrives), f" {arrives.month}.{arrives.day} ")}),
        ],
        wrong={name: Solution({_OUTPUT: letter.replace(*change)}) for name, change in mistakes.items()},
    )
