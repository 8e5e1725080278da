"""A file server's console, with a checkbox for each folder, group and right."""

import random
from dataclasses import dataclass
from itertools import product

from ...selection import most, only
from ...web.actions import click
from ...web.page import ULTRA_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, panel, split, table
from ._names import invent_names

_GROUPS = (
    "研发一组",
    "研发二组",
    "研发三组",
    "测试组",
    "运维组",
    "设计组",
    "销售一组",
    "财务组",
    "法务组",
    "采购组",
    "客服一组",
    "客服二组",
    "销售二组",
    "市场组",
    "外包组",
    "实习组",
    "行政组",
    "审计组",
)
_RIGHTS = ("读", "写", "删", "管")
_AREAS = ("项目", "合同", "财务", "人事", "产品", "客户", "运维", "市场", "采购")
_FOLDERS = [
    f"/{area}/{leaf}" for area in _AREAS for leaf in ("2023", "2024", "2025", "草稿", "归档", "模板", "共享", "备份")
]


def _locate(folder: str, group: str, right: str) -> str:
    return f"grant:{folder}:{group}:{right}"


@dataclass(frozen=True)
class Ticket:
    number: str
    person: str
    folder: str
    right: str
    state: str


class Permissions(Page):
    name, scenario, size = "文件服务器管理", "os", ULTRA_HD
    menus = "共享 权限 用户 配额 日志 帮助"
    style = """
        .grants td + td, .grants th + th { width: 160px; padding: 0 12px; border-left: 1px solid var(--soft); text-align: center; }
        .grants i { display: inline-block; width: 32px; font-style: normal; }
        .grants tr:nth-child(8n+1) > * { border-bottom-color: var(--soft); }
    """

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(4)
        chances = dict(zip(_RIGHTS, (0.6, 0.35, 0.2, 0.1), strict=True))
        self.checked = {
            _locate(*place) for place in product(_FOLDERS, _GROUPS, _RIGHTS) if rng.random() < chances[place[2]]
        }
        # The two sales groups differ only here and there.
        for folder, right in product(_FOLDERS, _RIGHTS):
            self.checked.discard(_locate(folder, "销售二组", right))
            if self.allows(folder, "销售一组", right) != (rng.random() < 0.1):
                self.checked.add(_locate(folder, "销售二组", right))
        self.members = {person: rng.choice(_GROUPS) for person in invent_names(rng, 40)}
        self.tickets = []
        for number, person in enumerate(rng.sample(list(self.members), 30)):
            lacking = [
                place
                for place in product(_FOLDERS, _RIGHTS)
                if not self.allows(place[0], self.members[person], place[1])
            ]
            state = "已同意" if number in (1, 5, 10, 14, 19, 22, 27) else rng.choice(("待审核", "已拒绝"))
            self.tickets.append(Ticket(f"T{4410 + number}", person, *rng.choice(lacking), state))

    def allows(self, folder: str, group: str, right: str) -> bool:
        return _locate(folder, group, right) in self.checked

    def count_folders(self, group: str, right: str) -> int:
        return sum(self.allows(folder, group, right) for folder in _FOLDERS)

    def count_groups(self, folder: str, right: str) -> int:
        return sum(self.allows(folder, group, right) for group in _GROUPS)

    def render_content(self) -> str:
        rights = "".join(f"<i>{right}</i>" for right in _RIGHTS)
        rows = {
            folder: [
                folder,
                *(
                    "".join(f"<i>{self.checkbox(_locate(folder, group, right))}</i>" for right in _RIGHTS)
                    for group in _GROUPS
                ),
            ]
            for folder in _FOLDERS
        }
        tools = bar(button("应用更改"), button("还原"), button("导出报表"), "读：读取　写：写入　删：删除　管：管理")
        grants = panel(
            "文件夹权限", tools, table("grants", ["文件夹", *(f"{group}<br>{rights}" for group in _GROUPS)], rows)
        )
        tickets = {t.number: [t.number, t.person, t.folder, t.right, t.state] for t in self.tickets}
        members = {
            person: [f"u{1031 + 7 * place}", person, group]
            for place, (person, group) in enumerate(self.members.items())
        }
        side = [
            panel("权限申请", table("ticket", ["单号", "申请人", "文件夹", "权限", "状态"], tickets)),
            panel("用户", table("member", ["账号", "姓名", "所属组"], members)),
        ]
        return split("columns", "3020px 1fr", [grants, split("rows", "900px 1fr", side)])


APP = App(Permissions)


def _list_folders(*areas: str) -> list[str]:
    return [folder for folder in _FOLDERS if folder.split("/")[1] in areas]


@APP.register_screens
def matrix(recording: Recording, page: Permissions) -> None:
    folder = most(_list_folders("产品", "客户"), lambda each: page.count_groups(each, "写"))
    recording.add_target(
        "most_writers",
        "text",
        "/产品 和 /客户 下的文件夹里，哪个有写入权限的组最多？在权限表里点它的名称",
        f"grants:{folder}:文件夹",
    )
    group = most(_GROUPS, lambda each: page.count_folders(each, "删"))
    recording.add_target(
        "most_deletions",
        "icon",
        "找出能删除的文件夹最多的那个组，切换它对 /项目/2023 的管理权限",
        _locate("/项目/2023", group, "管"),
    )
    group = only(
        g for g in _GROUPS if all(page.allows("/合同/模板", g, r) == page.allows("/产品/模板", g, r) for r in _RIGHTS)
    )
    recording.add_target(
        "same_rights",
        "icon",
        "只有一个组对 /合同/模板 和 /产品/模板 的四项权限完全相同。切换这个组对 /产品/模板 的读取权限",
        _locate("/产品/模板", group, "读"),
    )
    shared = only(f for f in _FOLDERS if all(page.allows(f, g, "写") for g in ("研发二组", "法务组", "审计组")))
    recording.add_target(
        "shared_writers",
        "text",
        "只有一个文件夹是研发二组、法务组和审计组都能写入的。在权限表里点它的名称",
        f"grants:{shared}:文件夹",
    )
    last = [
        folder for folder in _FOLDERS if page.allows(folder, "运维组", "管") and not page.allows(folder, "运维组", "读")
    ][-1]
    recording.add_target(
        "unreadable_folder",
        "icon",
        "运维组对有些文件夹有管理权限却没有读取权限。给其中最靠下的那个补上读取权限",
        _locate(last, "运维组", "读"),
    )
    deletable = [_locate(folder, "外包组", "删") for folder in _FOLDERS if page.allows(folder, "外包组", "删")]
    recording.add_question(
        "deletable_folders", "外包组对多少个文件夹有删除权限？只填数字。", len(deletable), *deletable
    )
    readers = [
        f"member:{person}:姓名" for person, group in page.members.items() if page.allows("/财务/2025", group, "写")
    ]
    recording.add_question(
        "writing_users", "按所属组的权限，用户列表里有几个人能写入 /财务/2025？只填数字。", len(readers), *readers
    )
    person = only(ticket.person for ticket in page.tickets if ticket.number == "T4418")
    readable = [
        key
        for folder in _list_folders("合同", "客户")
        if (key := _locate(folder, page.members[person], "读")) in page.checked
    ]
    recording.add_question(
        "readable_folders",
        "申请 T4418 的申请人所属的组，在 /合同 和 /客户 下一共能读取几个文件夹？只填数字。",
        len(readable),
        *readable,
    )


@APP.register_trajectory(
    "实习组的权限不能超出带教的运维组。检查 /客户 下的所有文件夹，从上到下、同一行从左到右，逐个取消实习组有而运维组没有的权限。不用点“应用更改”。"
)
def trim_interns(recording: Recording, page: Permissions) -> None:
    excess = [
        _locate(folder, "实习组", right)
        for folder, right in product(_list_folders("客户"), _RIGHTS)
        if page.allows(folder, "实习组", right) and not page.allows(folder, "运维组", right)
    ]
    before = set(page.checked)
    recording.do_in_order(map(click, excess))
    recording.complete(page.checked == before - set(excess))


@APP.register_trajectory(
    "各组对 /市场/2025 的写入和删除权限，要改成和它们对 /项目/2025 的一样，读取和管理权限不动。从左到右，逐个点 /市场/2025 一行里不一致的复选框。不用点“应用更改”。"
)
def match_folders(recording: Recording, page: Permissions) -> None:
    def list_differences() -> list[str]:
        return [
            _locate("/市场/2025", group, right)
            for group, right in product(_GROUPS, ("写", "删"))
            if page.allows("/市场/2025", group, right) != page.allows("/项目/2025", group, right)
        ]

    recording.do_in_order(map(click, list_differences()))
    recording.complete(not list_differences())


@APP.register_trajectory(
    "对 /财务 和 /人事 下的所有文件夹，把销售二组的权限改成和销售一组完全一样：从上到下、同一行从左到右，逐个点销售二组里不一致的复选框，然后点“应用更改”。"
)
def match_groups(recording: Recording, page: Permissions) -> None:
    def list_differences() -> list[str]:
        places = product(_list_folders("财务", "人事"), _RIGHTS)
        return [
            _locate(f, "销售二组", r)
            for f, r in places
            if page.allows(f, "销售一组", r) != page.allows(f, "销售二组", r)
        ]

    recording.do_in_order(map(click, list_differences()))
    recording.do(click("应用更改"))
    recording.complete(not list_differences())
