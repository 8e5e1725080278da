"""Records Thunar, a file manager."""

import re
from pathlib import Path

from ..actions import click, drag, hotkey, key_down, key_up, press, scroll, type_text
from ..desktop import HOME
from ..recording import FULL_HD, LAPTOP, App, Recording
from ..tree import Element, locate
from . import _xfce
from ._xfce import locate_beside, locate_cell, locate_row, move_pointer_away

APP = App("Thunar", "os")
SIDE = locate("table", nth=0)
LIST = locate("directory pane", nth=0)
RIGHT_LIST = locate("directory pane", nth=1)
DIALOG = locate("dialog")


def _open(recording: Recording, folder: str) -> Path:
    _xfce.start(recording)
    _xfce.browse(folder)
    return HOME / folder


def _list_names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def _is_showing(folder: str) -> bool:
    return locate("frame", f"{folder} - Thunar").exists()


def _locate_button(name: str) -> Element:
    return locate(re.compile("button"), name)


def _choose_from_menu(recording: Recording, name: str, entry: str) -> None:
    recording.prepare(click(locate("menu", name)), click(locate("menu item", entry)))


def _locate_menu_item(name: str) -> Element:
    return locate(re.compile("menu"), name)


def _list_files(folder: Path, pattern: str = "*.*") -> list[Path]:
    return sorted(folder.glob(pattern))


@APP.register_screens(FULL_HD)
def split_view(recording: Recording) -> None:
    documents, downloads = _open(recording, "文档"), HOME / "下载"
    recording.prepare(press("f3"), click(locate_row("下载", SIDE)))
    move_pointer_away()
    recording.add_target("search", "icon", "我想按名字搜一个文件", _locate_button("搜索文件..."))
    recording.add_target("reload", "icon", "重新加载当前文件夹的内容", _locate_button("刷新"))
    recording.add_target("unsplit", "icon", "不想左右分两栏了，恢复成单个窗格", _locate_button("拆分视图( I)"))
    recording.add_target(
        "sort_right_by_size",
        "text",
        "让右边窗格里的文件按占用空间排序",
        locate("table column header", "大小", within=RIGHT_LIST),
    )
    recording.add_target("video_file", "text", "选中右边窗格里那个视频文件", locate_row("宣传片初剪.mp4", RIGHT_LIST))
    recording.add_target("first_quarter", "text", "选中 1 到 3 月的销售报表", locate_row("第一季度销售报表.ods", LIST))

    latest = max(_list_files(documents), key=lambda path: path.stat().st_mtime).name
    recording.add_question(
        "latest", "左边窗格中修改时间最晚的文件叫什么？（含扩展名）", [latest], locate_row(latest, LIST)
    )
    largest = max(_list_files(downloads, "*.zip"), key=lambda path: path.stat().st_size).name
    recording.add_question(
        "largest_zip",
        "右边窗格的 .zip 文件中，最大的一个叫什么？（含扩展名）",
        [largest],
        locate_row(largest, RIGHT_LIST),
    )
    pdfs = [locate_row(path.name, LIST) for path in _list_files(documents, "*.pdf")]
    recording.add_question("pdf_count", "左边窗格里有几个 PDF 文件？（只填数字）", [str(len(pdfs))], *pdfs)


@APP.register_screens(LAPTOP)
def project(recording: Recording) -> None:
    _open(recording, "项目/官网改版")
    recording.prepare(click(locate_row("访问统计.csv", LIST)))
    move_pointer_away()
    recording.add_target(
        "parent",
        "icon",
        "去当前文件夹的上一级目录",
        _locate_button("向上一级"),
        _locate_button("项目"),
        locate_row("项目", SIDE),
    )
    recording.add_target("zoom_in", "icon", "列表里的图标太小了，调大一档", _locate_button("放大"))
    recording.add_target("icon_view", "icon", "改成用大图标网格来显示文件", _locate_button("图标视图"))
    recording.add_target(
        "home", "icon", "回到我的主目录", _locate_button("主文件夹"), _locate_button("user"), locate_row("user", SIDE)
    )
    recording.add_target("trash", "text", "看看之前删掉的文件", locate_row("回收站", SIDE))
    recording.add_target("root", "text", "从侧边栏直接打开根目录 /", locate_row("文件系统", SIDE))
    recording.add_target(
        "sort_by_date", "text", "让文件按最后改动的先后排列", locate("table column header", "修改时间")
    )
    changed = locate_beside(locate_cell("评审意见.odt", LIST), 3)
    recording.add_question(
        "review_date",
        "“评审意见.odt”是哪一天修改的？（格式 YYYY-MM-DD，不含时刻）",
        [changed.read_text().split()[0]],
        changed,
    )

    recording.prepare(click(locate("menu", "视图(V)")))
    recording.add_target("hidden_files", "text", "让以点开头的文件也显示出来", _locate_menu_item("显示隐藏文件(H)"))
    recording.add_target("status_bar", "text", "去掉窗口最底下显示文件信息的那一条", _locate_menu_item("状态栏(A)"))
    recording.add_target(
        "columns", "text", "我想给列表加一列“所有者”，打开相应的设置", _locate_menu_item("配置栏(C)...")
    )

    recording.prepare(press("esc"), click(locate("menu", "编辑(E)")))
    recording.add_target("invert", "text", "改为选中除当前这个文件以外的所有项目", _locate_menu_item("反选(I)"))
    recording.add_target("link", "text", "给选中的文件创建一个符号链接", _locate_menu_item("建立链接(K)"))


@APP.register_screens(FULL_HD)
def history(recording: Recording) -> None:
    folder = _open(recording, "文档")
    recording.prepare(click(locate_row("下载", SIDE)), hotkey("alt", "left"))
    recording.prepare(click(locate_beside(locate_cell("待办事项.txt", LIST), 3)), press("delete"))
    recording.expect(lambda: "待办事项.txt" not in _list_names(folder))
    move_pointer_away()
    recording.add_target("undo", "icon", "刚才误删了一个文件，一键撤回这步操作", _locate_button("撤销"))
    recording.add_target("forward", "icon", "我刚才点了后退，现在用工具栏再回到后退之前的位置", _locate_button("前进"))
    recording.add_target("zoom_out", "icon", "把列表缩小一档，好让一屏放下更多行", _locate_button("缩小"))
    recording.add_target("zoom_reset", "icon", "把缩放比例一步还原到 100%", _locate_button("正常大小"))


@APP.register_screens(LAPTOP)
def properties(recording: Recording) -> None:
    folder = _open(recording, "文档")
    (folder / "库存盘点表.ods").chmod(0o660)
    recording.prepare(
        click(locate_row("库存盘点表.ods", LIST)), hotkey("alt", "enter"), click(locate("page tab", "权限"))
    )
    move_pointer_away()
    others = locate("combo box", within=DIALOG, nth=0)
    recording.add_target(
        "others_access", "text", "展开下拉框，调整既不是所有者、也不在群组里的人对这个文件的访问权限", others
    )
    recording.add_target(
        "executable", "text", "给这个文件加上可执行权限", locate("check box", "允许此文件作为程序运行(R)")
    )

    recording.prepare(click(locate("page tab", "徽标")))
    move_pointer_away()
    # The tree does not name the emblems, so this uses their order in elementary-xfce 0.17.
    recording.add_target(
        "purple_emblem", "icon", "给这个文件加上紫色圆球的标记", locate("list item", within=DIALOG, nth=6)
    )


@APP.register_screens(FULL_HD)
def preferences(recording: Recording) -> None:
    folder = _open(recording, "文档/会议纪要")
    _choose_from_menu(recording, "编辑(E)", "首选项(E)...")
    recording.prepare(click(locate("page tab", "行为")))
    move_pointer_away()
    recording.add_target(
        "single_click", "text", "我希望点一下就能打开文件，不用点两下", locate("radio button", "单击激活项目(S)")
    )
    recording.add_target(
        "restore_tabs",
        "text",
        "下次打开文件管理器时，把上次没关的标签都找回来",
        locate("check box", "启动时恢复标签页"),
    )
    reviews = [locate_row(path.name, LIST) for path in _list_files(folder, "2025-0[3-6]-*需求评审*")]
    recording.add_question(
        "review_count",
        "按文件名里的日期看，3 月及以后的“需求评审”纪要有几份？（只填数字）",
        [str(len(reviews))],
        *reviews,
    )

    recording.prepare(click(_locate_button("关闭(C)")), click(locate_row("文档", SIDE)))
    _choose_from_menu(recording, "视图(V)", "配置栏(C)...")
    move_pointer_away()
    recording.add_target(
        "group_column",
        "icon",
        "点击复选框，让列表多显示一列文件所属的群组",
        locate_beside(locate_cell("群组", DIALOG), -1),
    )
    count = locate_beside(locate_cell("会议纪要", LIST), 1)
    assert count.read_text().startswith(str(len(_list_names(folder))))
    recording.add_question(
        "minutes_count", "“会议纪要”文件夹里有多少个项目？（只填数字）", [str(len(_list_names(folder)))], count
    )


@APP.register_trajectory(LAPTOP, "先把“出差申请表.odt”直接拖进列表里的“报销单据”文件夹，再双击打开这个文件夹。")
def drag_into_folder(recording: Recording) -> None:
    folder, name = _open(recording, "文档"), "出差申请表.odt"
    recording.do(drag(locate_cell(name, LIST), locate_row("报销单据", LIST)))
    recording.expect(lambda: name not in _list_names(folder))
    recording.do(click(locate_row("报销单据", LIST), 2))
    recording.complete(lambda: name in _list_names(folder / "报销单据") and _is_showing("报销单据"))


@APP.register_trajectory(
    LAPTOP, "双击打开“合同”文件夹，把其中的“广告投放合同.pdf”移到回收站。只处理这个文件夹里列出的文件，不要用搜索。"
)
def trash_contract(recording: Recording) -> None:
    folder = _open(recording, "文档")
    recording.do(click(locate_row("合同", LIST), 2))
    recording.fail(lambda: _is_showing("合同") and not any(folder.rglob("广告*")))


@APP.register_trajectory(
    FULL_HD,
    "先按住 Ctrl 键，再从上到下逐个点选列表里所有扩展名为 .zip 的文件，然后松开 Ctrl，最后用键盘把它们移到回收站。",
)
def trash_archives(recording: Recording) -> None:
    folder = _open(recording, "下载")
    before, archives = _list_names(folder), ("成都门店照片.zip", "图标合集.zip", "字体包.zip")
    recording.do(key_down("ctrl"))
    for name in sorted(archives, key=lambda name: locate_row(name, LIST).wait_for_box()[1]):
        recording.do(click(locate_row(name, LIST)))
    recording.do(key_up("ctrl"))
    recording.do(press("delete"))
    recording.complete(
        lambda: (
            _list_names(folder) == {name for name in before if not name.endswith(".zip")}
            and _list_names(HOME / ".local/share/Trash/files") == set(archives)
        )
    )


@APP.register_trajectory(
    LAPTOP,
    "用滚轮找到 6 月 20 日的经营分析纪要并单击选中，再用快捷键重命名，把主文件名改成“上半年经营分析”，扩展名保持不变。只处理这个文件夹里列出的文件，不要用搜索。",
)
def rename_minutes(recording: Recording) -> None:
    folder, old = _open(recording, "文档/会议纪要"), "2025-06-20_经营分析.odt"
    recording.do(scroll(-10, LIST))
    recording.do(click(locate_row(old, LIST)))
    recording.do(press("f2"))
    DIALOG.wait_for_box()
    recording.do(type_text("上半年经营分析"))
    recording.do(press("enter"), click(_locate_button("重命名(R)")))
    recording.complete(lambda: _list_names(folder) & {old, "上半年经营分析.odt"} == {"上半年经营分析.odt"})


@APP.register_trajectory(
    FULL_HD,
    "先从侧边栏进入“下载”，用快捷键新建文件夹“出差材料”；再单击选中“高铁行程单.pdf”并用快捷键剪切；最后双击进入新文件夹，用快捷键粘贴。",
)
def move_to_new_folder(recording: Recording) -> None:
    _open(recording, "文档")
    folder, name = HOME / "下载", "高铁行程单.pdf"
    recording.do(click(locate_row("下载", SIDE)))
    recording.do(hotkey("ctrl", "shift", "n"))
    DIALOG.wait_for_box()
    recording.do(type_text("出差材料"))
    recording.do(press("enter"), click(_locate_button("创建(R)")))
    locate_cell("出差材料", LIST).wait_for_box()
    recording.do(click(locate_row(name, LIST)))
    recording.do(hotkey("ctrl", "x"))
    recording.do(click(locate_row("出差材料", LIST), 2))
    recording.do(hotkey("ctrl", "v"))
    recording.complete(lambda: _list_names(folder / "出差材料") == {name} and name not in _list_names(folder))


@APP.register_trajectory(
    LAPTOP,
    "先双击进入“官网改版”，单击“进度计划.ods”，再按住 Shift 用鼠标连选到“上线检查表.ods”，松开后用快捷键复制；最后从侧边栏进入“备份”，用快捷键粘贴。",
)
def back_up_range(recording: Recording) -> None:
    folder = _open(recording, "项目") / "官网改版"
    wanted = {"进度计划.ods", "栏目结构.png", "评审意见.odt", "上线检查表.ods"}
    before = _list_names(HOME / "备份")
    recording.do(click(locate_row("官网改版", LIST), 2))
    recording.do(click(locate_row("进度计划.ods", LIST)))
    recording.do(key_down("shift"))
    recording.do(click(locate_row("上线检查表.ods", LIST)))
    recording.do(key_up("shift"))
    recording.do(hotkey("ctrl", "c"))
    recording.do(click(locate_row("备份", SIDE)))
    recording.do(hotkey("ctrl", "v"))
    recording.complete(lambda: _list_names(HOME / "备份") == before | wanted and wanted <= _list_names(folder))
