"""Records Mousepad, a text editor."""

import re
from pathlib import Path

from .. import desktop
from ..actions import click, hotkey, press, type_text
from ..recording import FULL_HD, LAPTOP, App, Recording
from ..tree import Element, locate

APP = App("Mousepad", "daily")
WINDOW = locate("frame", re.compile("Mousepad$"))
TEXT = locate("text", within=WINDOW, nth=0)
REPLACE = locate("dialog", "查找并替换")

_SETTINGS = """[org/xfce/mousepad/preferences/window]
toolbar-visible=true
statusbar-visible=true
[org/xfce/mousepad/preferences/view]
show-line-numbers=true
match-braces=true
right-margin-position=uint32 96
use-default-monospace-font=false
font-name='Noto Sans Mono CJK SC 12'
"""
_SHOPPING = """
【蔬菜水果】
西红柿 4 个，黄瓜 3 根，小白菜 1 把
土豆 2 斤，生姜 1 块，大葱 2 根
苹果 6 个，砂糖橘 3 斤

【肉蛋奶】
鸡蛋 1 盒（30 枚），纯牛奶 1 箱
排骨 2 斤，请摊主剁成小块
鲈鱼 1 条，周六早上再买

【粮油调料】
大米 5 公斤，挂面 2 把
生抽 1 瓶，香醋 1 瓶，冰糖 1 袋

【日用品】
洗衣液补充装 2 袋，垃圾袋 3 卷
五号电池 4 节，厨房纸 2 卷

出门记得带购物袋，顺路取快递。
"""
_TRIP = """南京三日游行程

第一天（周五）
08:10 杭州东站乘高铁出发，提前四十分钟到站
10:00 到酒店寄存行李，领取市区地图
11:30 老门东吃午饭：鸭血粉丝汤、小笼包
14:00 参观南京博物院，需要提前预约
19:00 夜游秦淮河，结束后步行回酒店

第二天（周六）
07:30 在酒店吃早饭，灌满保温杯
09:00 游览明孝陵和梅花山，穿轻便的鞋
13:30 音乐台喂鸽子，再去灵谷寺
18:00 新街口吃晚饭，顺便买伴手礼

第三天（周日）
08:30 玄武湖散步，登台城看城墙
11:45 回酒店退房，记得开发票
15:20 南京南站乘高铁返程

随身物品：身份证、充电宝、折叠伞、常用药
费用预算：交通 520 元，住宿 760 元，餐饮 600 元，门票 280 元
"""


def edit(recording: Recording, files: dict[str, str]) -> Path:
    """Open each file in a tab, and return the path of the last one, which is in front."""
    paths = [desktop.write(f"文档/{name}", content) for name, content in files.items()]
    desktop.write(".config/glib-2.0/settings/keyfile", _SETTINGS)
    desktop.spawn("env", "GSETTINGS_BACKEND=keyfile", "mousepad", *paths)
    recording.maximise(WINDOW)
    return paths[-1]


def _locate_tool(name: str) -> Element:
    return locate("push button", name, within=locate("tool bar", nth=0))


def _save(recording: Recording) -> None:
    recording.do(
        hotkey("ctrl", "s"),
        click(_locate_tool("保存")),
        [click(locate("menu", "文件(F)")), click(locate("menu item", "保存(S)"))],
    )


@APP.register_screens(LAPTOP)
def notes(recording: Recording) -> None:
    edit(recording, {"采购.txt": _SHOPPING, "待办.txt": "交电费\n还书\n", "南京行程.txt": _TRIP})
    recording.prepare(hotkey("ctrl", "f"), type_text("酒店"))
    recording.add_target("next_match", "icon", "跳到下一处搜索结果", locate("push button", "Down"))
    recording.add_target("close_search", "icon", "不找了，把底部的查找栏收起来", locate("push button", "关闭"))
    recording.add_target(
        "replace", "icon", "我想把文中的“酒店”都换成“民宿”，点工具栏上该用的按钮", _locate_tool("查找并替换...")
    )
    recording.add_target("open_file", "icon", "用工具栏打开电脑里的另一个文件", _locate_tool("打开..."))
    recording.add_target("shopping_tab", "text", "切换到记着要买什么东西的那个文件", locate("page tab", "采购.txt"))
    line = next(number for number, text in enumerate(TEXT.read_text().splitlines(), 1) if "音乐台" in text)
    recording.add_question(
        "line_number", "提到“音乐台”的那一行，行号是多少？只填数字。", [str(line)], TEXT.locate_words("音乐台")
    )

    recording.prepare(click(locate("push button", "关闭")), click(locate("menu", "文档(D)")))
    recording.add_target("wrap", "text", "让过长的行在窗口边缘折到下一行显示", locate("menu item", "自动换行"))
    recording.add_target("read_only", "text", "让这个文档只能看、不能改", locate("menu item", "查看器模式(V)"))
    recording.add_target("line_ending", "text", "我要把换行符改成 CR LF 格式", locate("menu", "行结束符(N)"))


@APP.register_screens(FULL_HD)
def preferences(recording: Recording) -> None:
    edit(recording, {"采购.txt": _SHOPPING, "南京行程.txt": _TRIP})
    recording.prepare(click(locate("menu", "编辑(E)")), click(locate("menu item", "首选项...")))
    recording.add_target("current_line", "text", "让光标所在的那一行带上底色", locate("check box", "高亮当前行"))
    recording.add_target("plugins", "text", "看看这个编辑器有哪些扩展功能可以启用", locate("page tab", "插件"))
    boxes = [locate("check box", within=locate("dialog"), nth=number) for number in range(8)]
    ticked = [box for box in boxes if box.has_state("checked")]
    recording.add_question(
        "ticked", "首选项对话框的当前页里，有几个复选框是勾选状态？只填数字。", [str(len(ticked))], *ticked
    )
    column = locate("spin button")
    recording.add_question(
        "margin", "首选项里，行超长提示线的位置填的是第几列？只填数字。", [column.read_text()], column
    )


@APP.register_trajectory(LAPTOP, "在光标处输入“购物清单”，然后保存文件。")
def write_title(recording: Recording) -> None:
    path = edit(recording, {"备忘.txt": _SHOPPING})
    recording.do(type_text("购物清单"))
    _save(recording)
    recording.complete(lambda: path.read_text() == f"购物清单{_SHOPPING}")


@APP.register_trajectory(
    FULL_HD,
    "用查找并替换把文中的“酒店”一次全部换成“民宿”（对话框从上往下填），然后用底部的按钮关闭对话框，最后保存文件。",
)
def replace_all(recording: Recording) -> None:
    path = edit(recording, {"南京行程.txt": _TRIP})
    by_menu = [click(locate("menu", "搜索(S)")), click(locate("menu item", re.compile("^查找并替换")))]
    recording.do(click(_locate_tool("查找并替换...")), hotkey("ctrl", "r"), by_menu)
    recording.do(type_text("酒店"))
    recording.do(click(locate("text", within=REPLACE, nth=1)), press("tab"))
    recording.do(type_text("民宿"))
    recording.do(click(locate("check box", re.compile("全部替换"))))
    recording.do(click(locate("push button", re.compile("替换"), within=REPLACE)))
    recording.do(click(locate("push button", "关闭(C)")))
    _save(recording)
    recording.complete(lambda: path.read_text() == _TRIP.replace("酒店", "民宿"))
