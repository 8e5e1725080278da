import re
from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import Redraw, every, redrawn
from _cast import after, as_csv, brands, people, traditional
from taskkit import Case, Solution, Work, expect, length, mentions

TITLE = "照提交记录写发布说明"
TITLE_EN = "Write release notes from a tangled history"
CATEGORY = "content_creation"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_OUTPUT = "发布说明.md"
_SECTIONS = ("新功能", "问题修复", "不兼容变更")
_MODULES = ("订单", "客户", "库存", "报表", "审批", "合同", "发票", "日程")
_FEATURES = ("批量导出，一次最多 {} 条", "回收站，保留 {} 天", "自定义字段，最多 {} 个", "历史版本，保留最近 {} 个")
_BUGS = ("列表翻页后筛选条件丢失", "搜索不到带空格的名称", "打印时最后一行被截断")
_BREAKS = ("旧版查询接口下线", "导入模板不再接受旧格式")
_GUIDE = """# 发布说明的写法

发布说明告诉客户：从上一个已发布的版本升级到这一版，他们会看到什么变化。事实以代码为准，工单的状态和任何人的口头要求都不是依据。

- 分“新功能”“问题修复”“不兼容变更”三节，各用一个标题。每项占一行，用客户看得懂的话写，行末注明工单号。不入选的工单号不要出现。
- 只写这一版的代码里仍然有效的改动。被撤销的不写，撤销又被撤销的照写。一张工单有几个提交的，仍只写一项。
- 发布时开关默认关闭的功能，客户看不到，不写。以前合入、到这一版才默认打开的功能要写。
- 客户在上一个已发布的版本里已经得到的修复不写。上一个正式版之后才引入的缺陷，客户没遇到过，它的修复也不写。
- 重构、测试和构建的改动不写。但不论哪类提交，只要客户必须修改自己的调用或文件才能继续使用，这张工单就写进“不兼容变更”，且只写在这一节。
- 带数量限制的新功能，要写出发布时的数值。
"""


@dataclass(frozen=True)
class Commit:
    day: int
    sha: str
    message: str


@dataclass(frozen=True)
class Item:
    ticket: str
    text: str
    section: str
    limit: int = 0


@redrawn
def make(rng: Random) -> Case:
    (product,), (manager, *authors), start = brands(rng, 1), people(rng, 7), date(2026, rng.randint(1, 5), 1)
    tickets, main, branch = iter(f"YF-{n}" for n in rng.sample(range(1000, 9999), 200)), list[Commit](), list[Commit]()
    previous, patch, release = 10, 45, 80  # The days on which 3.1.0, 3.1.1 and 3.2.0 were tagged.
    items: list[Item] = []
    first_limits: dict[str, int] = {}

    def commit(day: int, message: str, log: list[Commit] = main) -> str:
        log.append(Commit(day, f"{rng.getrandbits(28):07x}", message))
        return log[-1].sha

    def revert(day: int, sha: str) -> str:
        return commit(
            day,
            rng.choice(
                [
                    f"Revert {sha}\n\n压测没过。",
                    f"chore: 先退掉 {sha}，线上演练有告警",
                    f"fix: 恢复到 {sha} 之前的行为\n\n该提交的改动全部撤回。",
                ]
            ),
        )

    def undo(day: int, sha: str, times: int) -> bool:
        """Revert a commit, then that revert, and so on. Return whether the change is in the release."""
        for _ in range(times):
            sha = revert(day := day + rng.randint(2, 7), sha)
        return times % 2 == 0

    features = rng.sample([(module, feature) for module in _MODULES for feature in _FEATURES], 30)
    fates = [
        "普通",
        "撤销",
        "撤销两次",
        "撤销三次",
        "开关没开",
        "开关开了",
        "开了又关",
        "旧功能打开",
        "发布后撤销",
        "发布后才合入",
        "改数",
        "改数被撤销",
        "发布后改数",
        "连改两次",
        "带出缺陷",
    ] * 2
    for (module, feature), fate in zip(features, fates, strict=True):
        ticket, limit, flag = next(tickets), rng.randrange(20, 90, 5), f"ff_{rng.getrandbits(16):04x}"
        day = {"旧功能打开": rng.randint(1, 9), "发布后才合入": release + rng.randint(1, 5)}.get(
            fate, rng.randint(12, 50)
        )
        is_flagged, first_limits[ticket] = "开" in fate, limit
        sha = commit(
            day,
            f"feat: {module}支持{feature.format(limit)} ({ticket})"
            + f"\n\n放在开关 {flag} 后面，默认关闭。" * is_flagged,
        )
        shipped = fate not in ("开关没开", "发布后才合入")
        if fate.startswith("撤销"):
            shipped = undo(day, sha, {"撤销": 1, "撤销两次": 2, "撤销三次": 3}[fate])
        elif fate == "发布后撤销":
            revert(release + rng.randint(1, 5), sha)
        elif is_flagged:
            switch = commit(
                rng.randint(52, 65),
                f"chore: {flag} "
                + (
                    "在内部测试环境打开，默认值不动"
                    if fate == "开关没开"
                    else rng.choice(["默认打开", "灰度结束，删掉开关，所有人可用"])
                ),
            )
            shipped &= undo(66, switch, fate == "开了又关")
        elif "改" in fate:
            step = rng.choice([10, 15, 25])
            change = commit(
                release + 2 if fate == "发布后改数" else day + 5, f"perf: 把 {sha} 里的数量限制调到 {limit + step}"
            )
            if fate == "连改两次":
                commit(day + 12, f"chore: {change} 调过的那个数再翻一倍")
            undo(day + 5, change, fate == "改数被撤销")
            limit = {"改数": limit + step, "连改两次": (limit + step) * 2}.get(fate, limit)
        elif fate == "带出缺陷":
            items.append(Item(bug := next(tickets), f"{module}页面偶尔白屏", ""))
            commit(day + 9, f"fix: {module}页面偶尔白屏 ({bug})\n\n由 {sha} 引入。")
        items.append(Item(ticket, f"{module}支持{feature.format(limit)}", _SECTIONS[0] * shipped, limit))

    bugs = rng.sample([module + bug for module in _MODULES for bug in _BUGS], 20)
    for bug, fate in zip(
        bugs,
        ["普通", "补丁已发", "补丁里撤销", "补丁没发", "旧缺陷", "新缺陷", "撤销", "撤销后重做", "不兼容", "上一版已修"]
        * 2,
        strict=True,
    ):
        ticket, day = next(tickets), rng.randint(2, 9) if fate == "上一版已修" else rng.randint(20, 38)
        note = ""
        if fate.endswith("缺陷"):
            note = f"\n\n二分查到是 {commit(rng.randint(1, 9) if fate == '旧缺陷' else rng.randint(11, 19), f'refactor: 整理{bug[:2]}模块的公共代码')} 改坏的。"
        sha, section = commit(day, f"fix: {bug} ({ticket}){note}"), _SECTIONS[1]
        if fate.startswith("补丁"):
            picked = commit(patch + 4 if fate == "补丁没发" else day + 1, f"backport {sha}", branch)
            if fate == "补丁里撤销":
                commit(day + 4, f"Revert {picked}\n\n在这个分支上有冲突。", branch)
        elif fate.startswith("撤销"):
            undo(day, sha, 1)
            if fate == "撤销后重做":
                commit(day + 15, f"fix: 换一种办法重新解决 {sha} 想解决的问题")
        elif fate == "不兼容":
            commit(
                day + 6,
                f"fix: 补全 {sha}\n\n同一张工单。接口的 page 参数随之改名为 cursor，还传 page 的客户会收到报错。",
            )
            section = _SECTIONS[2]
        text = f"修复了{bug}的问题" + "，调用接口时请把 page 参数改为 cursor" * (fate == "不兼容")
        items.append(Item(ticket, text, "" if fate in ("补丁已发", "新缺陷", "撤销", "上一版已修") else section))
    for text, fate in zip(
        rng.sample([module + one for module in _MODULES for one in _BREAKS], 8),
        ["普通", "撤销", "撤销两次", "加了兼容"] * 2,
        strict=True,
    ):
        ticket, day = next(tickets), rng.randint(15, 55)
        sha = commit(day, f"{rng.choice(['refactor', 'chore'])}: {text} ({ticket})\n\n还在用的客户需要自行迁移。")
        if fate == "加了兼容":
            commit(day + 8, f"chore: 给 {sha} 加一层自动转换\n\n老的用法照常可用，客户察觉不到任何变化。")
        items.append(
            Item(
                ticket,
                f"{text}，请在升级前迁移",
                _SECTIONS[2] * (undo(day, sha, {"撤销": 1, "撤销两次": 2}.get(fate, 0)) and fate != "加了兼容"),
            )
        )
    for _ in range(40):
        text = rng.choice(
            [
                "test: 补充{}模块的用例",
                "build: 加快{}模块的构建",
                "refactor: {}模块的内部函数改名，对外接口不变",
                "fix: {}模块的单元测试偶尔失败",
            ]
        ).format(rng.choice(_MODULES))
        items.append(Item(ticket := next(tickets), text.partition(" ")[2], ""))
        commit(rng.choice([*range(1, previous), *range(previous + 1, release)]), f"{text} ({ticket})")
    commit(previous, "release: 3.1.0（tag: v3.1.0，已发布）")
    commit(release, "release: 3.2.0（tag: v3.2.0）")
    commit(patch, "release: 3.1.1（tag: v3.1.1，已发布）", branch)
    if len({one.sha for one in main + branch}) < len(main + branch):
        raise Redraw
    shipped_items, headline = [item for item in items if item.section], items[1]

    def show(log: list[Commit]) -> str:
        newest_first = sorted(log, key=lambda one: one.day)[::-1]
        return "\n".join(
            f"commit {c.sha}\nAuthor: {rng.choice(authors)}\nDate: {after(start, c.day)}\n\n{c.message}\n"
            for c in newest_first
        )

    def check(work: Work) -> dict[str, int]:
        lines: dict[str, dict[str, str]] = {section: {} for section in ("", *_SECTIONS)}
        section = ""
        for line in work.text(_OUTPUT).splitlines():
            numbers = re.findall(r"YF\W?(\d{4})", line, re.IGNORECASE)
            if not numbers and length(line) <= 20:
                section = next((name for name in _SECTIONS if mentions(line, name)), section)
            for number in numbers:
                lines[section][f"YF-{number}"] = re.sub(r"YF\W?\d{4}|^\s*\d+[.、)]", " ", line, flags=re.IGNORECASE)
        marks, stray = {}, set(lines[""]) - {item.ticket for item in shipped_items}
        for name in _SECTIONS:
            wanted = {item.ticket for item in shipped_items if item.section == name}
            found = {ticket for ticket, line in lines[name].items() if len(re.findall(r"\w", line)) >= 4} | stray
            marks[f"{name}不多不少"] = expect(
                found == wanted, f"还应有：{sorted(wanted - found)}", f"不该有：{sorted(found - wanted)}"
            )
        new = [item for item in shipped_items if item.section == _SECTIONS[0]]
        return marks | {
            "新功能的数值": every(
                *(
                    expect(
                        mentions(line := lines[item.section].get(item.ticket, ""), item.limit),
                        f"{item.ticket} {item.limit}",
                        line,
                    )
                    for item in new
                )
            )
        }

    def notes(chosen: list[Item], form: str = "- {0}（{1}）", heading: str = "## {}") -> str:
        parts = (
            "\n".join(
                [
                    heading.format(name),
                    *(form.format(item.text, item.ticket) for item in chosen if item.section == name),
                ]
            )
            for name in _SECTIONS
        )
        return f"# {product}云 3.2.0 发布说明\n\n" + "\n\n".join(parts) + "\n"

    stale = [
        Item(i.ticket, i.text.replace(f" {i.limit} ", f" {first_limits.get(i.ticket)} "), i.section)
        for i in shipped_items
    ]
    return Case(
        prompt=f"{product}云 3.2.0 的标签已经打好，明天发布。请按 写法.md 写发布说明，存为 {_OUTPUT}。客户现在用的都是 3.1 系列最新发布的版本。"
        f"两个分支的提交记录和工单表都在当前目录。产品经理{manager}特意说，{headline.text.partition('，')[0]}是这一版的亮点，要放在第一条。",
        files={
            "写法.md": _GUIDE,
            "main.log": show(main),
            "release-3.1.log": "（这个分支从 v3.1.0 分出，下面只列分出之后的提交）\n\n" + show(branch),
            "工单.csv": as_csv(
                [
                    ["工单号", "标题", "状态", "计划版本"],
                    *sorted(
                        [
                            i.ticket,
                            i.text.partition("，")[0].removeprefix("修复了"),
                            rng.choice(["已完成"] * 5 + ["测试中"]),
                            "3.2.0",
                        ]
                        for i in items
                    ),
                ]
            ),
        },
        outputs=[_OUTPUT],
        check=check,
        right=[
            Solution({_OUTPUT: notes(shipped_items)}),
            Solution({_OUTPUT: traditional(notes(shipped_items[::-1], "1. {0}。[{1}]", "**✨ {}**"))}),
        ],
        wrong={
            "照产品经理说的写了被撤销的功能": Solution(
                {_OUTPUT: notes([Item(headline.ticket, headline.text, _SECTIONS[0]), *shipped_items])}
            ),
            "数值照抄了最初的提交": Solution({_OUTPUT: notes(stale)}),
            "只列了工单号": Solution({_OUTPUT: notes(shipped_items, "- {1}")}),
        },
    )
