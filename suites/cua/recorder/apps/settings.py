"""Records the settings dialogs of Xfce."""

import re

from .. import desktop
from ..actions import click, xdotool
from ..recording import FULL_HD, LAPTOP, QUAD_HD, App, Recording, capture_stable_screen
from ..tree import Element, locate
from . import _xfce
from ._xfce import locate_beside, locate_cell, locate_row, move_pointer_away, read_setting

APP = App("Xfce Settings", "os")

_PROGRAMS = {
    "窗口管理器": "xfwm4-settings",
    "工作区": "xfwm4-workspace-settings",
    "键盘": "xfce4-keyboard-settings",
    "外观": "xfce4-appearance-settings",
    "辅助功能": "xfce4-accessibility-settings",
}


def _move_window(left: int, top: int) -> None:
    capture_stable_screen()
    xdotool("getactivewindow", "windowmove", left, top)


def _open(recording: Recording, title: str, tab: str | None = None, at: tuple[int, int] | None = None) -> Element:
    desktop.spawn(_PROGRAMS[title])
    dialog = locate("dialog", title)
    dialog.wait_for_box()
    if at:
        _move_window(*at)
        capture_stable_screen()
    if tab:
        recording.prepare(click(_locate_by_label("page tab", tab, dialog)))
    move_pointer_away()
    return dialog


def _locate_by_label(role: str, name: str, within: Element) -> Element:
    """Locate a control by its label, without the access key."""
    return locate(role, re.compile(rf"^{re.escape(name)}(\(.\))?：?$"), within=within)


@APP.register_screens(QUAD_HD)
def many_dialogs(recording: Recording) -> None:
    spaces = ["邮件", "写作", "报表", "会议"]
    _xfce.start(
        recording,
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
    _move_window(40, 60)
    windows = _open(recording, "窗口管理器", at=(1300, 60))
    looks = _open(recording, "外观", "字体", (2020, 60))
    workspaces = _open(recording, "工作区", at=(1340, 800))
    keyboard = _open(recording, "键盘", "布局", (2000, 720))
    recording.prepare(click(locate_row("汉语", keyboard)))
    move_pointer_away()

    def locate_button(tip: str, within: Element) -> Element:
        return locate("push button", tip=tip, within=within)

    recording.add_target(
        "layout_up", "icon", "把选中的键盘布局往前挪一位", locate_button("将当前选中的项目上移一行", keyboard)
    )
    recording.add_target(
        "system_layout", "icon", "拨动开关，让键盘布局改用系统默认值", locate("toggle button", within=keyboard, nth=0)
    )
    recording.add_target(
        "minimise_sample",
        "icon",
        "在窗口管理器的“按钮布局”里，点一下代表最小化的那个按钮",
        locate_button("最小化", windows),
    )
    recording.add_target(
        "hidden_sample", "icon", "在“按钮布局”里，点一下目前没有放到标题栏上的那个按钮", locate_button("粘滞", windows)
    )
    mono = locate("push button", re.compile("^DejaVu Sans Mono"), within=looks)
    recording.add_target("mono_font", "text", "换一种终端和代码用的等宽字体", mono)
    recording.add_target(
        "title_alignment", "text", "我想让窗口标题靠左显示，展开对应的下拉框", locate("combo box", within=windows)
    )
    recording.add_target("show_desktop", "icon", "用任务栏上的按钮把所有窗口一下子收起来，露出桌面", _xfce.SHOW_DESKTOP)
    recording.add_target("task_button", "text", "通过任务栏切换到“外观”窗口", locate("toggle button", "外观"))

    assert locate_beside(locate_cell(spaces[2], workspaces), -1).read_text() == "3"
    recording.add_question(
        "third_workspace", "第 3 个工作区叫什么名字？", [spaces[2]], locate_row(spaces[2], workspaces)
    )
    size = read_setting("xsettings", "Gtk/MonospaceFontName").split()[-1]
    recording.add_question("mono_size", "默认等宽字体的字号是多少？（只填数字）", [size], mono)


@APP.register_screens(LAPTOP)
def shortcuts(recording: Recording) -> None:
    _xfce.start(recording)
    _xfce.browse("下载")
    keyboard = _open(recording, "键盘", "应用程序快捷键", (620, 60))
    terminal = "exo-open --launch TerminalEmulator"
    recording.add_target("terminal_shortcut", "text", "选中用来打开终端的那条快捷键", locate_row(terminal, keyboard))
    recording.add_target(
        "reset_shortcuts",
        "text",
        "把这些快捷键全部恢复成出厂时的样子",
        _locate_by_label("push button", "重置为默认", keyboard),
    )
    command = locate_beside(locate_cell("Alt+F1", keyboard), -1)
    recording.add_question("alt_f1", "按 Alt+F1 会运行哪条命令？（照屏幕上的写法填写）", [command.read_text()], command)


@APP.register_screens(FULL_HD)
def pointer(recording: Recording) -> None:
    _xfce.start(
        recording,
        {
            "accessibility": {"MouseKeys": True, "MouseKeys/Delay": 240, "MouseKeys/TimeToMax": 1800},
            "xfwm4": {"general/double_click_action": "shade", "general/box_move": True, "general/box_resize": True},
        },
    )
    _xfce.browse("文档")
    windows = _open(recording, "窗口管理器", "高级", (560, 330))
    access = _open(recording, "辅助功能", "鼠标", (1220, 240))
    recording.add_target(
        "snap_windows",
        "text",
        "拖动窗口时，让它也能自动贴靠到别的窗口上",
        _locate_by_label("check box", "至其他窗口", windows),
    )
    speed = locate("spin button", tip="加速后最大光标速度", within=access)
    recording.add_target("top_speed", "text", "我要修改用小键盘移动指针时的速度上限，点一下对应的数值框", speed)
    recording.add_target("folder_menu", "icon", "点击任务栏右端的文件夹图标", locate("toggle button", "目录菜单"))

    action = locate("combo box", within=windows)
    recording.add_question(
        "double_click", "按当前设置，双击窗口标题栏会执行什么动作？（照屏幕上的文字填写）", [action.read_text()], action
    )
    delay, ramp = (locate("spin button", tip=re.compile(tip), within=access) for tip in ("开始按键", "到达最大速度"))
    recording.add_question(
        "ramp_gap",
        "鼠标模拟的“加速时间”比“加速延时”多多少毫秒？（只填数字）",
        [str(int(ramp.read_text()) - int(delay.read_text()))],
        delay,
        ramp,
    )
    ticked = [box for box in (locate("check box", within=windows, nth=n) for n in range(6)) if box.has_state("checked")]
    recording.add_question(
        "ticked_count", "“窗口管理器”对话框的当前页上，已勾选的复选框有几个？（只填数字）", [str(len(ticked))], *ticked
    )


@APP.register_trajectory(FULL_HD, "用鼠标在“辅助功能”里开启粘滞键，其他选项不要动，对话框保持打开。")
def sticky_keys(recording: Recording) -> None:
    _xfce.start(recording)
    _xfce.browse("文档")
    access = _open(recording, "辅助功能")
    recording.do(click(_locate_by_label("page tab", "键盘", access)))
    recording.do(click(_locate_by_label("check box", "使用粘滞键", access)))
    recording.complete(lambda: read_setting("accessibility", "StickyKeys") == "true")


@APP.register_trajectory(
    FULL_HD,
    "用鼠标修改窗口管理器的设置：先让焦点跟随鼠标，再到“高级”页把双击标题栏的动作改成“隐藏窗口”。对话框保持打开。",
)
def window_behaviour(recording: Recording) -> None:
    _xfce.start(recording)
    _xfce.browse("下载")
    windows = _open(recording, "窗口管理器")
    recording.do(click(_locate_by_label("page tab", "焦点", windows)))
    recording.do(click(_locate_by_label("radio button", "焦点跟随鼠标", windows)))
    recording.do(click(_locate_by_label("page tab", "高级", windows)))
    recording.do(click(locate("combo box", within=windows)))
    recording.do(click(locate("menu item", "隐藏窗口", nth=0)))
    recording.complete(
        lambda: (
            read_setting("xfwm4", "general/click_to_focus") == "false"
            and read_setting("xfwm4", "general/double_click_action") == "hide"
        )
    )
