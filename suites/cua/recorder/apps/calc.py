"""LibreOffice Calc."""

from collections.abc import Sequence
from pathlib import Path

from ..actions import click, drag, hotkey, press, type_text
from ..take import FULL_HD, LAPTOP, App, Take
from ..tree import Element, ui
from ._libreoffice import (
    DIALOG,
    choice,
    control,
    document,
    drawn,
    entry,
    font,
    labelled,
    launch,
    menu,
    save,
    saved,
    status,
    style,
    through,
    tool,
)

APP = App("LibreOffice Calc", "office")
Row = Sequence[str | int]

_PRICES = {"办公椅": 460, "文件柜": 720, "护眼台灯": 135, "升降桌": 1580, "碎纸机": 390, "白板": 210, "显示器支架": 175}
_CITIES = ("杭州", "成都", "武汉", "青岛", "西安", "厦门")
_CHANNELS = ("门店", "网店", "企业团购", "网店", "经销商")
_STATES = ("已签收", "运输中", "已签收", "待发货", "已签收", "已签收", "已退货", "已签收", "运输中", "已签收", "已签收")


def _order(number: int) -> Row:
    product, price = list(_PRICES.items())[number * 3 % 7]
    count, day = 3 + number * 17 % 41, f"9月{1 + number * 2 // 3}日"
    place = _CITIES[(number * 5 + number // 4) % 6], _CHANNELS[number * 2 % 5]
    return f"DD{24031 + number * 7}", day, *place, product, count, price, count * price, _STATES[number % 11]


ORDERS: list[Row] = [
    ("订单号", "下单日期", "城市", "渠道", "产品", "数量", "单价", "金额", "物流状态"),
    *map(_order, range(38)),
]
STOCK: list[Row] = [
    ("物料编号", "名称", "仓库", "单位", "现有库存", "安全库存", "本月入库", "本月出库"),
    ("WL-101", "复印纸", "一号仓", "箱", 186, 120, 240, 205),
    ("WL-102", "中性笔", "一号仓", "盒", 74, 90, 60, 118),
    ("WL-105", "档案盒", "二号仓", "个", 412, 200, 300, 96),
    ("WL-108", "硒鼓", "三号仓", "支", 17, 25, 12, 21),
    ("WL-113", "订书机", "一号仓", "个", 58, 30, 20, 14),
    ("WL-117", "封箱胶带", "二号仓", "卷", 263, 150, 180, 227),
    ("WL-120", "白板笔", "一号仓", "盒", 39, 40, 24, 33),
    ("WL-126", "插线板", "三号仓", "个", 91, 35, 50, 19),
    ("WL-131", "便利贴", "二号仓", "包", 148, 100, 80, 67),
    ("WL-134", "网线", "三号仓", "根", 22, 60, 30, 52),
    ("WL-139", "长尾夹", "一号仓", "盒", 127, 80, 45, 38),
    ("WL-142", "快递纸箱", "二号仓", "个", 355, 300, 420, 389),
    ("WL-147", "无线鼠标", "三号仓", "个", 46, 20, 36, 27),
    ("WL-150", "标签纸", "二号仓", "卷", 83, 50, 40, 44),
]
BUDGET: list[Row] = [
    ("部门", "差旅费", "培训费", "办公费", "设备费", "招待费", "合计"),
    ("市场部", 48600, 12000, 8300, 15400, 26800),
    ("研发部", 21500, 36400, 9700, 88200, 3100),
    ("销售部", 73900, 18500, 7600, 12900, 41700),
    ("财务部", 6200, 9800, 5400, 7300, 1900),
    ("人事部", 9400, 42700, 6100, 5600, 4500),
    ("客服部", 4800, 15300, 11200, 23800, 1200),
    ("采购部", 31700, 7200, 4900, 6800, 13600),
    ("仓储部", 3500, 5900, 8800, 46100, 800),
]
SHEETS = {"销售明细": ORDERS, "库存": STOCK, "部门预算": BUDGET}
_RULED = 'fo:border="0.5pt solid #b4bcc6"'
_TEXT = f'<style:paragraph-properties fo:text-align="center"/>{font(10)}'
_STYLES = (
    style("wide", "table-column", '<style:table-column-properties style:column-width="2.9cm"/>')
    + style("body", "table-cell", f"<style:table-cell-properties {_RULED}/>{_TEXT}")
    + style("head", "table-cell", f'<style:table-cell-properties {_RULED} fo:background-color="#dde8f5"/>{_TEXT}')
)

GRID = ui("table", nth=0)


def _row(values: Row, look: str) -> str:
    def cell(value: str | int) -> str:
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        facts = f'table:style-name="{look}" office:value-type={kind}'
        return f"<table:table-cell {facts}><text:p>{value}</text:p></table:table-cell>"

    return f"<table:table-row>{''.join(map(cell, values))}</table:table-row>"


def _open(take: Take, first: str = "销售明细") -> Path:
    tables = (
        f'<table:table table:name="{name}">'
        f'<table:table-column table:style-name="wide" table:number-columns-repeated="{len(head)}"/>'
        f"{_row(head, 'head')}{''.join(_row(row, 'body') for row in rows)}</table:table>"
        for name, (head, *rows) in SHEETS.items()
    )
    path = document("九月经营数据.ods", "".join(tables), _STYLES)
    launch(take, path)
    take.prepare(*[hotkey("ctrl", "pagedown")] * list(SHEETS).index(first))
    return path


def _cell(address: str) -> Element:
    return drawn(GRID.cell(int(address[1:]) - 1, ord(address[0]) - ord("A")))


def _tab(name: str) -> Element:
    return drawn(ui("page tab", name))


def _column(letter: str, last: int) -> list[str]:
    """What it shows below its heading."""
    return [_cell(f"{letter}{row}").text() for row in range(2, last + 1)]


def _key(number: int) -> Element:
    return ui("panel", f"排序关键字 {number}")


@APP.screens(FULL_HD)
def orders(take: Take) -> None:
    _open(take)
    take.prepare(drag(_cell("H5"), _cell("H12")))
    take.target("filter", "icon", "给表头加上用来筛选数据的下拉箭头", tool("自动筛选"))
    take.target("freeze", "icon", "冻结窗格，让表头在滚动时固定不动", tool("冻结行列"))
    take.target("more_decimals", "icon", "让选中的金额多显示一位小数", tool("增加小数位"))
    take.target("chart", "icon", "把选中的数据画成柱形图", tool("图表"))
    take.target("add_sheet", "icon", "在这个文件里再加一张工作表", ui("push button", "添加"))
    take.target("order_price", "text", f"选中订单 {_cell('A27').text()} 的单价", _cell("G27"))
    take.target("budget_tab", "text", "去看看各部门的费用计划", _tab("部门预算"))
    take.target("name_box", "text", "点一下能输入单元格地址、直接跳过去的那个框", ui("text", text="H5:H12"))
    take.question(
        "order_city",
        f"订单 {_cell('A33').text()} 属于哪个城市？只填表中的城市名。",
        [_cell("C33").text()],
        _cell("C33"),
    )
    returned = [_cell(f"I{row}") for row, state in enumerate(_column("I", len(ORDERS)), 2) if state == "已退货"]
    take.question("returned", "表中物流状态为“已退货”的订单有几笔？只填阿拉伯数字。", [str(len(returned))], *returned)
    total = sum(int(row[7]) for row in ORDERS[4:12])
    take.question(
        "selected_sum",
        "当前选中的单元格加起来是多少？只填数字，不带千位分隔符。",
        [str(total)],
        status(f"求和: {total}$"),
    )

    take.prepare(click(menu("数据")))
    take.target("validity", "text", "限制这些单元格里只能填某个范围内的数", entry("数据有效性"))
    take.target("split_text", "text", "把一列里用逗号隔开的内容拆到几列中", entry("文本分列"))
    take.target("subtotals", "text", "按城市分组，在每组下面自动插入一行小计", entry("分类汇总"))


@APP.screens(LAPTOP)
def stock(take: Take) -> None:
    _open(take, "库存")
    take.prepare(click(_cell("F8")))
    rows = dict(enumerate(STOCK[1:], 2))
    take.expect(lambda: all(_column(c, len(STOCK)) == [str(r[n]) for r in STOCK[1:]] for n, c in enumerate("ABCDEFGH")))
    least = min(rows, key=lambda row: int(rows[row][4]))
    take.target("least_stock", "text", "在“名称”列里，选中现有库存最少的那种物料", _cell(f"B{least}"))
    take.target("tape_received", "text", "封箱胶带的本月入库数填错了，选中那一格", _cell("G7"))
    take.target("wrap", "icon", "让过长的文字在单元格里自动折成多行", tool("文本换行"))
    take.target("fill_colour", "icon", "给当前单元格涂上底色", tool("背景颜色"))
    take.target("autosum", "icon", "用编辑栏上的按钮自动求和", tool("选择函数"))
    short = [_cell(f"E{number}") for number, row in rows.items() if int(row[4]) < int(row[5])]
    take.question("short_stock", "有几种物料的现有库存低于安全库存？只填阿拉伯数字。", [str(len(short))], *short)
    most = max((row for row in rows if rows[row][2] == "三号仓"), key=lambda row: int(rows[row][7]))
    take.question(
        "most_issued", "三号仓的物料中，本月出库最多的是哪一种？只填名称。", [str(rows[most][1])], _cell(f"B{most}")
    )
    take.question("active_cell", "当前选中的是哪个单元格？只填地址，形如 A1。", ["F8"], ui("text", text="F8"))

    take.prepare(hotkey("ctrl", "1"))
    take.target("red_negatives", "text", "勾选让小于零的数变红的选项", control("check box", "用红色显示负值"))
    take.target("scientific", "text", "换到能把数字显示成 1.23E+04 这种样子的分类", choice("科学计数"))
    take.target("protection_tab", "text", "切换到可以锁定单元格、隐藏公式的那一页", control("page tab", "单元格保护"))

    take.prepare(press("esc"), click(_cell("C4")), *through("数据", "排序"))
    take.prepare(click(ui("toggle button", within=_key(2))), click(ui("table cell", "本月出库")))
    take.target(
        "second_key_down",
        "text",
        "仓库相同时，让出库多的排在前面",
        ui("radio button", labelled("降序"), within=_key(2)),
    )


@APP.trajectory(FULL_HD, "通过“工作表”菜单，把被隐藏的“去年同期”工作表重新显示出来。")
def show_sheet(take: Take) -> None:
    path = _open(take)
    take.do(click(menu("工作表")), hotkey("alt", "s"))
    take.fail(lambda: not entry("显示工作表").has("sensitive") and not saved(path, ".//*[@table:name='去年同期']"))


@APP.trajectory(LAPTOP, "先双击当前工作表的标签，把它改名为“九月盘点”，再保存文件。")
def rename_sheet(take: Take) -> None:
    path = _open(take, "库存")
    take.do(click(_tab("库存"), 2))
    DIALOG.box()
    take.do(type_text("九月盘点"))
    take.do(click(control("push button", "确定")), press("enter"))
    save(take)
    take.complete(lambda: saved(path, ".//table:table[2][@table:name='九月盘点']"))


@APP.trajectory(
    LAPTOP, "只用鼠标，通过菜单打开排序对话框，把已选中的表格按“现有库存”从多到少排列：先选列，再选顺序。不用保存。"
)
def sort_stock(take: Take) -> None:
    _open(take, "库存")
    take.prepare(drag(_cell("A1"), _cell("H15")))
    take.do(through("数据", "排序"))
    take.do(click(ui("toggle button", within=_key(1))))
    take.do(click(ui("table cell", "现有库存")))
    take.do(click(ui("radio button", labelled("降序"), within=_key(1))))
    take.do(click(control("push button", "确定")))
    names = [row[1] for row in sorted(STOCK[1:], key=lambda row: -int(row[4]))]
    take.complete(lambda: _column("B", len(STOCK)) == names)


@APP.trajectory(
    FULL_HD,
    "先点标签切换到“部门预算”表，单击 G2 单元格，输入“=SUM(B2:F2)”并按回车；"
    "再用鼠标从 G2 拖到 G9 选中这一段，用快捷键向下填充；接着用工具栏把它们设为货币格式；最后保存文件。",
)
def total_budget(take: Take) -> None:
    path = _open(take)
    take.do(click(_tab("部门预算")))
    take.do(click(_cell("G2")))
    take.do(type_text("=SUM(B2:F2)"))
    take.do(press("enter"))
    take.do(drag(_cell("G2"), _cell("G9")))
    take.do(hotkey("ctrl", "d"))
    take.do(click(tool("货币")))
    save(take)
    totals = [f"{sum(map(int, row[1:])):,}.00" for row in BUDGET[1:]]
    written = ".//table:table-cell[@table:formula][@office:value-type='currency']/text:p"
    take.complete(lambda: [(text.text or "")[1:] for text in saved(path, written)] == totals)
