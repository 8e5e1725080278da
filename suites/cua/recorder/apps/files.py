"""Thunar, a file manager."""

import re
from pathlib import Path

from ..actions import click, drag, hotkey, key_down, key_up, press, scroll, type_text
from ..desktop import HOME
from ..take import FULL_HD, LAPTOP, App, Take
from ..tree import Element, ui
from . import _xfce
from ._xfce import beside, cell, park, row

APP = App("Thunar", "os")
SIDE = ui("table", nth=0)
LIST = ui("directory pane", nth=0)
RIGHT_LIST = ui("directory pane", nth=1)
DIALOG = ui("dialog")


def _open(take: Take, folder: str) -> Path:
    _xfce.start(take)
    _xfce.browse(folder)
    return HOME / folder


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def _shows(folder: str) -> bool:
    return ui("frame", f"{folder} - Thunar").exists()


def _button(name: str) -> Element:
    return ui(re.compile("button"), name)


def _menu(take: Take, name: str, entry: str) -> None:
    take.prepare(click(ui("menu", name)), click(ui("menu item", entry)))


def _entry(name: str) -> Element:
    return ui(re.compile("menu"), name)


def _files(folder: Path, pattern: str = "*.*") -> list[Path]:
    return sorted(folder.glob(pattern))


@APP.screens(FULL_HD)
def split_view(take: Take) -> None:
    documents, downloads = _open(take, "文档"), HOME / "下载"
    take.prepare(press("f3"), click(row("下载", SIDE)))
    park()
    take.target("search", "icon", "我想按名字搜一个文件", _button("搜索文件..."))
    take.target("reload", "icon", "重新加载当前文件夹的内容", _button("刷新"))
    take.target("unsplit", "icon", "不想左右分两栏了，恢复成单个窗格", _button("拆分视图( I)"))
    take.target(
        "sort_right_by_size",
        "text",
        "让右边窗格里的文件按占用空间排序",
        ui("table column header", "大小", within=RIGHT_LIST),
    )
    take.target("video_file", "text", "选中右边窗格里那个视频文件", row("宣传片初剪.mp4", RIGHT_LIST))
    take.target("first_quarter", "text", "选中 1 到 3 月的销售报表", row("第一季度销售报表.ods", LIST))

    latest = max(_files(documents), key=lambda path: path.stat().st_mtime).name
    take.question("latest", "左边窗格中修改时间最晚的文件叫什么？（含扩展名）", [latest], row(latest, LIST))
    largest = max(_files(downloads, "*.zip"), key=lambda path: path.stat().st_size).name
    take.question(
        "largest_zip", "右边窗格的 .zip 文件中，最大的一个叫什么？（含扩展名）", [largest], row(largest, RIGHT_LIST)
    )
    pdfs = [row(path.name, LIST) for path in _files(documents, "*.pdf")]
    take.question("pdf_count", "左边窗格里有几个 PDF 文件？（只填数字）", [str(len(pdfs))], *pdfs)


@APP.screens(LAPTOP)
def project(take: Take) -> None:
    _open(take, "项目/官网改版")
    take.prepare(click(row("访问统计.csv", LIST)))
    park()
    take.target("parent", "icon", "去当前文件夹的上一级目录", _button("向上一级"), _button("项目"), row("项目", SIDE))
    take.target("zoom_in", "icon", "列表里的图标太小了，调大一档", _button("放大"))
    take.target("icon_view", "icon", "改成用大图标网格来显示文件", _button("图标视图"))
    take.target("home", "icon", "回到我的主目录", _button("主文件夹"), _button("user"), row("user", SIDE))
    take.target("trash", "text", "看看之前删掉的文件", row("回收站", SIDE))
    take.target("root", "text", "从侧边栏直接打开根目录 /", row("文件系统", SIDE))
    take.target("sort_by_date", "text", "让文件按最后改动的先后排列", ui("table column header", "修改时间"))
    changed = beside(cell("评审意见.odt", LIST), 3)
    take.question(
        "review_date",
        "“评审意见.odt”是哪一天修改的？（格式 YYYY-MM-DD，不含时刻）",
        [changed.text().split()[0]],
        changed,
    )

    take.prepare(click(ui("menu", "视图(V)")))
    take.target("hidden_files", "text", "让以点开头的文件也显示出来", _entry("显示隐藏文件(H)"))
    take.target("status_bar", "text", "去掉窗口最底下显示文件信息的那一条", _entry("状态栏(A)"))
    take.target("columns", "text", "我想给列表加一列“所有者”，打开相应的设置", _entry("配置栏(C)..."))

    take.prepare(press("esc"), click(ui("menu", "编辑(E)")))
    take.target("invert", "text", "改为选中除当前这个文件以外的所有项目", _entry("反选(I)"))
    take.target("link", "text", "给选中的文件创建一个符号链接", _entry("建立链接(K)"))


@APP.screens(FULL_HD)
def history(take: Take) -> None:
    folder = _open(take, "文档")
    take.prepare(click(row("下载", SIDE)), hotkey("alt", "left"))
    take.prepare(click(beside(cell("待办事项.txt", LIST), 3)), press("delete"))
    take.expect(lambda: "待办事项.txt" not in _names(folder))
    park()
    take.target("undo", "icon", "刚才误删了一个文件，一键撤回这步操作", _button("撤销"))
    take.target("forward", "icon", "我刚才点了后退，现在用工具栏再回到后退之前的位置", _button("前进"))
    take.target("zoom_out", "icon", "把列表缩小一档，好让一屏放下更多行", _button("缩小"))
    take.target("zoom_reset", "icon", "把缩放比例一步还原到 100%", _button("正常大小"))


@APP.screens(LAPTOP)
def properties(take: Take) -> None:
    folder = _open(take, "文档")
    (folder / "库存盘点表.ods").chmod(0o660)
    take.prepare(click(row("库存盘点表.ods", LIST)), hotkey("alt", "enter"), click(ui("page tab", "权限")))
    park()
    others = ui("combo box", within=DIALOG, nth=0)
    take.target("others_access", "text", "展开下拉框，调整既不是所有者、也不在群组里的人对这个文件的访问权限", others)
    take.target("executable", "text", "给这个文件加上可执行权限", ui("check box", "允许此文件作为程序运行(R)"))

    take.prepare(click(ui("page tab", "徽标")))
    park()
    # The tree does not name the emblems, so the place is that in elementary-xfce 0.17.
    take.target("purple_emblem", "icon", "给这个文件加上紫色圆球的标记", ui("list item", within=DIALOG, nth=6))


@APP.screens(FULL_HD)
def preferences(take: Take) -> None:
    folder = _open(take, "文档/会议纪要")
    _menu(take, "编辑(E)", "首选项(E)...")
    take.prepare(click(ui("page tab", "行为")))
    park()
    take.target("single_click", "text", "我希望点一下就能打开文件，不用点两下", ui("radio button", "单击激活项目(S)"))
    take.target(
        "restore_tabs", "text", "下次打开文件管理器时，把上次没关的标签都找回来", ui("check box", "启动时恢复标签页")
    )
    reviews = [row(path.name, LIST) for path in _files(folder, "2025-0[3-6]-*需求评审*")]
    take.question(
        "review_count",
        "按文件名里的日期看，3 月及以后的“需求评审”纪要有几份？（只填数字）",
        [str(len(reviews))],
        *reviews,
    )

    take.prepare(click(_button("关闭(C)")), click(row("文档", SIDE)))
    _menu(take, "视图(V)", "配置栏(C)...")
    park()
    take.target("group_column", "icon", "点击复选框，让列表多显示一列文件所属的群组", beside(cell("群组", DIALOG), -1))
    count = beside(cell("会议纪要", LIST), 1)
    assert count.text().startswith(str(len(_names(folder))))
    take.question("minutes_count", "“会议纪要”文件夹里有多少个项目？（只填数字）", [str(len(_names(folder)))], count)


@APP.trajectory(LAPTOP, "先把“出差申请表.odt”直接拖进列表里的“报销单据”文件夹，再双击打开这个文件夹。")
def drag_into_folder(take: Take) -> None:
    folder, name = _open(take, "文档"), "出差申请表.odt"
    take.do(drag(cell(name, LIST), row("报销单据", LIST)))
    take.expect(lambda: name not in _names(folder))
    take.do(click(row("报销单据", LIST), 2))
    take.complete(lambda: name in _names(folder / "报销单据") and _shows("报销单据"))


@APP.trajectory(
    LAPTOP, "双击打开“合同”文件夹，把其中的“广告投放合同.pdf”移到回收站。只处理这个文件夹里列出的文件，不要用搜索。"
)
def trash_contract(take: Take) -> None:
    folder = _open(take, "文档")
    take.do(click(row("合同", LIST), 2))
    take.fail(lambda: _shows("合同") and not any(folder.rglob("广告*")))


@APP.trajectory(
    FULL_HD,
    "先按住 Ctrl 键，再从上到下逐个点选列表里所有扩展名为 .zip 的文件，然后松开 Ctrl，最后用键盘把它们移到回收站。",
)
def trash_archives(take: Take) -> None:
    folder = _open(take, "下载")
    before, archives = _names(folder), ("成都门店照片.zip", "图标合集.zip", "字体包.zip")
    take.do(key_down("ctrl"))
    for name in sorted(archives, key=lambda name: row(name, LIST).box()[1]):
        take.do(click(row(name, LIST)))
    take.do(key_up("ctrl"))
    take.do(press("delete"))
    take.complete(
        lambda: (
            _names(folder) == {name for name in before if not name.endswith(".zip")}
            and _names(HOME / ".local/share/Trash/files") == set(archives)
        )
    )


@APP.trajectory(
    LAPTOP,
    "用滚轮找到 6 月 20 日的经营分析纪要并单击选中，再用快捷键重命名，把主文件名改成“上半年经营分析”，扩展名保持不变。只处理这个文件夹里列出的文件，不要用搜索。",
)
def rename_minutes(take: Take) -> None:
    folder, old = _open(take, "文档/会议纪要"), "2025-06-20_经营分析.odt"
    take.do(scroll(-10, LIST))
    take.do(click(row(old, LIST)))
    take.do(press("f2"))
    DIALOG.box()
    take.do(type_text("上半年经营分析"))
    take.do(press("enter"), click(_button("重命名(R)")))
    take.complete(lambda: _names(folder) & {old, "上半年经营分析.odt"} == {"上半年经营分析.odt"})


@APP.trajectory(
    FULL_HD,
    "先从侧边栏进入“下载”，用快捷键新建文件夹“出差材料”；再单击选中“高铁行程单.pdf”并用快捷键剪切；最后双击进入新文件夹，用快捷键粘贴。",
)
def move_to_new_folder(take: Take) -> None:
    _open(take, "文档")
    folder, name = HOME / "下载", "高铁行程单.pdf"
    take.do(click(row("下载", SIDE)))
    take.do(hotkey("ctrl", "shift", "n"))
    DIALOG.box()
    take.do(type_text("出差材料"))
    take.do(press("enter"), click(_button("创建(R)")))
    cell("出差材料", LIST).box()
    take.do(click(row(name, LIST)))
    take.do(hotkey("ctrl", "x"))
    take.do(click(row("出差材料", LIST), 2))
    take.do(hotkey("ctrl", "v"))
    take.complete(lambda: _names(folder / "出差材料") == {name} and name not in _names(folder))


@APP.trajectory(
    LAPTOP,
    "先双击进入“官网改版”，单击“进度计划.ods”，再按住 Shift 用鼠标连选到“上线检查表.ods”，松开后用快捷键复制；最后从侧边栏进入“备份”，用快捷键粘贴。",
)
def back_up_range(take: Take) -> None:
    folder = _open(take, "项目") / "官网改版"
    wanted = {"进度计划.ods", "栏目结构.png", "评审意见.odt", "上线检查表.ods"}
    before = _names(HOME / "备份")
    take.do(click(row("官网改版", LIST), 2))
    take.do(click(row("进度计划.ods", LIST)))
    take.do(key_down("shift"))
    take.do(click(row("上线检查表.ods", LIST)))
    take.do(key_up("shift"))
    take.do(hotkey("ctrl", "c"))
    take.do(click(row("备份", SIDE)))
    take.do(hotkey("ctrl", "v"))
    take.complete(lambda: _names(HOME / "备份") == before | wanted and wanted <= _names(folder))
