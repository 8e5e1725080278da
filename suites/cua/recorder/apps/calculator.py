"""galculator in its scientific mode, in front of the household accounts."""

import re

from .. import desktop
from ..actions import click, type_text, xdotool
from ..take import FULL_HD, LAPTOP, App, Take
from ..tree import Element, ui
from .editor import edit

APP = App("galculator", "daily")
WINDOW = ui("frame", "galculator")
DISPLAY = ui("text", within=WINDOW)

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


def _open(take: Take) -> None:
    edit(take, {"家庭开支.txt": _ACCOUNTS})
    desktop.write(".config/galculator/galculator.conf", "[general]\nmode=1\n")
    xdotool("mousemove", take.size[0] - 50, take.size[1] // 6)  # Over a key, the pointer would raise its tooltip.
    desktop.spawn("galculator")
    take.expect(lambda: WINDOW.has("active"))
    xdotool("getactivewindow", "windowmove", take.size[0] * 2 // 5, take.size[1] // 3)


def _key(name: str) -> Element:
    return ui("toggle button", name, within=WINDOW)


def _menu(start: str) -> Element:
    return ui(re.compile("menu"), re.compile(f"^{start}"), within=WINDOW)


def _shown() -> str:
    return DISPLAY.text().splitlines()[0].replace(" ", "")


@APP.screens(FULL_HD)
def keypad(take: Take) -> None:
    _open(take)
    take.prepare(type_text("7396"))
    take.expect(lambda: _shown() == "7396")
    take.target("root", "text", "求计算器上这个数的平方根", _key("sqrt"))
    take.target("negate", "icon", "把计算器上的数变成它的相反数", _key("+/-"))
    take.target("last_digit", "text", "计算器上最后一位按错了，只删掉这一位", _key("退格"))
    take.target("divide", "icon", "几个朋友要平摊这笔钱，按下该用的运算符", _key("/"))
    take.question("display", "计算器的显示屏上现在是什么数？只填数字。", [_shown()], DISPLAY.words("7396"))


@APP.trajectory(LAPTOP, "只用鼠标点计算器上的按键，按“单价 × 节数”的顺序算出账单里游泳课的总费用。")
def swimming_fees(take: Take) -> None:
    _open(take)
    for name in "48*7=":
        take.do(click(_key(name)))
    take.complete(lambda: _shown() == "336")


@APP.trajectory(FULL_HD, "计算器已是当前窗口。先用键盘一次性输入“2748”，再用鼠标通过“计算器”菜单把它换成十六进制。")
def to_hexadecimal(take: Take) -> None:
    _open(take)
    take.do(type_text("2748"))
    take.do(click(_menu("计算器")))
    take.do(click(_menu("数值进制")))
    take.do(click(_menu("十六")))
    take.complete(lambda: _shown() == "ABC")
