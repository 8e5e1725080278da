"""LibreOffice Writer."""

import re
from pathlib import Path

from ..actions import click, hotkey, press, scroll, type_text
from ..take import FULL_HD, LAPTOP, QUAD_HD, App, Take
from ..tree import Element, ui
from ._libreoffice import (
    DIALOG,
    attribute,
    choice,
    control,
    deck,
    document,
    drawn,
    entry,
    font,
    launch,
    menu,
    save,
    saved,
    status,
    style,
    styled,
    through,
    tool,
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
_REPLACEMENT = ui("text", within=control("panel", "替换为"))


def _paragraph_style(name: str, layout: str, text: str, parent: str = "Standard") -> str:
    return style(
        name, "paragraph", f"<style:paragraph-properties {layout}/>{text}", f'style:parent-style-name="{parent}"'
    )


_STYLES = (
    _paragraph_style("title", 'fo:margin-bottom="0.2cm"', font(18))
    + _paragraph_style("section", 'fo:margin-top="0.15cm"', font(14, bold=True, colour="#1f4e79"), "Heading_20_1")
    + _paragraph_style("body", 'fo:text-indent="0.74cm"', font(10.5))
    + _paragraph_style("field", 'fo:text-align="center"', font(10.5))
    + style("ruled", "table-cell", '<style:table-cell-properties fo:border="0.5pt solid #808080"/>')
)


def _paragraph(text: str, look: str) -> str:
    return f'<text:p text:style-name="{look}">{text}</text:p>'


def _table() -> str:
    cell = '<table:table-cell table:style-name="ruled">{}</table:table-cell>'.format
    rows = ("".join(cell(_paragraph(text, "field")) for text in row) for row in SCHEDULE)
    inside = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return f'<table:table table:name="时间表"><table:table-column table:number-columns-repeated="4"/>{inside}</table:table>'


def _open(take: Take) -> Path:
    body = _paragraph(TITLE, "title")
    for heading, paragraphs in _SECTIONS.items():
        body += f'<text:h text:style-name="section" text:outline-level="1">{heading}</text:h>'
        body += "".join(_paragraph(text, "body") for text in paragraphs) + (_table() if "时间表" in heading else "")
    path = document("搬迁通知.odt", body, _STYLES)
    launch(take, path)
    return path


def _line(start: str) -> Element:
    return drawn(ui("paragraph", text=re.compile(f"^{start}")))


def _field(address: str) -> Element:
    return drawn(ui("table cell", address))


@APP.screens(QUAD_HD)
def notice(take: Take) -> None:
    _open(take)
    take.prepare(click(_line("园区班车")))
    take.target("pdf", "icon", "把这份通知直接转成 PDF 文件", tool("直接导出为 PDF"))
    take.target("painter", "icon", "用格式刷把这里的格式套到别的文字上", tool("克隆"))
    take.target("superscript", "icon", "接下来要打平方米符号右上角的那个小 2，先切换好格式", tool("上标"))
    take.target("marks", "icon", "把段落结尾、空格这些不打印的符号显示出来", tool("格式用标记"))
    take.target("navigator", "icon", "在侧边栏里打开能按标题跳转的面板", deck("导航"))
    take.target("service_floor", "text", "客服部要搬去的楼层有变，点一下表格里的那一格", _field("C4"))
    take.target("parking_heading", "text", "点一下讲车位和班车的那一节的小标题", _line("四、").words("四、门禁与停车"))
    take.target("word_count", "text", "从状态栏打开字数统计", status("个字符"))
    take.question(
        "box_weight", "按这份通知，每个纸箱最重可以是多少公斤？只填数字。", ["15"], _line("每人可到").words("超过15")
    )
    seats = [_field(f"D{row}") for row in range(2, len(SCHEDULE) + 1)]
    total = sum(int(ui("paragraph", within=each).text()) for each in seats)
    take.question("seats", "时间表里各部门的工位数一共是多少？只填数字。", [str(total)], *seats)
    count = status("个字符")
    take.question(
        "characters", "状态栏显示这份文档有多少个字符？只填数字。", re.findall(r"(\d+) 个字符", count.text()), count
    )


@APP.screens(FULL_HD)
def dialogs(take: Take) -> None:
    _open(take)
    take.prepare(click(menu("插入")))
    take.target("page_number", "text", "在光标处插入当前页的编号", entry("页码"))
    take.target("rule", "text", "用菜单里的命令加一条横贯页面的分隔线", entry("水平线"))

    take.prepare(press("esc"), hotkey("ctrl", "f12"), click(choice("绿色列表框")))
    take.target("keep_table", "text", "不让新表格被拆到两页上", control("check box", "表格不要跨页"))
    chosen = choice("绿色列表框")
    take.expect(lambda: chosen.has("selected"))
    take.question("table_style", "对话框里给新表格选的是哪种样式？照抄样式名称。", [chosen.text()], chosen)

    take.prepare(press("esc"), hotkey("ctrl", "h"))
    DIALOG.box()
    take.prepare(type_text("三号楼"))
    take.target("replacement", "text", "点一下用来填写替换后的词的输入框", _REPLACEMENT)
    take.target("find_all", "text", "把文中出现这个词的地方一次都选出来，先不改动", control("push button", "查找全部"))


@APP.trajectory(LAPTOP, "先用滚轮翻到文末的落款日期，单击那一行放入光标，再用工具栏或快捷键让它靠右对齐。不用保存。")
def align_date(take: Take) -> None:
    path = _open(take)
    take.do(scroll(-8, _line("一、")))
    take.do(click(_line(DATE)))
    take.do(click(tool("右")), hotkey("ctrl", "r"))
    take.complete(lambda: attribute(_line(DATE), "justification") == "right")
    take.prepare(hotkey("ctrl", "s"))
    right = "style:paragraph-properties[@fo:text-align='end']"
    take.expect(lambda: styled(path, right, ".//text:p[@text:style-name='{}']") == [DATE])


@APP.trajectory(
    LAPTOP,
    "打开“查找与替换”对话框，先填要找的“纸箱”，再点“替换”输入框，填入“整理箱”，把全文一次换完；然后用底部的按钮或 Esc 键关闭对话框，最后保存文件。",
)
def replace_word(take: Take) -> None:
    path = _open(take)
    take.do(through("编辑", "查找与替换"), click(tool("查找与替换")), hotkey("ctrl", "h"))
    DIALOG.box()
    take.do(type_text("纸箱"))
    take.do(click(_REPLACEMENT))
    take.do(type_text("整理箱"))
    take.do(click(control("push button", "全部替换")), hotkey("alt", "l"))
    take.do(click(control("push button", "关闭")), press("esc"))
    save(take)
    take.complete(lambda: sum("".join(p.itertext()).count("整理箱") for p in saved(path, ".//text:p")) == 2)


@APP.trajectory(
    LAPTOP,
    "通过“表格”菜单在光标处插入一个表格：依次把名称填为“值班表”、列数填为“3”、行数填为“5”（用 Tab 键换到下一个输入框），"
    "再选“蓝色列表框”样式，最后确认插入。不用保存。",
)
def insert_table(take: Take) -> None:
    path = _open(take)
    take.prepare(
        hotkey("ctrl", "end"), press("enter"), type_text("附：值班表"), press("enter"), scroll(-4, _line("附："))
    )
    take.do(through("表格", "插入表格"), [hotkey("alt", "a"), click(entry("插入表格"))])
    DIALOG.box()
    take.do(type_text("值班表"))
    for number in "35":
        take.do(press("tab"))
        take.do(type_text(number))
    take.do(click(choice("蓝色列表框")))
    take.do(click(control("push button", "插入")))
    take.complete(lambda: ui("table cell", "C5", within=ui("table", re.compile("^值班表"))).exists())
    take.prepare(hotkey("ctrl", "s"))
    take.expect(
        lambda: (
            len(
                saved(
                    path, ".//table:table[@table:name='值班表'][@table:template-name='Box List Blue']//table:table-cell"
                )
            )
            == 15
        )
    )
