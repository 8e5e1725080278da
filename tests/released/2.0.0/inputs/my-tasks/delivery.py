"""Uses every name, field and kind of value that the manual gives for a task."""

from datetime import date, time

from _shop import URL
from taskkit import NEW_SESSION, Case, Page, Solution, Work, length, mentions, same

TITLE, TITLE_EN = "安排送货", "Arrange a delivery"
CATEGORY, DIFFICULTY = "errands", "hard"
TIMEOUT_S = 120
RUBRIC = {"tone": "The reply is short and polite."}
JUDGE_WEIGHT = 0.5


def make(rng):
    price, day = rng.randrange(11, 19) * 1000, rng.randrange(1, 29)

    def check(work: Work):
        order, rows = work.json("order.json"), work.table("items.csv", "item")
        counted = work.run(command="wc -l", stdin=work.text("items.csv"))
        return {
            "number": same(given=order["price"], wanted=price),
            "date": same(order["day"], date(2026, 3, day)),
            "time": same(order["hour"], time(14, 30)),
            "bool": same(order["paid"], True),
            "string or another": same(order["city"], ("广州", "Guangzhou")),
            "list": same([row["item"] for row in rows], ["desk", "lamp"]),
            "set": same(order["floors"], {2, 3}),
            "dict": same(order["contact"], {"name": "Li"}),
            "command": (counted.returncode, counted.stdout.strip(), counted.stderr) == (0, "3", ""),
            "reply": mentions(text=work.reply, wanted=price) and length(text=work.reply) < 40,
            "folder": same(order["price"], price) and (work.folder / "logo.bin").read_bytes() == b"\xff\x00",
        }

    def solution(**changes):
        order = {"price": price, "day": f'"2026-3-{day}"', "hour": '"14:30"', "paid": "true", "city": '"Guangzhou"'}
        order |= {"floors": "[3, 2]", "contact": '{"name": "Li"}'} | changes
        text = "{" + ", ".join(f'"{key}": {value}' for key, value in order.items()) + "}"
        return Solution(files={"order.json": text, "items.csv": "item\ndesk\nlamp\n"}, reply=f"It costs {price:,}.")

    return Case(
        prompt=["Note that we need a desk and a lamp.", NEW_SESSION, "Write order.json and items.csv."],
        files={"brief.txt": f"Deliver on 2026-3-{day}, at 14:30.", "logo.bin": b"\xff\x00"},
        pages=[Page(url=URL, title="Delivery", text=f"A desk and a lamp cost {price}.")],
        outputs=["order.json", "items.csv"],
        check=check,
        notes=f"The price is {price}.",
        right=[
            solution(),
            solution(
                price=f'"{price / 10000}万"', day=f'"2026年3月{day}日"', hour='"下午2点半"', paid='"是"', city='"廣州"'
            ),
        ],
        wrong={"price": solution(price=1), "hour": solution(hour='"2:30"'), "unpaid": solution(paid='"no"')},
    )
