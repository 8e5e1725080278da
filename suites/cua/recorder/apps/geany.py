"""Records Geany, a programmer's editor, on a small stock-keeping program."""

import re
from pathlib import Path

from .. import desktop
from ..actions import click, hotkey, press, type_text
from ..recording import FULL_HD, LAPTOP, App, Recording
from ..tree import Element, locate

APP = App("Geany", "professional")
REPLACE = locate("dialog", "替换")

_STOCK = '''"""仓库库存的出入库与补货计算。"""

import csv
from dataclasses import dataclass

SAFETY_DAYS = 7  # 安全库存天数
MAX_BATCH = 480  # 单次补货上限


@dataclass
class Goods:
    code: str
    name: str
    qty: int
    daily_use: float

    def days_left(self):
        """现有库存还能用多少天。"""
        return self.qty / self.daily_use

    def receive(self, amount):
        """登记入库。"""
        self.qty += amount

    def issue(self, amount):
        """登记出库，库存不足时报错。"""
        if amount > self.qty:
            raise ValueError(f"{self.name}库存不足")
        self.qty -= amount


def load_goods(path):
    """从表格读入全部货品。"""
    with open(path, encoding="utf-8") as source:
        return [Goods(r[0], r[1], int(r[2]), float(r[3])) for r in csv.reader(source)]


def find_shortages(goods):
    """找出低于安全库存的货品。"""
    return [each for each in goods if each.days_left() < SAFETY_DAYS]


def plan_order(item):
    """补到三十天的用量，但不超过单次上限。"""
    return min(round(item.daily_use * 30) - item.qty, MAX_BATCH)


def print_report(goods):
    """打印补货清单。"""
    for item in find_shortages(goods):
        print(item.code, item.name, plan_order(item))
'''
_SETTINGS = "[geany]\ntreeview_position=260\nmsgwindow_visible=false\n[search]\nreplace_all_expanded=true\n"
_FILES = {
    "settings.ini": "[仓库]\n名称=华东一号仓\n盘点周期=30\n\n[提醒]\n收件地址=stock@depot.example\n",
    "goods.csv": "A101,打印纸,120,26\nA102,签字笔,640,18\nB201,封箱胶带,45,12\nB202,纸箱,900,75\n",
    "说明.md": "# 库存工具\n\n每天早上运行一次，生成补货清单。\n",
    "stock.py": _STOCK,
}


def _start(recording: Recording) -> Path:
    desktop.write(".config/geany/geany.conf", _SETTINGS)
    paths = [desktop.write(f"库存工具/{name}", content) for name, content in _FILES.items()]
    desktop.spawn("geany", "--no-terminal", *paths)
    recording.maximise(locate("menu bar"))
    return paths[-1]


def _locate_symbol(name: str) -> Element:
    """Locate a symbol by its cell's parent, because the cell's own box extends past the sidebar."""
    return locate("table cell", re.compile(rf"^{name} \[")).locate_parent()


@APP.register_screens(FULL_HD)
def source(recording: Recording) -> None:
    _start(recording)
    recording.add_target("run", "icon", "运行当前这个脚本", locate("push button", "执行"))
    recording.add_target("pick_colour", "icon", "打开调色板，挑一个颜色值插进代码", locate("push button", "颜色选择器"))
    recording.add_target("reload", "icon", "从磁盘重新载入当前文件", locate("push button", "还原"))
    recording.add_target(
        "shortages", "text", "用侧栏跳到负责找出库存不足货品的那个函数", _locate_symbol("find_shortages")
    )
    recording.add_target("goods_tab", "text", "切换到存放货品数据的表格文件", locate("page tab", "goods.csv"))
    line = _STOCK.splitlines().index("def plan_order(item):") + 1
    recording.expect(locate("table cell", f"plan_order [{line}]").exists)
    recording.add_question(
        "function_line", "函数 plan_order 定义在第几行？只填数字。", [str(line)], _locate_symbol("plan_order")
    )
    methods = [_locate_symbol(name) for name in re.findall(r"    def (\w+)", _STOCK)]
    recording.add_question("method_count", "Goods 类里用 def 定义了几个方法？只填数字。", [str(len(methods))], *methods)

    recording.prepare(click(locate("menu", "文档(D)")))
    recording.add_target("read_only", "text", "防止我不小心改动这个文件", locate("check menu item", "只读(O)"))
    recording.add_target("encoding", "text", "我要把这个文件改用 GBK 保存", locate("menu", "设置文件编码(E)"))

    recording.prepare(press("esc"), hotkey("ctrl", "h"))
    recording.add_target(
        "whole_words", "text", "只匹配完整的单词，不匹配单词的一部分", locate("check box", "整词配对(W)")
    )


@APP.register_trajectory(
    LAPTOP,
    "先打开替换对话框，填入要找的“qty”，再填入新名字“quantity”，把当前文档里的所有匹配项一次性替换掉，最后保存文件。",
)
def rename_field(recording: Recording) -> None:
    path = _start(recording)
    recording.do(
        hotkey("ctrl", "h"), [click(locate("menu", "搜索(S)")), click(locate("menu item", re.compile("^替换")))]
    )
    recording.do(type_text("qty"))
    recording.do(click(locate("text", within=REPLACE, nth=1)), press("tab"))
    recording.do(type_text("quantity"))
    recording.do(click(locate("push button", "在当前文档中(I)")), hotkey("alt", "i"))
    recording.do(
        hotkey("ctrl", "s"),
        click(locate("push button", "保存")),
        click(locate("push button", "全部保存")),
        [click(locate("menu", "文件(F)")), click(locate("menu item", "保存(S)"))],
    )
    recording.complete(lambda: path.read_text() == _STOCK.replace("qty", "quantity"))
