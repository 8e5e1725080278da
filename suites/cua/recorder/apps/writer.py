"""Records LibreOffice Writer."""

import re
from pathlib import Path

from ..actions import click, hotkey, press, scroll, type_text
from ..recording import FULL_HD, LAPTOP, QUAD_HD, App, Recording
from ..tree import Element, locate
from ._libreoffice import (
    DIALOG,
    choose_from_menu,
    correct_offset,
    find_styled_text,
    format_font,
    format_style,
    launch,
    locate_control,
    locate_list_row,
    locate_menu,
    locate_menu_item,
    locate_sidebar_tab,
    locate_status,
    locate_tool,
    query_saved,
    read_attribute,
    save,
    write_document,
)

APP = App("LibreOffice Writer", "office")

TITLE = "关于办公区搬迁安排的通知"
DATE = "2025年9月26日"
SCHEDULE = (
    ("部门", "搬迁日期", "新楼层", "工位数"),
    ("研发部", "10月17日", "12层", "86"),
    ("市场部", "10月18日", "9层", "34"),
    ("客服部", "10月24日", "7层", "52"),
    ("财务部", "10月25日", "11层", "19"),
)
_SECTIONS = {
    "一、总体安排": (
        "因现有场地租约到期，公司将整体迁入滨江园区三号楼。搬迁分两个周末进行，工作日照常办公，对外电话和收件地址自11月1日起变更。",
    ),
    "二、各部门时间表": ("各部门须在搬迁前一天18时之前完成打包，具体安排见下表。",),
    "三、打包要求": (
        "每人可到前台领取纸箱3个、封条6张。纸箱侧面须写明部门和新工位编号，单箱重量不得超过15公斤。",
        "电脑和显示器由信息部统一拆装，请提前备份资料。合同、凭证等重要文件须装入带锁的周转箱。",
    ),
    "四、门禁与停车": (
        "新门禁卡于搬迁当天在一层服务台发放，旧卡同时交回。地下车库共有车位120个，按申请先后分配。",
        "园区班车每天早晚各两班，途经地铁站和老办公区，试运行一个月后再作调整。",
    ),
    "五、网络与会议室": (
        "新办公区的无线网络沿用原有账号。打印机按楼层重新编号，首次使用须刷卡绑定。",
        "八层设有大小会议室14间，一律通过办公系统预约，超过10分钟未签到的自动释放。",
    ),
    "六、其他事项": ("搬迁期间如有物品遗失或损坏，请在三个工作日内向行政部登记。", "特此通知。", "行政部", DATE),
}
_REPLACEMENT = locate("text", within=locate_control("panel", "替换为"))


def _format_paragraph_style(name: str, layout: str, text: str, parent: str = "Standard") -> str:
    return format_style(
        name, "paragraph", f"<style:paragraph-properties {layout}/>{text}", f'style:parent-style-name="{parent}"'
    )


_STYLES = (
    _format_paragraph_style("title", 'fo:margin-bottom="0.2cm"', format_font(18))
    + _format_paragraph_style(
        "section", 'fo:margin-top="0.15cm"', format_font(14, bold=True, colour="#1f4e79"), "Heading_20_1"
    )
    + _format_paragraph_style("body", 'fo:text-indent="0.74cm"', format_font(10.5))
    + _format_paragraph_style("field", 'fo:text-align="center"', format_font(10.5))
    + format_style("ruled", "table-cell", '<style:table-cell-properties fo:border="0.5pt solid #808080"/>')
)


def _format_paragraph(text: str, style_name: str) -> str:
    return f'<text:p text:style-name="{style_name}">{text}</text:p>'


def _format_table() -> str:
    cell = '<table:table-cell table:style-name="ruled">{}</table:table-cell>'.format
    rows = ("".join(cell(_format_paragraph(text, "field")) for text in row) for row in SCHEDULE)
    inside = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return f'<table:table table:name="时间表"><table:table-column table:number-columns-repeated="4"/>{inside}</table:table>'


def _open(recording: Recording) -> Path:
    body = _format_paragraph(TITLE, "title")
    for heading, paragraphs in _SECTIONS.items():
        body += f'<text:h text:style-name="section" text:outline-level="1">{heading}</text:h>'
        body += "".join(_format_paragraph(text, "body") for text in paragraphs) + (
            _format_table() if "时间表" in heading else ""
        )
    path = write_document("搬迁通知.odt", body, _STYLES)
    launch(recording, path)
    return path


def _locate_line(start: str) -> Element:
    return correct_offset(locate("paragraph", text=re.compile(f"^{start}")))


def _locate_cell(address: str) -> Element:
    return correct_offset(locate("table cell", address))


@APP.register_screens(QUAD_HD)
def notice(recording: Recording) -> None:
    _open(recording)
    recording.prepare(click(_locate_line("园区班车")))
    recording.add_target("pdf", "icon", "把这份通知直接转成 PDF 文件", locate_tool("直接导出为 PDF"))
    recording.add_target("painter", "icon", "用格式刷把这里的格式套到别的文字上", locate_tool("克隆"))
    recording.add_target(
        "superscript", "icon", "接下来要打平方米符号右上角的那个小 2，先切换好格式", locate_tool("上标")
    )
    recording.add_target("marks", "icon", "把段落结尾、空格这些不打印的符号显示出来", locate_tool("格式用标记"))
    recording.add_target("navigator", "icon", "在侧边栏里打开能按标题跳转的面板", locate_sidebar_tab("导航"))
    recording.add_target("service_floor", "text", "客服部要搬去的楼层有变，点一下表格里的那一格", _locate_cell("C4"))
    recording.add_target(
        "parking_heading",
        "text",
        "点一下讲车位和班车的那一节的小标题",
        _locate_line("四、").locate_words("四、门禁与停车"),
    )
    recording.add_target("word_count", "text", "从状态栏打开字数统计", locate_status("个字符"))
    recording.add_question(
        "box_weight",
        "按这份通知，每个纸箱最重可以是多少公斤？只填数字。",
        ["15"],
        _locate_line("每人可到").locate_words("超过15"),
    )
    seats = [_locate_cell(f"D{row}") for row in range(2, len(SCHEDULE) + 1)]
    total = sum(int(locate("paragraph", within=each).read_text()) for each in seats)
    recording.add_question("seats", "时间表里各部门的工位数一共是多少？只填数字。", [str(total)], *seats)
    count = locate_status("个字符")
    recording.add_question(
        "characters",
        "状态栏显示这份文档有多少个字符？只填数字。",
        re.findall(r"(\d+) 个字符", count.read_text()),
        count,
    )


@APP.register_screens(FULL_HD)
def dialogs(recording: Recording) -> None:
    _open(recording)
    recording.prepare(click(locate_menu("插入")))
    recording.add_target("page_number", "text", "在光标处插入当前页的编号", locate_menu_item("页码"))
    recording.add_target("rule", "text", "用菜单里的命令加一条横贯页面的分隔线", locate_menu_item("水平线"))

    recording.prepare(press("esc"), hotkey("ctrl", "f12"), click(locate_list_row("绿色列表框")))
    recording.add_target("keep_table", "text", "不让新表格被拆到两页上", locate_control("check box", "表格不要跨页"))
    chosen = locate_list_row("绿色列表框")
    recording.expect(lambda: chosen.has_state("selected"))
    recording.add_question(
        "table_style", "对话框里给新表格选的是哪种样式？照抄样式名称。", [chosen.read_text()], chosen
    )

    recording.prepare(press("esc"), hotkey("ctrl", "h"))
    DIALOG.wait_for_box()
    recording.prepare(type_text("三号楼"))
    recording.add_target("replacement", "text", "点一下用来填写替换后的词的输入框", _REPLACEMENT)
    recording.add_target(
        "find_all", "text", "把文中出现这个词的地方一次都选出来，先不改动", locate_control("push button", "查找全部")
    )


@APP.register_trajectory(
    LAPTOP, "先用滚轮翻到文末的落款日期，单击那一行放入光标，再用工具栏或快捷键让它靠右对齐。不用保存。"
)
def align_date(recording: Recording) -> None:
    path = _open(recording)
    recording.do(scroll(-8, _locate_line("一、")))
    recording.do(click(_locate_line(DATE)))
    recording.do(click(locate_tool("右")), hotkey("ctrl", "r"))
    recording.complete(lambda: read_attribute(_locate_line(DATE), "justification") == "right")
    recording.prepare(hotkey("ctrl", "s"))
    right = "style:paragraph-properties[@fo:text-align='end']"
    recording.expect(lambda: find_styled_text(path, right, ".//text:p[@text:style-name='{}']") == [DATE])


@APP.register_trajectory(
    LAPTOP,
    "打开“查找与替换”对话框，先填要找的“纸箱”，再点“替换”输入框，填入“整理箱”，把全文一次换完；然后用底部的按钮或 Esc 键关闭对话框，最后保存文件。",
)
def replace_word(recording: Recording) -> None:
    path = _open(recording)
    recording.do(choose_from_menu("编辑", "查找与替换"), click(locate_tool("查找与替换")), hotkey("ctrl", "h"))
    DIALOG.wait_for_box()
    recording.do(type_text("纸箱"))
    recording.do(click(_REPLACEMENT))
    recording.do(type_text("整理箱"))
    recording.do(click(locate_control("push button", "全部替换")), hotkey("alt", "l"))
    recording.do(click(locate_control("push button", "关闭")), press("esc"))
    save(recording)
    recording.complete(lambda: sum("".join(p.itertext()).count("整理箱") for p in query_saved(path, ".//text:p")) == 2)


@APP.register_trajectory(
    LAPTOP,
    "通过“表格”菜单在光标处插入一个表格：依次把名称填为“值班表”、列数填为“3”、行数填为“5”（用 Tab 键换到下一个输入框），"
    "再选“蓝色列表框”样式，最后确认插入。不用保存。",
)
def insert_table(recording: Recording) -> None:
    path = _open(recording)
    recording.prepare(
        hotkey("ctrl", "end"), press("enter"), type_text("附：值班表"), press("enter"), scroll(-4, _locate_line("附："))
    )
    recording.do(choose_from_menu("表格", "插入表格"), [hotkey("alt", "a"), click(locate_menu_item("插入表格"))])
    DIALOG.wait_for_box()
    recording.do(type_text("值班表"))
    for number in "35":
        recording.do(press("tab"))
        recording.do(type_text(number))
    recording.do(click(locate_list_row("蓝色列表框")))
    recording.do(click(locate_control("push button", "插入")))
    recording.complete(lambda: locate("table cell", "C5", within=locate("table", re.compile("^值班表"))).exists())
    recording.prepare(hotkey("ctrl", "s"))
    recording.expect(
        lambda: (
            len(
                query_saved(
                    path, ".//table:table[@table:name='值班表'][@table:template-name='Box List Blue']//table:table-cell"
                )
            )
            == 15
        )
    )
