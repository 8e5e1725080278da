"""Records galculator in its scientific mode, in front of an editor that shows household accounts."""

import re

from .. import desktop
from ..actions import click, type_text, xdotool
from ..recording import FULL_HD, LAPTOP, App, Recording
from ..tree import Element, locate
from .editor import edit

APP = App("galculator", "daily")
WINDOW = locate("frame", "galculator")
DISPLAY = locate("text", within=WINDOW)

_ACCOUNTS = """一月家庭开支

固定支出
房租        3200 元
物业费       186 元
宽带和话费   159 元
水电燃气     274 元

日常支出
买菜        1265 元
外出吃饭     438 元
地铁公交     172 元
日用品       203 元

还没算的
游泳课      每节 48 元，共 7 节
鲜奶        每瓶 6 元，共 26 瓶
停车        每次 15 元，共 9 次

下月提醒
车险到期，提前比价
给阳台换纱窗
"""


def _open(recording: Recording) -> None:
    edit(recording, {"家庭开支.txt": _ACCOUNTS})
    desktop.write(".config/galculator/galculator.conf", "[general]\nmode=1\n")
    xdotool(
        "mousemove", recording.size[0] - 50, recording.size[1] // 6
    )  # Over a key, the pointer would raise its tooltip.
    desktop.spawn("galculator")
    recording.expect(lambda: WINDOW.has_state("active"))
    xdotool("getactivewindow", "windowmove", recording.size[0] * 2 // 5, recording.size[1] // 3)


def _locate_key(name: str) -> Element:
    return locate("toggle button", name, within=WINDOW)


def _locate_menu(start: str) -> Element:
    return locate(re.compile("menu"), re.compile(f"^{start}"), within=WINDOW)


def _read_display() -> str:
    return DISPLAY.read_text().splitlines()[0].replace(" ", "")


@APP.register_screens(FULL_HD)
def keypad(recording: Recording) -> None:
    _open(recording)
    recording.prepare(type_text("7396"))
    recording.expect(lambda: _read_display() == "7396")
    recording.add_target("root", "text", "求计算器上这个数的平方根", _locate_key("sqrt"))
    recording.add_target("negate", "icon", "把计算器上的数变成它的相反数", _locate_key("+/-"))
    recording.add_target("last_digit", "text", "计算器上最后一位按错了，只删掉这一位", _locate_key("退格"))
    recording.add_target("divide", "icon", "几个朋友要平摊这笔钱，按下该用的运算符", _locate_key("/"))
    recording.add_question(
        "display", "计算器的显示屏上现在是什么数？只填数字。", [_read_display()], DISPLAY.locate_words("7396")
    )


@APP.register_trajectory(LAPTOP, "只用鼠标点计算器上的按键，按“单价 × 节数”的顺序算出账单里游泳课的总费用。")
def swimming_fees(recording: Recording) -> None:
    _open(recording)
    for name in "48*7=":
        recording.do(click(_locate_key(name)))
    recording.complete(lambda: _read_display() == "336")


@APP.register_trajectory(
    FULL_HD, "计算器已是当前窗口。先用键盘一次性输入“2748”，再用鼠标通过“计算器”菜单把它换成十六进制。"
)
def to_hexadecimal(recording: Recording) -> None:
    _open(recording)
    recording.do(type_text("2748"))
    recording.do(click(_locate_menu("计算器")))
    recording.do(click(_locate_menu("数值进制")))
    recording.do(click(_locate_menu("十六")))
    recording.complete(lambda: _read_display() == "ABC")
