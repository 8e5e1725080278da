"""Starts an Xfce session whose home holds sample files, for the file manager and settings scripts."""

import os
import subprocess
from datetime import datetime
from xml.sax.saxutils import quoteattr

from .. import desktop
from ..actions import xdotool
from ..desktop import HOME
from ..recording import Recording
from ..tree import Box, Element, Node, locate, walk_visible

Value = bool | int | str | list[int] | list[str]
Channels = dict[str, dict[str, Value]]

SHOW_DESKTOP = locate("toggle button", "显示桌面")

_PLACES = {
    "DESKTOP": "桌面",
    "DOCUMENTS": "文档",
    "DOWNLOAD": "下载",
    "PICTURES": "图片",
    "MUSIC": "音乐",
    "VIDEOS": "视频",
}
_BOOKMARKS = ("文档", "下载", "图片", "音乐", "视频", "项目", "备份")
_TOOLBAR_BUTTONS = 17  # Thunar's first toolbar button only replaces a hidden menu bar.
_CHANNELS: Channels = {
    "xsettings": {
        "Net/ThemeName": "Adwaita",
        "Net/IconThemeName": "elementary-xfce",
        "Net/CursorBlink": False,
        "Gtk/FontName": "Noto Sans CJK SC 10",
        "Gtk/MonospaceFontName": "DejaVu Sans Mono 10",
        "Xft/RGBA": "none",
    },
    "xfwm4": {"general/use_compositing": False, "general/title_font": "Noto Sans CJK SC Bold 10"},
    "thunar": {
        "last-view": "ThunarDetailsView",
        "last-location-bar": "ThunarLocationButtons",
        "last-window-maximized": True,
        "last-separator-position": 190,
        "last-details-view-zoom-level": "THUNAR_ZOOM_LEVEL_38_PERCENT",
        "last-toolbar-item-order": ",".join(map(str, range(_TOOLBAR_BUTTONS))),
        "last-toolbar-visible-buttons": "0" + ",1" * (_TOOLBAR_BUTTONS - 1),
        "misc-file-size-binary": False,
        "misc-folder-item-count": "THUNAR_FOLDER_ITEM_COUNT_ALWAYS",
        "misc-date-style": "THUNAR_DATE_STYLE_CUSTOM",
        "misc-date-custom-style": "%Y-%m-%d %H:%M",
    },
    "xfce4-panel": {
        "configver": 2,
        "panels": [1],
        "panels/panel-1/position": "p=8;x=0;y=0",
        "panels/panel-1/position-locked": True,
        "panels/panel-1/length": 100,
        "panels/panel-1/size": 30,
        "panels/panel-1/icon-size": 22,
        "panels/panel-1/plugin-ids": [1, 2, 3, 4, 5],
        "plugins/plugin-1": "applicationsmenu",
        "plugins/plugin-2": "tasklist",
        "plugins/plugin-3": "separator",
        "plugins/plugin-3/expand": True,
        "plugins/plugin-3/style": 0,
        "plugins/plugin-4": "directorymenu",
        "plugins/plugin-5": "showdesktop",
    },
}

# Each key is a folder. Each line has a name, a size in kB ("-" for a folder), and the modification time.
_TREE = {
    "文档": """
        报销单据 - 2025-06-18T10:12
        部门制度 - 2025-03-04T09:30
        合同 - 2025-06-09T16:45
        会议纪要 - 2025-06-20T17:02
        培训资料 - 2025-04-22T14:18
        已归档 - 2025-01-06T11:27
        2024年度总结.odt 184 2025-01-03T15:40
        2025年度预算.ods 96 2025-02-17T09:05
        办公用品清单.csv 12 2025-05-28T13:22
        产品路线图.odp 2480 2025-06-11T18:09
        出差申请表.odt 38 2025-04-08T08:51
        待办事项.txt 2 2025-06-23T08:47
        第二季度销售报表.ods 412 2025-06-24T19:33
        第一季度销售报表.ods 387 2025-04-02T17:16
        供应商名录.ods 74 2025-03-19T10:58
        机房巡检记录.txt 27 2025-06-16T07:35
        客户满意度调查.pdf 1730 2025-05-13T11:44
        库存盘点表.ods 268 2025-06-02T20:14
        品牌视觉规范.pdf 8650 2024-11-25T14:03
        岗位说明书.odt 57 2024-12-12T16:26
        市场调研报告.pdf 5210 2025-05-21T09:19
        项目验收单.pdf 640 2025-06-05T15:52
        新品发布会方案.odp 6940 2025-06-19T21:07
        员工手册.pdf 3120 2024-09-02T10:00
        值班安排.csv 5 2025-05-30T17:41
        组织架构图.png 315 2025-02-26T13:37
    """,
    "文档/报销单据": """
        差旅报销单_5月.ods 31 2025-06-03T09:48
        市内交通明细.csv 4 2025-06-18T10:12
    """,
    "文档/部门制度": """
        采购管理办法.pdf 390 2025-03-04T09:30
        差旅费标准.pdf 240 2024-12-30T14:11
        考勤制度.pdf 310 2024-08-19T10:45
    """,
    "文档/培训资料": "信息安全须知.odp 3400 2025-04-22T14:18",
    "文档/合同": """
        办公室租赁合同.pdf 1260 2025-01-14T10:21
        保洁服务合同.pdf 480 2025-02-11T15:08
        保密协议模板.odt 33 2024-10-29T09:42
        合同台账.ods 61 2025-06-09T16:45
        软件采购合同.pdf 930 2025-03-27T11:30
        设备维保合同.pdf 715 2025-04-16T14:55
        物流运输合同.pdf 1080 2025-05-22T17:19
    """,
    "文档/会议纪要": "\n".join(
        f"2025-{month:02}-{day:02}_{topic}.odt {20 + month * day % 37} 2025-{month:02}-{day:02}T17:{day + month:02}"
        for month in range(1, 7)
        for day, topic in ((6, "部门例会"), (10, "需求评审"), (14, "预算沟通"), (17, "质量复盘"), (20, "经营分析"))
    ),
    "下载": """
        安装包 - 2025-05-07T12:10
        发票 - 2025-06-12T09:26
        素材 - 2025-04-25T16:31
        参会指南.pdf 2140 2025-06-17T10:05
        成都门店照片.zip 48300 2025-06-03T14:48
        打印机驱动.tar.gz 21700 2025-03-12T09:14
        订单导出.csv 860 2025-06-22T18:36
        高铁行程单.pdf 126 2025-06-14T20:51
        会场平面图.png 940 2025-06-17T10:09
        接口文档.html 215 2025-05-19T11:23
        课程录音.mp3 35600 2025-04-28T21:40
        联系人导出.csv 44 2025-02-20T15:17
        年会节目单.odt 29 2025-01-09T13:02
        图标合集.zip 7420 2025-04-25T16:28
        宣传片初剪.mp4 186000 2025-06-10T19:57
        住宿发票.pdf 98 2025-06-15T08:33
        字体包.zip 63900 2025-05-06T17:45
    """,
    "下载/安装包": "扫描工具.tar.gz 12400 2025-05-07T12:10",
    "下载/素材": "横幅底图.png 1320 2025-04-25T16:31",
    "下载/发票": """
        餐饮发票.pdf 87 2025-06-12T09:26
        快递发票.pdf 64 2025-05-23T14:02
    """,
    "项目": """
        仓储系统 - 2025-06-13T15:20
        官网改版 - 2025-06-21T11:48
        门店小程序 - 2025-05-29T18:04
        立项流程.pdf 420 2025-01-20T10:36
        项目总览.ods 83 2025-06-20T09:12
    """,
    "项目/仓储系统": "货位编码规则.odt 45 2025-06-13T15:20",
    "项目/门店小程序": "功能清单.ods 52 2025-05-29T18:04",
    "项目/官网改版": """
        测试报告 - 2025-06-21T11:48
        设计稿 - 2025-06-04T16:13
        部署说明.txt 6 2025-06-18T14:27
        访问统计.csv 530 2025-06-20T23:10
        进度计划.ods 48 2025-06-16T09:39
        栏目结构.png 276 2025-04-11T10:54
        评审意见.odt 41 2025-05-15T17:28
        上线检查表.ods 35 2025-06-19T13:06
        首页文案.odt 26 2025-05-27T11:15
        需求说明书.pdf 1890 2025-03-31T16:47
    """,
    "备份": """
        财务数据_0531.zip 15200 2025-05-31T23:00
        客户资料_0531.zip 8700 2025-05-31T23:05
        邮件存档_0430.zip 92400 2025-04-30T23:10
    """,
}


def _fill_home() -> None:
    desktop.write(".config/user-dirs.dirs", "".join(f'XDG_{key}_DIR="$HOME/{n}"\n' for key, n in _PLACES.items()))
    desktop.write(".config/gtk-3.0/bookmarks", "".join(f"{(HOME / name).as_uri()}\n" for name in _BOOKMARKS))
    for name in _PLACES.values():
        (HOME / name).mkdir()
    times = {}
    for folder, lines in _TREE.items():
        for name, size, changed in map(str.split, lines.strip().splitlines()):
            path = HOME / folder / name
            if size == "-":
                path.mkdir(parents=True)
            else:
                os.truncate(desktop.write(f"{folder}/{name}", name), int(size) * 1000)
            times[path] = datetime.fromisoformat(changed).timestamp()
    for path, time in times.items():
        os.utime(path, (time, time))


def _format_properties(values: dict[str, Value], parent: str = "") -> str:
    def format_value(value: Value) -> str:
        if isinstance(value, bool):
            return f'type="bool" value="{str(value).lower()}"'
        return f'type="{"int" if isinstance(value, int) else "string"}" value={quoteattr(str(value))}'

    xml = ""
    for name in dict.fromkeys(key.removeprefix(parent).split("/")[0] for key in values if key.startswith(parent)):
        value, inner = values.get(parent + name), _format_properties(values, f"{parent}{name}/")
        if isinstance(value, list):
            kind, inner = 'type="array"', "".join(f"<value {format_value(each)}/>" for each in value) + inner
        else:
            kind = 'type="empty"' if value is None else format_value(value)
        xml += f'<property name="{name}" {kind}>{inner}</property>'
    return xml


def read_setting(channel: str, name: str) -> str:
    """Return an Xfce setting, or an empty string if it has never been set."""
    command = ["xfconf-query", "--channel", channel, "--property", f"/{name}"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def move_pointer_away() -> None:
    """Move the pointer to where it shows no tooltip."""
    xdotool("mousemove", 0, 0)


def locate_row(name: str, within: Element | None = None) -> Element:
    """Locate the whole row that has a cell of this name, since a click anywhere on it has the same effect."""
    named = locate_cell(name, within)

    def measure(node: Node) -> Box:
        left, _, right, _ = Element("its table", lambda: _find_table(node)).wait_for_box()
        _, top, _, bottom = named.measure(node)
        return left, top, right, bottom

    return Element(f"row of {name}", named.find, measure)


def _find_table(node: Node) -> Node:
    return node if node.get_role_name() == "table" else _find_table(node.get_parent())


def locate_cell(name: str, within: Element | None = None) -> Element:
    """Locate a table cell, including its icon if it has one."""
    named = locate("table cell", name, within=within, nth=-1)

    def find() -> Node:
        parent = (node := named.find()).get_parent()
        return parent if parent.get_role_name() == "table cell" else node

    return Element(named.label, find)


def locate_beside(first: Element, columns: int) -> Element:
    """Locate the cell that is `columns` columns to the right of `first`."""

    def find() -> Node:
        cells = [node for depth, node in walk_visible(first.find().get_parent()) if not depth]
        return cells[cells.index(first.find()) + columns]

    return Element(f"{columns} from {first.label}", find)


def browse(folder: str) -> None:
    desktop.spawn("thunar", HOME / folder)
    locate("directory pane").wait_for_box()


def start(recording: Recording, changes: Channels | None = None) -> None:
    _fill_home()
    changes = changes or {}
    for channel in _CHANNELS | changes:
        xml = _format_properties(_CHANNELS.get(channel, {}) | changes.get(channel, {}))
        path = f".config/xfce4/xfconf/xfce-perchannel-xml/{channel}.xml"
        desktop.write(path, f'<?xml version="1.0"?><channel name="{channel}" version="1.0">{xml}</channel>')
    os.environ["XDG_CURRENT_DESKTOP"] = "XFCE"
    os.environ["XDG_MENU_PREFIX"] = "xfce-"
    desktop.spawn("xfsettingsd", "--disable-wm-check")
    desktop.spawn("xfwm4", "--replace")
    recording.expect(lambda: b"XFWM" in subprocess.check_output(["xlsatoms"]))
    desktop.spawn("xsetroot", "-solid", "#35607f")
    desktop.spawn("xfce4-panel", "--disable-wm-check")
    SHOW_DESKTOP.wait_for_box()
    move_pointer_away()
