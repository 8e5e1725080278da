"""Records LibreOffice Calc."""

from collections.abc import Sequence
from pathlib import Path

from ..actions import click, drag, hotkey, press, type_text
from ..recording import FULL_HD, LAPTOP, App, Recording
from ..tree import Element, locate
from ._libreoffice import (
    DIALOG,
    choose_from_menu,
    compile_label,
    correct_offset,
    format_font,
    format_style,
    launch,
    locate_control,
    locate_list_row,
    locate_menu,
    locate_menu_item,
    locate_status,
    locate_tool,
    query_saved,
    save,
    write_document,
)

APP = App("LibreOffice Calc", "office")
Row = Sequence[str | int]

_PRICES = {"办公椅": 460, "文件柜": 720, "护眼台灯": 135, "升降桌": 1580, "碎纸机": 390, "白板": 210, "显示器支架": 175}
_CITIES = ("杭州", "成都", "武汉", "青岛", "西安", "厦门")
_CHANNELS = ("门店", "网店", "企业团购", "网店", "经销商")
_STATES = ("已签收", "运输中", "已签收", "待发货", "已签收", "已签收", "已退货", "已签收", "运输中", "已签收", "已签收")


def _make_order(number: int) -> Row:
    product, price = list(_PRICES.items())[number * 3 % 7]
    count, day = 3 + number * 17 % 41, f"9月{1 + number * 2 // 3}日"
    place = _CITIES[(number * 5 + number // 4) % 6], _CHANNELS[number * 2 % 5]
    return f"DD{24031 + number * 7}", day, *place, product, count, price, count * price, _STATES[number % 11]


ORDERS: list[Row] = [
    ("订单号", "下单日期", "城市", "渠道", "产品", "数量", "单价", "金额", "物流状态"),
    *map(_make_order, range(38)),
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
_TEXT = f'<style:paragraph-properties fo:text-align="center"/>{format_font(10)}'
_STYLES = (
    format_style("wide", "table-column", '<style:table-column-properties style:column-width="2.9cm"/>')
    + format_style("body", "table-cell", f"<style:table-cell-properties {_RULED}/>{_TEXT}")
    + format_style(
        "head", "table-cell", f'<style:table-cell-properties {_RULED} fo:background-color="#dde8f5"/>{_TEXT}'
    )
)

GRID = locate("table", nth=0)


def _format_row(values: Row, style_name: str) -> str:
    def format_cell(value: str | int) -> str:
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        facts = f'table:style-name="{style_name}" office:value-type={kind}'
        return f"<table:table-cell {facts}><text:p>{value}</text:p></table:table-cell>"

    return f"<table:table-row>{''.join(map(format_cell, values))}</table:table-row>"


def _open(recording: Recording, first: str = "销售明细") -> Path:
    tables = (
        f'<table:table table:name="{name}">'
        f'<table:table-column table:style-name="wide" table:number-columns-repeated="{len(head)}"/>'
        f"{_format_row(head, 'head')}{''.join(_format_row(row, 'body') for row in rows)}</table:table>"
        for name, (head, *rows) in SHEETS.items()
    )
    path = write_document("九月经营数据.ods", "".join(tables), _STYLES)
    launch(recording, path)
    recording.prepare(*[hotkey("ctrl", "pagedown")] * list(SHEETS).index(first))
    return path


def _locate_cell(address: str) -> Element:
    return correct_offset(GRID.locate_cell(int(address[1:]) - 1, ord(address[0]) - ord("A")))


def _locate_tab(name: str) -> Element:
    return correct_offset(locate("page tab", name))


def _read_column(letter: str, last: int) -> list[str]:
    """Return the texts that a column shows below its heading."""
    return [_locate_cell(f"{letter}{row}").read_text() for row in range(2, last + 1)]


def _locate_sort_key(number: int) -> Element:
    return locate("panel", f"排序关键字 {number}")


@APP.register_screens(FULL_HD)
def orders(recording: Recording) -> None:
    _open(recording)
    recording.prepare(drag(_locate_cell("H5"), _locate_cell("H12")))
    recording.add_target("filter", "icon", "给表头加上用来筛选数据的下拉箭头", locate_tool("自动筛选"))
    recording.add_target("freeze", "icon", "冻结窗格，让表头在滚动时固定不动", locate_tool("冻结行列"))
    recording.add_target("more_decimals", "icon", "让选中的金额多显示一位小数", locate_tool("增加小数位"))
    recording.add_target("chart", "icon", "把选中的数据画成柱形图", locate_tool("图表"))
    recording.add_target("add_sheet", "icon", "在这个文件里再加一张工作表", locate("push button", "添加"))
    recording.add_target(
        "order_price", "text", f"选中订单 {_locate_cell('A27').read_text()} 的单价", _locate_cell("G27")
    )
    recording.add_target("budget_tab", "text", "去看看各部门的费用计划", _locate_tab("部门预算"))
    recording.add_target(
        "name_box", "text", "点一下能输入单元格地址、直接跳过去的那个框", locate("text", text="H5:H12")
    )
    recording.add_question(
        "order_city",
        f"订单 {_locate_cell('A33').read_text()} 属于哪个城市？只填表中的城市名。",
        [_locate_cell("C33").read_text()],
        _locate_cell("C33"),
    )
    returned = [
        _locate_cell(f"I{row}") for row, state in enumerate(_read_column("I", len(ORDERS)), 2) if state == "已退货"
    ]
    recording.add_question(
        "returned", "表中物流状态为“已退货”的订单有几笔？只填阿拉伯数字。", [str(len(returned))], *returned
    )
    total = sum(int(row[7]) for row in ORDERS[4:12])
    recording.add_question(
        "selected_sum",
        "当前选中的单元格加起来是多少？只填数字，不带千位分隔符。",
        [str(total)],
        locate_status(f"求和: {total}$"),
    )

    recording.prepare(click(locate_menu("数据")))
    recording.add_target("validity", "text", "限制这些单元格里只能填某个范围内的数", locate_menu_item("数据有效性"))
    recording.add_target("split_text", "text", "把一列里用逗号隔开的内容拆到几列中", locate_menu_item("文本分列"))
    recording.add_target("subtotals", "text", "按城市分组，在每组下面自动插入一行小计", locate_menu_item("分类汇总"))


@APP.register_screens(LAPTOP)
def stock(recording: Recording) -> None:
    _open(recording, "库存")
    recording.prepare(click(_locate_cell("F8")))
    rows = dict(enumerate(STOCK[1:], 2))
    recording.expect(
        lambda: all(_read_column(c, len(STOCK)) == [str(r[n]) for r in STOCK[1:]] for n, c in enumerate("ABCDEFGH"))
    )
    least = min(rows, key=lambda row: int(rows[row][4]))
    recording.add_target("least_stock", "text", "在“名称”列里，选中现有库存最少的那种物料", _locate_cell(f"B{least}"))
    recording.add_target("tape_received", "text", "封箱胶带的本月入库数填错了，选中那一格", _locate_cell("G7"))
    recording.add_target("wrap", "icon", "让过长的文字在单元格里自动折成多行", locate_tool("文本换行"))
    recording.add_target("fill_colour", "icon", "给当前单元格涂上底色", locate_tool("背景颜色"))
    recording.add_target("autosum", "icon", "用编辑栏上的按钮自动求和", locate_tool("选择函数"))
    short = [_locate_cell(f"E{number}") for number, row in rows.items() if int(row[4]) < int(row[5])]
    recording.add_question(
        "short_stock", "有几种物料的现有库存低于安全库存？只填阿拉伯数字。", [str(len(short))], *short
    )
    most = max((row for row in rows if rows[row][2] == "三号仓"), key=lambda row: int(rows[row][7]))
    recording.add_question(
        "most_issued",
        "三号仓的物料中，本月出库最多的是哪一种？只填名称。",
        [str(rows[most][1])],
        _locate_cell(f"B{most}"),
    )
    recording.add_question(
        "active_cell", "当前选中的是哪个单元格？只填地址，形如 A1。", ["F8"], locate("text", text="F8")
    )

    recording.prepare(hotkey("ctrl", "1"))
    recording.add_target(
        "red_negatives", "text", "勾选让小于零的数变红的选项", locate_control("check box", "用红色显示负值")
    )
    recording.add_target(
        "scientific", "text", "换到能把数字显示成 1.23E+04 这种样子的分类", locate_list_row("科学计数")
    )
    recording.add_target(
        "protection_tab", "text", "切换到可以锁定单元格、隐藏公式的那一页", locate_control("page tab", "单元格保护")
    )

    recording.prepare(press("esc"), click(_locate_cell("C4")), *choose_from_menu("数据", "排序"))
    recording.prepare(
        click(locate("toggle button", within=_locate_sort_key(2))), click(locate("table cell", "本月出库"))
    )
    recording.add_target(
        "second_key_down",
        "text",
        "仓库相同时，让出库多的排在前面",
        locate("radio button", compile_label("降序"), within=_locate_sort_key(2)),
    )


@APP.register_trajectory(FULL_HD, "通过“工作表”菜单，把被隐藏的“去年同期”工作表重新显示出来。")
def show_sheet(recording: Recording) -> None:
    path = _open(recording)
    recording.do(click(locate_menu("工作表")), hotkey("alt", "s"))
    recording.fail(
        lambda: (
            not locate_menu_item("显示工作表").has_state("sensitive")
            and not query_saved(path, ".//*[@table:name='去年同期']")
        )
    )


@APP.register_trajectory(LAPTOP, "先双击当前工作表的标签，把它改名为“九月盘点”，再保存文件。")
def rename_sheet(recording: Recording) -> None:
    path = _open(recording, "库存")
    recording.do(click(_locate_tab("库存"), 2))
    DIALOG.wait_for_box()
    recording.do(type_text("九月盘点"))
    recording.do(click(locate_control("push button", "确定")), press("enter"))
    save(recording)
    recording.complete(lambda: query_saved(path, ".//table:table[2][@table:name='九月盘点']"))


@APP.register_trajectory(
    LAPTOP, "只用鼠标，通过菜单打开排序对话框，把已选中的表格按“现有库存”从多到少排列：先选列，再选顺序。不用保存。"
)
def sort_stock(recording: Recording) -> None:
    _open(recording, "库存")
    recording.prepare(drag(_locate_cell("A1"), _locate_cell("H15")))
    recording.do(choose_from_menu("数据", "排序"))
    recording.do(click(locate("toggle button", within=_locate_sort_key(1))))
    recording.do(click(locate("table cell", "现有库存")))
    recording.do(click(locate("radio button", compile_label("降序"), within=_locate_sort_key(1))))
    recording.do(click(locate_control("push button", "确定")))
    names = [row[1] for row in sorted(STOCK[1:], key=lambda row: -int(row[4]))]
    recording.complete(lambda: _read_column("B", len(STOCK)) == names)


@APP.register_trajectory(
    FULL_HD,
    "先点标签切换到“部门预算”表，单击 G2 单元格，输入“=SUM(B2:F2)”并按回车；"
    "再用鼠标从 G2 拖到 G9 选中这一段，用快捷键向下填充；接着用工具栏把它们设为货币格式；最后保存文件。",
)
def total_budget(recording: Recording) -> None:
    path = _open(recording)
    recording.do(click(_locate_tab("部门预算")))
    recording.do(click(_locate_cell("G2")))
    recording.do(type_text("=SUM(B2:F2)"))
    recording.do(press("enter"))
    recording.do(drag(_locate_cell("G2"), _locate_cell("G9")))
    recording.do(hotkey("ctrl", "d"))
    recording.do(click(locate_tool("货币")))
    save(recording)
    totals = [f"{sum(map(int, row[1:])):,}.00" for row in BUDGET[1:]]
    written = ".//table:table-cell[@table:formula][@office:value-type='currency']/text:p"
    recording.complete(lambda: [(text.text or "")[1:] for text in query_saved(path, written)] == totals)
