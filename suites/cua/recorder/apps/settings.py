"""The settings dialogs of Xfce."""

import re

from .. import desktop
from ..actions import click, xdotool
from ..take import FULL_HD, LAPTOP, QUAD_HD, App, Take, settled
from ..tree import Element, ui
from . import _xfce
from ._xfce import beside, cell, park, row, setting

APP = App("Xfce Settings", "os")

_PROGRAMS = {
    "窗口管理器": "xfwm4-settings",
    "工作区": "xfwm4-workspace-settings",
    "键盘": "xfce4-keyboard-settings",
    "外观": "xfce4-appearance-settings",
    "辅助功能": "xfce4-accessibility-settings",
}


def _place(left: int, top: int) -> None:
    settled()
    xdotool("getactivewindow", "windowmove", left, top)


def _open(take: Take, title: str, tab: str | None = None, at: tuple[int, int] | None = None) -> Element:
    desktop.spawn(_PROGRAMS[title])
    dialog = ui("dialog", title)
    dialog.box()
    if at:
        _place(*at)
        settled()
    if tab:
        take.prepare(click(_named("page tab", tab, dialog)))
    park()
    return dialog


def _named(role: str, name: str, within: Element) -> Element:
    """By its name without the mnemonic."""
    return ui(role, re.compile(rf"^{re.escape(name)}(\(.\))?：?$"), within=within)


@APP.screens(QUAD_HD)
def many_dialogs(take: Take) -> None:
    spaces = ["邮件", "写作", "报表", "会议"]
    _xfce.start(
        take,
        {
            "thunar": {"last-window-maximized": False, "last-window-width": 1180, "last-window-height": 1260},
            "xfwm4": {"general/workspace_count": len(spaces), "general/workspace_names": spaces},
            "xsettings": {"Gtk/MonospaceFontName": "DejaVu Sans Mono 13"},
            "keyboard-layout": {
                "Default/XkbDisable": False,
                "Default/XkbLayout": "us,de,cn,fr",
                "Default/XkbVariant": ",,,",
            },
        },
    )
    _xfce.browse("文档")
    _place(40, 60)
    windows = _open(take, "窗口管理器", at=(1300, 60))
    looks = _open(take, "外观", "字体", (2020, 60))
    workspaces = _open(take, "工作区", at=(1340, 800))
    keyboard = _open(take, "键盘", "布局", (2000, 720))
    take.prepare(click(row("汉语", keyboard)))
    park()

    def button(tip: str, within: Element) -> Element:
        return ui("push button", tip=tip, within=within)

    take.target("layout_up", "icon", "把选中的键盘布局往前挪一位", button("将当前选中的项目上移一行", keyboard))
    take.target(
        "system_layout", "icon", "拨动开关，让键盘布局改用系统默认值", ui("toggle button", within=keyboard, nth=0)
    )
    take.target(
        "minimise_sample", "icon", "在窗口管理器的“按钮布局”里，点一下代表最小化的那个按钮", button("最小化", windows)
    )
    take.target(
        "hidden_sample", "icon", "在“按钮布局”里，点一下目前没有放到标题栏上的那个按钮", button("粘滞", windows)
    )
    mono = ui("push button", re.compile("^DejaVu Sans Mono"), within=looks)
    take.target("mono_font", "text", "换一种终端和代码用的等宽字体", mono)
    take.target("title_alignment", "text", "我想让窗口标题靠左显示，展开对应的下拉框", ui("combo box", within=windows))
    take.target("show_desktop", "icon", "用任务栏上的按钮把所有窗口一下子收起来，露出桌面", _xfce.SHOW_DESKTOP)
    take.target("task_button", "text", "通过任务栏切换到“外观”窗口", ui("toggle button", "外观"))

    assert beside(cell(spaces[2], workspaces), -1).text() == "3"
    take.question("third_workspace", "第 3 个工作区叫什么名字？", [spaces[2]], row(spaces[2], workspaces))
    size = setting("xsettings", "Gtk/MonospaceFontName").split()[-1]
    take.question("mono_size", "默认等宽字体的字号是多少？（只填数字）", [size], mono)


@APP.screens(LAPTOP)
def shortcuts(take: Take) -> None:
    _xfce.start(take)
    _xfce.browse("下载")
    keyboard = _open(take, "键盘", "应用程序快捷键", (620, 60))
    terminal = "exo-open --launch TerminalEmulator"
    take.target("terminal_shortcut", "text", "选中用来打开终端的那条快捷键", row(terminal, keyboard))
    take.target(
        "reset_shortcuts", "text", "把这些快捷键全部恢复成出厂时的样子", _named("push button", "重置为默认", keyboard)
    )
    command = beside(cell("Alt+F1", keyboard), -1)
    take.question("alt_f1", "按 Alt+F1 会运行哪条命令？（照屏幕上的写法填写）", [command.text()], command)


@APP.screens(FULL_HD)
def pointer(take: Take) -> None:
    _xfce.start(
        take,
        {
            "accessibility": {"MouseKeys": True, "MouseKeys/Delay": 240, "MouseKeys/TimeToMax": 1800},
            "xfwm4": {"general/double_click_action": "shade", "general/box_move": True, "general/box_resize": True},
        },
    )
    _xfce.browse("文档")
    windows = _open(take, "窗口管理器", "高级", (560, 330))
    access = _open(take, "辅助功能", "鼠标", (1220, 240))
    take.target(
        "snap_windows", "text", "拖动窗口时，让它也能自动贴靠到别的窗口上", _named("check box", "至其他窗口", windows)
    )
    speed = ui("spin button", tip="加速后最大光标速度", within=access)
    take.target("top_speed", "text", "我要修改用小键盘移动指针时的速度上限，点一下对应的数值框", speed)
    take.target("folder_menu", "icon", "点击任务栏右端的文件夹图标", ui("toggle button", "目录菜单"))

    action = ui("combo box", within=windows)
    take.question(
        "double_click", "按当前设置，双击窗口标题栏会执行什么动作？（照屏幕上的文字填写）", [action.text()], action
    )
    delay, ramp = (ui("spin button", tip=re.compile(tip), within=access) for tip in ("开始按键", "到达最大速度"))
    take.question(
        "ramp_gap",
        "鼠标模拟的“加速时间”比“加速延时”多多少毫秒？（只填数字）",
        [str(int(ramp.text()) - int(delay.text()))],
        delay,
        ramp,
    )
    ticked = [box for box in (ui("check box", within=windows, nth=n) for n in range(6)) if box.has("checked")]
    take.question(
        "ticked_count", "“窗口管理器”对话框的当前页上，已勾选的复选框有几个？（只填数字）", [str(len(ticked))], *ticked
    )


@APP.trajectory(FULL_HD, "用鼠标在“辅助功能”里开启粘滞键，其他选项不要动，对话框保持打开。")
def sticky_keys(take: Take) -> None:
    _xfce.start(take)
    _xfce.browse("文档")
    access = _open(take, "辅助功能")
    take.do(click(_named("page tab", "键盘", access)))
    take.do(click(_named("check box", "使用粘滞键", access)))
    take.complete(lambda: setting("accessibility", "StickyKeys") == "true")


@APP.trajectory(
    FULL_HD,
    "用鼠标修改窗口管理器的设置：先让焦点跟随鼠标，再到“高级”页把双击标题栏的动作改成“隐藏窗口”。对话框保持打开。",
)
def window_behaviour(take: Take) -> None:
    _xfce.start(take)
    _xfce.browse("下载")
    windows = _open(take, "窗口管理器")
    take.do(click(_named("page tab", "焦点", windows)))
    take.do(click(_named("radio button", "焦点跟随鼠标", windows)))
    take.do(click(_named("page tab", "高级", windows)))
    take.do(click(ui("combo box", within=windows)))
    take.do(click(ui("menu item", "隐藏窗口", nth=0)))
    take.complete(
        lambda: (
            setting("xfwm4", "general/click_to_focus") == "false"
            and setting("xfwm4", "general/double_click_action") == "hide"
        )
    )
