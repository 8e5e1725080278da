"""A file server's console, with a checkbox for each folder, group and right."""

import random
from dataclasses import dataclass
from itertools import product

from ...selection import only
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

    def locate_request(self, ticket: Ticket) -> str:
        return _locate(ticket.folder, self.members[ticket.person], ticket.right)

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
    recording.add_target(
        "one_right", "icon", "切换法务组对 /产品/模板 的删除权限", _locate("/产品/模板", "法务组", "删")
    )
    ticket = [each for each in page.tickets if each.state == "待审核"][-2]
    recording.add_target(
        "requested_right",
        "icon",
        f"勾上申请 {ticket.number} 所要的权限（授予申请人所属的组）",
        page.locate_request(ticket),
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
    group = [group for group in _GROUPS if page.allows("/人事/归档", group, "写")][-1]
    recording.add_target(
        "last_writer",
        "icon",
        "能写入 /人事/归档 的组里，取消最靠右那个组的写入权限",
        _locate("/人事/归档", group, "写"),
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
    "按单号从小到大，落实所有状态为“已同意”的权限申请：在权限表里给申请人所属的组勾上所申请的那一项权限，然后点“应用更改”。"
)
def grant_requests(recording: Recording, page: Permissions) -> None:
    wanted, before = (
        [page.locate_request(ticket) for ticket in page.tickets if ticket.state == "已同意"],
        set(page.checked),
    )
    recording.do_in_order(map(click, wanted))
    recording.do(click("应用更改"))
    recording.complete(page.checked == before | set(wanted))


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
