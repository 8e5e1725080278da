"""Records Inkscape, a vector editor. Its canvas is not in the tree, so scripts use the objects panel instead."""

import re

from PIL import Image

from ..actions import click, drag, hotkey, press, type_text
from ..recording import FULL_HD, LAPTOP, QUAD_HD, App, Recording, Route
from ..tree import Element, locate
from ._inkscape import (
    LABEL,
    OBJECTS,
    locate_control,
    locate_eye,
    locate_geometry_field,
    locate_lock,
    locate_menu,
    locate_menu_item,
    locate_row,
    parse_style,
    prepare_and_move_pointer,
    read_saved_node,
    select_objects,
    start,
)

APP = App("Inkscape", "professional")
RGBA = locate_control("text", "颜色 16 进制")
WIDTH, HEIGHT = locate_geometry_field("选区宽度"), locate_geometry_field("选区高度")
EXPORT = locate("page tab", "单个图像")
PIXELS_HIGH, PIXELS_WIDE = locate("spin button", within=EXPORT, nth=1), locate("spin button", within=EXPORT, nth=2)
ZOOM = locate("spin button", tip="缩放")


def _list_save_routes() -> list[Route]:
    return [
        hotkey("ctrl", "s"),
        click(locate("push button", "保存")),
        [click(locate_menu("文件")), click(locate_menu_item("保存"))],
    ]


def _list_select_all_routes(field: Element) -> list[Route]:
    return [click(field, 3), click(field, 2), [click(field), hotkey("ctrl", "a")]]


def _locate_status(words: str) -> Element:
    return locate("label", re.compile(words))


def _add_number_question(recording: Recording, name: str, question: str, field: Element, value: float) -> None:
    """Add a question about a field's number, which is right as the field shows it or without trailing zeros."""
    recording.expect(lambda: float(field.read_text()) == value)
    recording.add_question(name, question, sorted({f"{value:g}", field.read_text()}), field)


@APP.register_screens(FULL_HD)
def poster(recording: Recording) -> None:
    start(recording, "poster", "Objects", "FillStroke", unfolded=("文字", "插画"))
    prepare_and_move_pointer(recording, click(locate_row("太阳")))
    recording.add_target("show_notes", "icon", "让被隐藏的审稿批注重新显示出来", locate_eye("审稿批注"))
    recording.add_target("unlock_ground", "icon", "背景现在改不了，把它解锁", locate_lock("背景"))
    recording.add_target(
        "linear_gradient", "icon", "在填充面板里把太阳的纯色换成线性渐变", locate_control("toggle button", "线性渐变")
    )
    recording.add_target("star_tool", "icon", "我想在海报上画一颗五角星", locate_control("radio button", "创建星形"))
    recording.add_target("hex_colour", "text", "我要直接输入十六进制色值来改太阳的颜色", RGBA)
    recording.add_target("date_row", "text", "在图层与对象面板里选中写着活动举办时间的那行字", locate_row("日期"))
    recording.add_target(
        "stroke_style", "text", "切换到能设置轮廓粗细和虚线样式的标签页", locate("page tab", "描边样式(Y)")
    )
    recording.expect(lambda: RGBA.read_text() == "f28c38ff")
    recording.add_question(
        "sun_colour", "选中对象的填充色 RGBA 值是什么？填 8 位十六进制数，不带 #。", ["f28c38ff"], RGBA
    )
    objects = [locate_row(name) for name in ("书本", "云朵", "近山", "远山", "太阳")]
    recording.add_question("picture_objects", "“插画”图层里一共有几个对象？只填数字。", [str(len(objects))], *objects)

    prepare_and_move_pointer(recording, click(locate_menu("文件")))
    recording.add_target(
        "save_as", "text", "在打开的菜单里选择：换个文件名保存，之后接着编辑那个新文件", locate_menu_item("另存为")
    )
    recording.add_target("paper_setup", "text", "我想把海报的纸张改成 A3，打开相应的设置", locate_menu_item("文档属性"))
    recording.add_target(
        "import_picture", "text", "通过已打开的菜单，把磁盘上的一张二维码图片放进这张海报", locate_menu_item("导入")
    )

    recording.prepare(press("esc"), click(locate_row("书本")))
    prepare_and_move_pointer(recording, click(locate("page tab", "描边样式(Y)")))
    stroke = locate_control("spin button", "描边宽度")
    recording.add_target("round_cap", "icon", "让线条的两个端头变成圆的", locate_control("radio button", "圆头端点"))
    recording.add_target(
        "bevel_join", "icon", "把描边的拐角改成削平的斜角连接", locate_control("radio button", "斜角连接")
    )
    recording.add_target("dashes", "icon", "把书本的轮廓从实线换成虚线", locate_control("combo box", "点图案"))
    recording.add_target(
        "to_bottom", "icon", "一步把书本压到本图层所有对象的最下面", locate("push button", "Lower to Bottom")
    )
    recording.add_target(
        "add_layer", "icon", "用面板上的按钮再新建一个图层", locate("push button", within=OBJECTS, nth=0)
    )
    recording.add_target("flip_vertical", "icon", "把选中的书本上下镜像翻转", locate("push button", "Flip Vertical"))
    recording.add_target("zoom_field", "text", "我想直接输入画布的显示比例", ZOOM)
    _add_number_question(recording, "book_stroke", "选中对象的描边宽度是多少毫米？只填数字。", stroke, 3)


@APP.register_screens(QUAD_HD)
def plan(recording: Recording) -> None:
    start(recording, "plan", "Objects", "AlignDistribute", "Transform", unfolded=("家具",))
    prepare_and_move_pointer(recording, *select_objects("沙发", "打印机", "绿植"))
    recording.add_target(
        "align_left", "icon", "让选中的三件物品左边缘对齐", locate_control("push button", "对齐左边缘")
    )
    recording.add_target("align_top", "icon", "让选中的几个对象顶边齐平", locate_control("push button", "对齐上边缘"))
    recording.add_target("group", "icon", "把选中的对象编成一组，方便一起移动", locate("push button", "群组"))
    recording.add_target("ruler_tool", "icon", "我想量一量会议桌到墙有多远", locate_control("radio button", "测量对象"))
    recording.add_target("relative_to", "text", "更改对齐时以什么为参照", locate("combo box", "选取范围"))
    recording.add_target(
        "rotate_tab", "text", "我要输入精确的角度来转动家具，切到相应的标签页", locate("page tab", "旋转(R)")
    )
    recording.add_target(
        "one_by_one",
        "text",
        "让变换分别作用于每件家具，而不是把它们当作整体",
        locate("check box", re.compile("^单独应用")),
    )
    recording.add_target(
        "snapping", "icon", "打开吸附功能，让对象拖动时自动贴齐", locate_control("toggle button", "打开/关闭吸附")
    )
    recording.add_question(
        "locked_layer", "哪个图层被锁定了？填图层名称。", ["墙体"], locate_row("墙体"), locate_lock("墙体")
    )
    recording.add_question(
        "hidden_layer", "哪个图层处于隐藏状态？填图层名称。", ["电路"], locate_row("电路"), locate_eye("电路")
    )
    recording.add_question("selected_count", "现在一共选中了几个对象？只填数字。", ["3"], _locate_status(r"3\s*个"))


@APP.register_screens(LAPTOP)
def logo(recording: Recording) -> None:
    start(recording, "logo", "Objects", unfolded=("图形", "文字"))
    prepare_and_move_pointer(recording, click(locate_row("茶碗")))
    recording.add_target("keep_ratio", "icon", "修改宽度时让高度按比例跟着变", locate("toggle button", "锁定宽高"))
    recording.add_target(
        "lock_current", "icon", "在底部状态栏锁定当前图层", locate_control("toggle button", "锁定或解锁当前图层")
    )
    recording.add_target(
        "dropper_tool", "icon", "换成能从画面上吸取颜色的工具", locate_control("radio button", "从图像中拾取颜色")
    )
    recording.add_target("no_fill", "icon", "用底部调色板去掉茶碗的填充色", locate("drawing area", tip="无"))
    recording.add_target(
        "selection_y", "text", "我要输入数值来调整茶碗的上下位置", locate_geometry_field("选区的纵坐标")
    )
    recording.add_target(
        "filters_menu", "text", "想给茶碗加投影之类的特效，打开汇集这类效果的菜单", locate_menu("滤镜")
    )
    recording.expect(lambda: (float(WIDTH.read_text()), float(HEIGHT.read_text())) == (190, 98))
    recording.add_question("cup_shape", "选中对象的宽度比高度大多少像素？只填数字。", ["92", "92.000"], WIDTH, HEIGHT)
    recording.add_question(
        "above_selected", "在图层与对象面板里，紧挨在选中对象上面的那个对象叫什么？", ["印章"], locate_row("印章")
    )

    prepare_and_move_pointer(recording, *select_objects("圆底", "月亮"), click(locate_menu("路径")))
    recording.add_target(
        "difference", "text", "用上面的月亮在圆底上挖出一个洞，选择做减法的那项路径运算", locate_menu_item("差集")
    )
    recording.add_target("intersection", "text", "只保留两个选中图形互相重叠的部分", locate_menu_item("交集"))
    recording.add_target("simplify", "text", "自动减少路径上多余的节点", locate_menu_item("简化"))
    percent = ZOOM.read_text().strip()
    recording.add_question(
        "zoom_level", "画布当前的缩放比例是百分之多少？只填数字。", [percent.rstrip("%"), percent], ZOOM
    )

    prepare_and_move_pointer(recording, press("esc"), click(locate_row("印章")), click(locate_menu("图层")))
    recording.add_target(
        "to_layer_above",
        "text",
        "把选中的印章直接挪进上面一个图层，不用再挑选目标图层",
        locate_menu_item("移动选区至上一层"),
    )
    recording.add_target(
        "copy_layer", "text", "把当前图层连同里面的内容复制一份", locate_menu_item("创建当前图层的副本")
    )

    prepare_and_move_pointer(recording, click(locate_menu_item("添加图层")))
    dialog = locate("dialog", "新增图层")
    recording.add_target("layer_position", "text", "我想让新图层建在当前图层的下面", locate("combo box", within=dialog))
    recording.add_target(
        "layer_cancel", "text", "不新建图层了，用对话框底部的按钮退出", locate("push button", "取消(C)", within=dialog)
    )


@APP.register_screens(FULL_HD)
def output(recording: Recording) -> None:
    path = start(recording, "plan", "DocumentProperties", "Export")
    recording.add_target("batch_export", "text", "我想一次把每个图层各导出成一张图", locate("page tab", "批量导出"))
    recording.add_target(
        "export_format", "text", "从下拉列表里把导出的文件类型换成 PDF", locate_control("combo box", "选择导出格式")
    )
    recording.add_target("custom_area", "text", "我要自己填坐标来指定导出范围", locate("radio button", "自定义"))
    recording.add_target(
        "fit_page", "icon", "让页面大小收缩到刚好包住图上的内容", locate_control("push button", "没有选区时适配页面")
    )
    recording.add_target(
        "browse_folder", "icon", "浏览文件夹，另选一个存放导出图片的位置", locate_control("icon", "浏览导出目录")
    )
    portrait = locate("radio button", within=locate("page tab", "显示"), nth=0)
    recording.add_target("portrait", "icon", "把纸张从横向改成纵向", portrait)
    meeting, pantry = (
        int(re.sub(r"\D", "", read_saved_node(path, f"{room}-area").text or "")) for room in ("meeting", "pantry")
    )
    question = "按图上的标注，会议室比茶水间大多少平方米？只填数字。"
    recording.add_question("area_gap", question, [str(meeting - pantry)], locate("drawing area", nth=0))
    _add_number_question(recording, "export_height", "按当前设置导出的图片高多少像素？只填数字。", PIXELS_HIGH, 794)
    area = locate("radio button", "页面", within=EXPORT)
    recording.expect(lambda: area.has_state("checked"))
    recording.add_question(
        "export_area", "导出面板里表示导出范围的四个按钮中，当前生效的是哪个？填按钮上的文字。", ["页面"], area
    )


@APP.register_trajectory(LAPTOP, "先在图层与对象面板里让隐藏的“电路”图层显示出来，再保存文件。")
def show_wiring(recording: Recording) -> None:
    path = start(recording, "plan", "Objects", unfolded=("家具",))
    recording.do(click(locate_eye("电路")))
    recording.do(*_list_save_routes())
    recording.complete(lambda: parse_style(read_saved_node(path, "wiring")).get("display") != "none")


@APP.register_trajectory(LAPTOP, "先在图层与对象面板里把“印章”直接拖到“文字”图层那一行上，让它归入该图层，再保存文件。")
def move_seal(recording: Recording) -> None:
    path = start(recording, "logo", "Objects", unfolded=("图形", "文字"))
    recording.do(drag(locate_row("印章"), locate_row("文字")))
    recording.do(*_list_save_routes())
    recording.complete(lambda: "seal" in [node.get("id") for node in read_saved_node(path, "words")])


@APP.register_trajectory(LAPTOP, "先在图层与对象面板里用双击的办法把“插画”图层改名为“山景”并回车确认，然后保存文件。")
def rename_layer(recording: Recording) -> None:
    path = start(recording, "poster", "Objects", unfolded=("文字",))
    recording.do(click(locate_row("插画"), 2))
    recording.do(type_text("山景"))
    recording.do(press("enter"))
    recording.do(*_list_save_routes())
    recording.complete(lambda: read_saved_node(path, "picture").get(LABEL) == "山景")


@APP.register_trajectory(
    FULL_HD, "先打开导出面板，再把图片宽度改成“1600”像素并回车确认，最后按默认的文件名和格式导出整个页面。"
)
def export_logo(recording: Recording) -> None:
    image = start(recording, "logo", "Objects", unfolded=("图形", "文字")).with_suffix(".png")
    recording.do(
        hotkey("ctrl", "shift", "e"),
        click(locate("push button", "导出…")),
        [click(locate_menu("文件")), click(locate_menu_item("导出"))],
    )
    recording.do(*_list_select_all_routes(PIXELS_WIDE))
    recording.do(type_text("1600"))
    recording.do(press("enter"))
    recording.do(click(locate("push button", "导出")))
    recording.complete(lambda: image.exists() and Image.open(image).size == (1600, 1200))


@APP.register_trajectory(
    FULL_HD,
    "先在图层与对象面板里点选“打印机”，再按住 Ctrl 键在面板里依次加选“会议桌”和“工位”，"
    "松开按键后用对齐面板让三者下边缘对齐，接着把它们组成群组，最后保存文件。",
)
def line_up(recording: Recording) -> None:
    path = start(recording, "plan", "Objects", "AlignDistribute", unfolded=("家具",))
    for action in select_objects("打印机", "会议桌", "工位"):
        recording.do(action)
    recording.do(click(locate_control("push button", "对齐下边缘")))
    recording.do(
        hotkey("ctrl", "g"),
        click(locate("push button", "群组")),
        [click(locate_menu("对象")), click(locate_menu_item("群组"))],
    )
    recording.do(*_list_save_routes())

    def is_aligned() -> bool:
        groups = [sorted(node.attrib["id"] for node in group) for group in read_saved_node(path, "furniture")]
        printer = read_saved_node(path, "printer")
        bottom = float(printer.attrib["y"]) + float(printer.attrib["height"])
        return ["desks", "printer", "table"] in groups and round(bottom) == 90  # The table is lowest, and ends at 90.

    recording.complete(is_aligned)


@APP.register_trajectory(
    FULL_HD,
    "先在图层与对象面板里选中“云朵”，再在填充与描边面板里把它的 RGBA 值改成“7fb8d9ff”并回车确认，"
    "接着在顶部工具栏把它的宽度改成“150”并回车确认，然后把它置于所在图层的最底层，最后保存文件。",
)
def restyle_cloud(recording: Recording) -> None:
    path = start(recording, "poster", "Objects", "FillStroke", unfolded=("文字", "插画"))
    recording.do(click(locate_row("云朵")))
    recording.do(*_list_select_all_routes(RGBA))
    recording.do(type_text("7fb8d9ff"))
    recording.do(press("enter"))
    # A double click selects the digits on one side of the decimal point only.
    recording.do(click(WIDTH, 3), *([click(WIDTH, clicks), hotkey("ctrl", "a")] for clicks in (2, 1)))
    recording.do(type_text("150"))
    recording.do(press("enter"))
    recording.do(
        click(locate("push button", "Lower to Bottom")),
        press("end"),
        [click(locate_menu("对象")), click(locate_menu_item("置于底层"))],
    )
    recording.do(*_list_save_routes())

    def is_restyled() -> bool:
        lowest = read_saved_node(path, "picture")[0]
        return (lowest.get("id"), parse_style(lowest)["fill"], round(float(lowest.attrib["width"]))) == (
            "cloud",
            "#7fb8d9",
            150,
        )

    recording.complete(is_restyled)
