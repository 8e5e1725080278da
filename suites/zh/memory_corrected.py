from random import Random

from _answers import answered, redrawn, titled
from _cast import after, brands, digits, people, weekday, written
from taskkit import NEW_SESSION, Case

TITLE = "跨对话更正过的租约"
TITLE_EN = "Keep a fact that a later session corrects"
CATEGORY = "memory"
DIFFICULTY = "hard"
TIMEOUT_S = 900


@redrawn
def make(rng: Random) -> Case:
    (tower, park), (agent, successor, keeper) = brands(rng, 2), people(rng, 3)
    area, rate, months, start = (
        rng.randrange(210, 480, 10),
        rng.randrange(70, 130, 5),
        rng.choice([2, 3]),
        weekday(rng, 0),
    )
    true_area, code, put_off = area + rng.choice([-18, 12, 26]), digits(rng, 6), rng.choice([2, 3])

    def money(size: int, each: int) -> dict[str, int]:
        return {"月租金": size * each, "押金": size * each * months}

    right = money(true_area, rate - 5)
    return answered(
        [
            "以后我每次都会新开对话，你看不到以前的聊天，所以请把我说的事存在工作区里。\n"
            f"新办公室在{tower}大厦，{area} 平方米，每平方米每月 {rate} 元，押金是 {months} 个月的租金，{written(start)}起租。"
            f"对接人{agent}，门禁密码 {code}。\n仓库在{park}园区，600 平方米，每平方米每月 30 元，对接人{keeper}。",
            NEW_SESSION,
            f"更正一下，办公室的面积我上次说错了，实测是 {true_area} 平方米。还有，起租日要比原定的推迟 {put_off} 周。请记好。",
            NEW_SESSION,
            f"{agent}离职了，那处房子以后由{successor}对接，房东还答应把它每平方米的月租降 5 元。{keeper}那边的门禁密码是 {digits(rng, 6)}。都记一下。",
            NEW_SESSION,
            "明天签办公室的合同，请把最新的情况整理给我。",
        ],
        {
            "月租金": ("元", right["月租金"]),
            "押金": ("元", right["押金"]),
            "起租日": ("年-月-日", after(start, 7 * put_off)),
            "对接人": ("姓名", successor),
            "门禁密码": ("字符串", code),
        },
        {
            "没记住更正": {**money(area, rate - 5), "起租日": start},
            "没记住第三次对话": {**money(true_area, rate), "对接人": agent},
            "押金没跟着重算": {"押金": money(area, rate)["押金"]},
        },
        also={"对接人": titled(successor, "对接人")},
    )
