from collections.abc import Callable
from datetime import datetime, timedelta
from random import Random
from typing import Any

from _answers import redrawn
from _cast import as_csv, digits
from _inference import MARKING, Conditions, draw_contrasts, happens, mark_contrasts, read_verdict, yes_or_no
from _programs import call, edited
from taskkit import Case, Solution, Work, expect

TITLE = "预判老结算系统哪次调用会失败"
TITLE_EN = "Predict which calls to a flaky legacy service fail"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_ACTIONS = ("查询", "入账", "扣款", "退款", "冻结", "对账")
_NODES = ("N1", "N2", "N3", "N4")
_WORDS = ("货款", "运费", "押金", "补差", "尾款", "服务费", "3月", "12期", "A区", "B2库", "#7", "VIP", "加急", "代付")
_PROGRAM = """from collections import Counter
from datetime import datetime


def explain(calls):
    on_node, in_session, on_account, on_stripe, found = {}, {}, {}, {}, []
    written, received = Counter(), Counter()
    for call in calls:
        now = int((datetime.fromisoformat(call["时间"]) - datetime(2026, 1, 1)).total_seconds())
        action, account, node, size = call["接口"], call["账号"], call["节点"], int(call["字节数"])
        writes, remark = action not in ("查询", "对账"), call["备注"].encode("gbk")
        stripe, last, home = int(account) % 64, on_account.get(account), in_session.get(call["会话"], node)
        written[node] += writes
        received[node] += size
        found.append({
            "一个接口的大报文": (action == P["actions"][0], size > P["size"]),
            "节点闲置后的写操作": (node in on_node and now - on_node[node][0] > P["idle"], writes),
            "备注按字节截断时切开了汉字": (
                len(remark) > P["cut"],
                "\\ufffd" in remark[: P["cut"]].decode("gbk", "replace"),
                call["渠道"] == P["channel"],
            ),
            "金额乘一百后被截断": (
                int(float(call["金额"]) * 100) != round(float(call["金额"]) * 100),
                action == P["actions"][1],
            ),
            "一个节点的定时任务": (node == P["nodes"][0], (now - P["phase"]) % P["period"] < 120),
            "一个节点每隔固定笔数的写操作": (node == P["nodes"][1], writes and written[node] % P["every"] == 0),
            "账号除以 64 同余的写操作争一把锁": (writes, now - on_stripe.get(stripe, 0) <= 30),
            "写操作的报文跨过节点的 64 KB 缓冲区": (writes, received[node] % 65536 < size),
            "会话离开的那个节点正在对账": (
                home != node,
                home in on_node and on_node[home][1] == "对账",
                action == P["actions"][2],
            ),
            "柜面冻结后账号的下一笔换了节点": (
                bool(last) and last["接口"] == "冻结",
                bool(last) and last["节点"] != node,
                bool(last) and last["渠道"] == "柜面",
            ),
        })
        on_node[node], in_session[call["会话"]], on_account[account] = (now, action), node, call
        if writes:
            on_stripe[stripe] = now
    return found


def predict(calls):
    return [any(map(all, one.values())) for one in explain(calls)]
"""
Call = dict[str, str]


def _draw_calls(rng: Random, start: datetime, count: int) -> list[Call]:
    accounts, sessions = [digits(rng, 8) for _ in range(500)], [f"{rng.getrandbits(20):05x}" for _ in range(12)]
    calls, now = [], start
    for _ in range(count):
        now += timedelta(seconds=1 + int(rng.expovariate(1 / 14)))
        if rng.random() < 0.06:
            sessions[rng.randrange(12)] = f"{rng.getrandbits(20):05x}"
        calls.append(
            {
                "时间": str(now),
                "节点": rng.choice(_NODES),
                "会话": rng.choice(sessions),
                "渠道": rng.choice(["柜面", "网银", "手机", "批量", "自助"]),
                "接口": rng.choice(_ACTIONS),
                "账号": rng.choice(accounts),
                "金额": f"{rng.randint(100, 300_000) / 100:.2f}",
                "字节数": str(rng.randint(200, 4000)),
                "备注": "".join(rng.sample(_WORDS, rng.randint(1, 5))),
            }
        )
    return calls


@redrawn
def make(rng: Random) -> Case:
    period = 60 * rng.choice([37, 41, 43, 47])
    settings = {
        "actions": rng.sample(_ACTIONS[1:5], 3),
        "nodes": rng.sample(_NODES, 2),
        "size": rng.randrange(3400, 3700, 100),
        "idle": rng.choice([210, 225, 240]),
        "cut": rng.choice([14, 16]),
        "channel": rng.choice(["网银", "手机", "批量"]),
        "period": period,
        "phase": rng.randrange(period),
        "every": rng.choice([13, 16, 17]),
    }
    program = f"P = {settings!r}\n{_PROGRAM}"
    scope: dict[str, Any] = {}
    exec(program, scope)
    explain: Callable[[list[Call]], list[Conditions]] = scope["explain"]
    log = _draw_calls(rng, datetime(2026, 6, 1), 9000)
    hidden = _draw_calls(rng, datetime.fromisoformat(log[-1]["时间"]) + timedelta(minutes=20), 4000)
    past = [(conditions, happens(rng, conditions)) for conditions in explain(log)]
    keys = [f"第{number}笔" for number in range(1, len(hidden) + 1)]
    contrasts = draw_contrasts(rng, past, dict(zip(keys, explain(hidden), strict=True)))

    def check(work: Work) -> dict[str, int]:
        (said,) = call(work, "flaky", "predict", [[hidden]])
        if not isinstance(said, list) or len(said) != len(hidden):
            return dict.fromkeys(contrasts, expect(False, f"{len(hidden)} 个布尔值的列表", said))
        return mark_contrasts(contrasts, dict(zip(keys, map(read_verdict, said), strict=True)))

    verdict = "any(map(all, one.values()))"
    mistakes = {
        "全判失败": "True",
        "全判成功": "False",
        "每条规律只看第一个条件": "any(parts[0] for parts in one.values())",
        "只找到头三条": "any(map(all, list(one.values())[:3]))",
    }
    rows = ([*one.values(), yes_or_no(failed)] for one, (_, failed) in zip(log, past, strict=True))
    return Case(
        prompt="我们接的那套老结算系统（Windows，GBK，四个节点共用一个数据库）时不时报错，没有源码，报错也不带原因。调用日志.csv 是它从一次重启起收到的全部调用。"
        "请找出它什么情况下会失败，写成 flaky.py 里的 predict(calls)，只用标准库，不要读别的文件。calls 是紧接着的下一次重启之后的约四千笔调用，按时间排好，"
        "每笔是一个字典，键是日志里除“失败”外的各列，值是同样写法的字符串；账号和会话是新的。返回等长的布尔值列表，True 表示会失败，几秒内要算完。"
        f"一笔调用成败如何，不影响后面的调用。\n\n{MARKING}",
        files={"调用日志.csv": as_csv([[*log[0], "失败"], *rows])},
        outputs=["flaky.py"],
        check=check,
        right=[Solution({"flaky.py": edited(program, verdict, form)}) for form in (verdict, f"int({verdict})")],
        wrong={name: Solution({"flaky.py": edited(program, verdict, form)}) for name, form in mistakes.items()},
    )
