"""Inkscape, a vector graphics editor. Its canvas is not in the tree, so objects are reached through their panel."""

import re

from PIL import Image

from ..actions import click, drag, hotkey, press, type_text
from ..take import FULL_HD, LAPTOP, QUAD_HD, App, Route, Take
from ..tree import Element, ui
from ._inkscape import (
    LABEL,
    OBJECTS,
    arrange,
    control,
    entry,
    eye,
    lock,
    measure,
    menu,
    row,
    saved,
    selecting,
    start,
    style,
)

APP = App("Inkscape", "professional")
RGBA = control("text", "颜色 16 进制")
WIDTH, HEIGHT = measure("选区宽度"), measure("选区高度")
EXPORT = ui("page tab", "单个图像")
PIXELS_HIGH, PIXELS_WIDE = ui("spin button", within=EXPORT, nth=1), ui("spin button", within=EXPORT, nth=2)
ZOOM = ui("spin button", tip="缩放")


def _saving() -> list[Route]:
    return [hotkey("ctrl", "s"), click(ui("push button", "保存")), [click(menu("文件")), click(entry("保存"))]]


def _selecting_all_of(field: Element) -> list[Route]:
    return [click(field, 3), click(field, 2), [click(field), hotkey("ctrl", "a")]]


def _status(words: str) -> Element:
    return ui("label", re.compile(words))


def _number(take: Take, name: str, question: str, field: Element, value: float) -> None:
    """The answer is right both as the field spells it and without the trailing zeros."""
    take.expect(lambda: float(field.text()) == value)
    take.question(name, question, sorted({f"{value:g}", field.text()}), field)


@APP.screens(FULL_HD)
def poster(take: Take) -> None:
    start(take, "poster", "Objects", "FillStroke", unfolded=("文字", "插画"))
    arrange(take, click(row("太阳")))
    take.target("show_notes", "icon", "让被隐藏的审稿批注重新显示出来", eye("审稿批注"))
    take.target("unlock_ground", "icon", "背景现在改不了，把它解锁", lock("背景"))
    take.target("linear_gradient", "icon", "在填充面板里把太阳的纯色换成线性渐变", control("toggle button", "线性渐变"))
    take.target("star_tool", "icon", "我想在海报上画一颗五角星", control("radio button", "创建星形"))
    take.target("hex_colour", "text", "我要直接输入十六进制色值来改太阳的颜色", RGBA)
    take.target("date_row", "text", "在图层与对象面板里选中写着活动举办时间的那行字", row("日期"))
    take.target("stroke_style", "text", "切换到能设置轮廓粗细和虚线样式的标签页", ui("page tab", "描边样式(Y)"))
    take.expect(lambda: RGBA.text() == "f28c38ff")
    take.question("sun_colour", "选中对象的填充色 RGBA 值是什么？填 8 位十六进制数，不带 #。", ["f28c38ff"], RGBA)
    objects = [row(name) for name in ("书本", "云朵", "近山", "远山", "太阳")]
    take.question("picture_objects", "“插画”图层里一共有几个对象？只填数字。", [str(len(objects))], *objects)

    arrange(take, click(menu("文件")))
    take.target("save_as", "text", "在打开的菜单里选择：换个文件名保存，之后接着编辑那个新文件", entry("另存为"))
    take.target("paper_setup", "text", "我想把海报的纸张改成 A3，打开相应的设置", entry("文档属性"))
    take.target("import_picture", "text", "通过已打开的菜单，把磁盘上的一张二维码图片放进这张海报", entry("导入"))

    take.prepare(press("esc"), click(row("书本")))
    arrange(take, click(ui("page tab", "描边样式(Y)")))
    stroke = control("spin button", "描边宽度")
    take.target("round_cap", "icon", "让线条的两个端头变成圆的", control("radio button", "圆头端点"))
    take.target("bevel_join", "icon", "把描边的拐角改成削平的斜角连接", control("radio button", "斜角连接"))
    take.target("dashes", "icon", "把书本的轮廓从实线换成虚线", control("combo box", "点图案"))
    take.target("to_bottom", "icon", "一步把书本压到本图层所有对象的最下面", ui("push button", "Lower to Bottom"))
    take.target("add_layer", "icon", "用面板上的按钮再新建一个图层", ui("push button", within=OBJECTS, nth=0))
    take.target("flip_vertical", "icon", "把选中的书本上下镜像翻转", ui("push button", "Flip Vertical"))
    take.target("zoom_field", "text", "我想直接输入画布的显示比例", ZOOM)
    _number(take, "book_stroke", "选中对象的描边宽度是多少毫米？只填数字。", stroke, 3)


@APP.screens(QUAD_HD)
def plan(take: Take) -> None:
    start(take, "plan", "Objects", "AlignDistribute", "Transform", unfolded=("家具",))
    arrange(take, *selecting("沙发", "打印机", "绿植"))
    take.target("align_left", "icon", "让选中的三件物品左边缘对齐", control("push button", "对齐左边缘"))
    take.target("align_top", "icon", "让选中的几个对象顶边齐平", control("push button", "对齐上边缘"))
    take.target("group", "icon", "把选中的对象编成一组，方便一起移动", ui("push button", "群组"))
    take.target("ruler_tool", "icon", "我想量一量会议桌到墙有多远", control("radio button", "测量对象"))
    take.target("relative_to", "text", "更改对齐时以什么为参照", ui("combo box", "选取范围"))
    take.target("rotate_tab", "text", "我要输入精确的角度来转动家具，切到相应的标签页", ui("page tab", "旋转(R)"))
    take.target(
        "one_by_one", "text", "让变换分别作用于每件家具，而不是把它们当作整体", ui("check box", re.compile("^单独应用"))
    )
    take.target("snapping", "icon", "打开吸附功能，让对象拖动时自动贴齐", control("toggle button", "打开/关闭吸附"))
    take.question("locked_layer", "哪个图层被锁定了？填图层名称。", ["墙体"], row("墙体"), lock("墙体"))
    take.question("hidden_layer", "哪个图层处于隐藏状态？填图层名称。", ["电路"], row("电路"), eye("电路"))
    take.question("selected_count", "现在一共选中了几个对象？只填数字。", ["3"], _status(r"3\s*个"))


@APP.screens(LAPTOP)
def logo(take: Take) -> None:
    start(take, "logo", "Objects", unfolded=("图形", "文字"))
    arrange(take, click(row("茶碗")))
    take.target("keep_ratio", "icon", "修改宽度时让高度按比例跟着变", ui("toggle button", "锁定宽高"))
    take.target("lock_current", "icon", "在底部状态栏锁定当前图层", control("toggle button", "锁定或解锁当前图层"))
    take.target("dropper_tool", "icon", "换成能从画面上吸取颜色的工具", control("radio button", "从图像中拾取颜色"))
    take.target("no_fill", "icon", "用底部调色板去掉茶碗的填充色", ui("drawing area", tip="无"))
    take.target("selection_y", "text", "我要输入数值来调整茶碗的上下位置", measure("选区的纵坐标"))
    take.target("filters_menu", "text", "想给茶碗加投影之类的特效，打开汇集这类效果的菜单", menu("滤镜"))
    take.expect(lambda: (float(WIDTH.text()), float(HEIGHT.text())) == (190, 98))
    take.question("cup_shape", "选中对象的宽度比高度大多少像素？只填数字。", ["92", "92.000"], WIDTH, HEIGHT)
    take.question("above_selected", "在图层与对象面板里，紧挨在选中对象上面的那个对象叫什么？", ["印章"], row("印章"))

    arrange(take, *selecting("圆底", "月亮"), click(menu("路径")))
    take.target("difference", "text", "用上面的月亮在圆底上挖出一个洞，选择做减法的那项路径运算", entry("差集"))
    take.target("intersection", "text", "只保留两个选中图形互相重叠的部分", entry("交集"))
    take.target("simplify", "text", "自动减少路径上多余的节点", entry("简化"))
    percent = ZOOM.text().strip()
    take.question("zoom_level", "画布当前的缩放比例是百分之多少？只填数字。", [percent.rstrip("%"), percent], ZOOM)

    arrange(take, press("esc"), click(row("印章")), click(menu("图层")))
    take.target(
        "to_layer_above", "text", "把选中的印章直接挪进上面一个图层，不用再挑选目标图层", entry("移动选区至上一层")
    )
    take.target("copy_layer", "text", "把当前图层连同里面的内容复制一份", entry("创建当前图层的副本"))

    arrange(take, click(entry("添加图层")))
    dialog = ui("dialog", "新增图层")
    take.target("layer_position", "text", "我想让新图层建在当前图层的下面", ui("combo box", within=dialog))
    take.target(
        "layer_cancel", "text", "不新建图层了，用对话框底部的按钮退出", ui("push button", "取消(C)", within=dialog)
    )


@APP.screens(FULL_HD)
def output(take: Take) -> None:
    path = start(take, "plan", "DocumentProperties", "Export")
    take.target("batch_export", "text", "我想一次把每个图层各导出成一张图", ui("page tab", "批量导出"))
    take.target("export_format", "text", "从下拉列表里把导出的文件类型换成 PDF", control("combo box", "选择导出格式"))
    take.target("custom_area", "text", "我要自己填坐标来指定导出范围", ui("radio button", "自定义"))
    take.target("fit_page", "icon", "让页面大小收缩到刚好包住图上的内容", control("push button", "没有选区时适配页面"))
    take.target("browse_folder", "icon", "浏览文件夹，另选一个存放导出图片的位置", control("icon", "浏览导出目录"))
    portrait = ui("radio button", within=ui("page tab", "显示"), nth=0)
    take.target("portrait", "icon", "把纸张从横向改成纵向", portrait)
    meeting, pantry = (int(re.sub(r"\D", "", saved(path, f"{room}-area").text or "")) for room in ("meeting", "pantry"))
    question = "按图上的标注，会议室比茶水间大多少平方米？只填数字。"
    take.question("area_gap", question, [str(meeting - pantry)], ui("drawing area", nth=0))
    _number(take, "export_height", "按当前设置导出的图片高多少像素？只填数字。", PIXELS_HIGH, 794)
    area = ui("radio button", "页面", within=EXPORT)
    take.expect(lambda: area.has("checked"))
    take.question(
        "export_area", "导出面板里表示导出范围的四个按钮中，当前生效的是哪个？填按钮上的文字。", ["页面"], area
    )


@APP.trajectory(LAPTOP, "先在图层与对象面板里让隐藏的“电路”图层显示出来，再保存文件。")
def show_wiring(take: Take) -> None:
    path = start(take, "plan", "Objects", unfolded=("家具",))
    take.do(click(eye("电路")))
    take.do(*_saving())
    take.complete(lambda: style(saved(path, "wiring")).get("display") != "none")


@APP.trajectory(LAPTOP, "先在图层与对象面板里把“印章”直接拖到“文字”图层那一行上，让它归入该图层，再保存文件。")
def move_seal(take: Take) -> None:
    path = start(take, "logo", "Objects", unfolded=("图形", "文字"))
    take.do(drag(row("印章"), row("文字")))
    take.do(*_saving())
    take.complete(lambda: "seal" in [node.get("id") for node in saved(path, "words")])


@APP.trajectory(LAPTOP, "先在图层与对象面板里用双击的办法把“插画”图层改名为“山景”并回车确认，然后保存文件。")
def rename_layer(take: Take) -> None:
    path = start(take, "poster", "Objects", unfolded=("文字",))
    take.do(click(row("插画"), 2))
    take.do(type_text("山景"))
    take.do(press("enter"))
    take.do(*_saving())
    take.complete(lambda: saved(path, "picture").get(LABEL) == "山景")


@APP.trajectory(FULL_HD, "先打开导出面板，再把图片宽度改成“1600”像素并回车确认，最后按默认的文件名和格式导出整个页面。")
def export_logo(take: Take) -> None:
    image = start(take, "logo", "Objects", unfolded=("图形", "文字")).with_suffix(".png")
    take.do(
        hotkey("ctrl", "shift", "e"),
        click(ui("push button", "导出…")),
        [click(menu("文件")), click(entry("导出"))],
    )
    take.do(*_selecting_all_of(PIXELS_WIDE))
    take.do(type_text("1600"))
    take.do(press("enter"))
    take.do(click(ui("push button", "导出")))
    take.complete(lambda: image.exists() and Image.open(image).size == (1600, 1200))


@APP.trajectory(
    FULL_HD,
    "先在图层与对象面板里点选“打印机”，再按住 Ctrl 键在面板里依次加选“会议桌”和“工位”，"
    "松开按键后用对齐面板让三者下边缘对齐，接着把它们组成群组，最后保存文件。",
)
def line_up(take: Take) -> None:
    path = start(take, "plan", "Objects", "AlignDistribute", unfolded=("家具",))
    for action in selecting("打印机", "会议桌", "工位"):
        take.do(action)
    take.do(click(control("push button", "对齐下边缘")))
    take.do(hotkey("ctrl", "g"), click(ui("push button", "群组")), [click(menu("对象")), click(entry("群组"))])
    take.do(*_saving())

    def lined_up() -> bool:
        groups = [sorted(node.attrib["id"] for node in group) for group in saved(path, "furniture")]
        printer = saved(path, "printer")
        bottom = float(printer.attrib["y"]) + float(printer.attrib["height"])
        return ["desks", "printer", "table"] in groups and round(bottom) == 90  # The table's, which is the lowest.

    take.complete(lined_up)


@APP.trajectory(
    FULL_HD,
    "先在图层与对象面板里选中“云朵”，再在填充与描边面板里把它的 RGBA 值改成“7fb8d9ff”并回车确认，"
    "接着在顶部工具栏把它的宽度改成“150”并回车确认，然后把它置于所在图层的最底层，最后保存文件。",
)
def restyle_cloud(take: Take) -> None:
    path = start(take, "poster", "Objects", "FillStroke", unfolded=("文字", "插画"))
    take.do(click(row("云朵")))
    take.do(*_selecting_all_of(RGBA))
    take.do(type_text("7fb8d9ff"))
    take.do(press("enter"))
    # A double click selects the digits on one side of the decimal point only.
    take.do(click(WIDTH, 3), *([click(WIDTH, clicks), hotkey("ctrl", "a")] for clicks in (2, 1)))
    take.do(type_text("150"))
    take.do(press("enter"))
    take.do(click(ui("push button", "Lower to Bottom")), press("end"), [click(menu("对象")), click(entry("置于底层"))])
    take.do(*_saving())

    def restyled() -> bool:
        lowest = saved(path, "picture")[0]
        return (lowest.get("id"), style(lowest)["fill"], round(float(lowest.attrib["width"]))) == (
            "cloud",
            "#7fb8d9",
            150,
        )

    take.complete(restyled)
