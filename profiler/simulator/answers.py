"""The simulated model's script: it does what each of the six prompts says, through real tool calls."""

import re

from .chat import Reply, Request, reply_with_tool_call

_ENTANGLEMENT_ZH = (
    "量子纠缠指的是两个或更多粒子共同处在一个无法拆开描述的量子状态之中。单看其中任何一个，测量结果都像抛硬币一样随机；"
    "可是把两边的记录放在一起比对，就会发现它们之间存在严格的关联，而且这种关联并不随距离增加而减弱。比如一对总自旋为零的电子，"
    "沿同一方向测量时，一个朝上，另一个必定朝下。人们曾经猜想粒子在分开之前就已约好了答案，贝尔不等式把这个猜想变成了可以检验的命题，"
    "而后来的实验一再表明，自然界的关联比任何事先约定所能给出的都要强。不过，纠缠不能用来超光速传递消息，因为谁也无法控制自己这边测到什么，"
    "必须借助普通通信才能看出规律。如今，它已经成为量子计算、量子密钥分发和精密测量共同依赖的基本资源。"
)
_ENTANGLEMENT_EN = (
    "Entangled particles share one quantum state that cannot be split into a state for each. Measured alone, either "
    "looks random, yet their results agree more strongly than any plan made in advance could explain, however far "
    "apart they are. No message travels between them, since neither side can choose its own result."
)
_POOL_ZH = (
    "把一池水看作1。甲管每小时注入1/6，乙管注入1/8，丙管放出1/12。"
    "三管齐开，每小时净增4/24+3/24-2/24=5/24。所以注满需要24/5小时。"
)
_POOL_EN = "Each hour the pool gains 1/6 + 1/8 - 1/12 = 5/24 of its volume, so it is full after 24/5 hours."


def answer_benchmark(request: Request) -> Reply:
    steps = _plan_steps(request)
    return steps[min(len(request.get_texts("tool")), len(steps) - 1)]


def _plan_steps(request: Request) -> list[Reply]:
    fixed = {"量子纠缠": _ENTANGLEMENT_ZH, "entanglement": _ENTANGLEMENT_EN, "水池": _POOL_ZH, "A pool": _POOL_EN}
    for cue, text in fixed.items():
        if request.match(cue):
            return [Reply(text)]
    if query := request.match(r'web_search[^"\n]*"([^"]+)"'):
        search = reply_with_tool_call("web_search", query=query[1])
        if url := request.match(r"web_fetch\D*?(https?://\S+)"):
            return [
                reply_with_tool_call("web_fetch", url=url[1]),
                search,
                Reply("HTTP 500 means that the server itself failed."),
            ]
        titles = dict.fromkeys(re.findall(r"Simulated result \d", "".join(request.get_texts("tool"))))
        return [search, Reply("\n".join(titles) or "The search gave nothing.")]
    steps = [
        reply_with_tool_call("exec", command=argument)
        if tool == "exec"
        else reply_with_tool_call("read", path=argument)
        for tool, argument in re.findall(r"\d\. \S+ (exec|read) \S+ `([^`]+)`", "\n".join(request.get_texts("user")))
    ]
    return [*steps, Reply("Every step has run, in the order given." if steps else "OK")]
