"""Records Inkscape on a 4K screen without scaling, where its icons are small and many look alike."""

from ...actions import click
from ...recording import ULTRA_HD, App, Recording
from ...tree import locate
from .._inkscape import locate_control, prepare_and_move_pointer, select_objects, start

APP = App("Inkscape", "professional")


@APP.register_screens(ULTRA_HD)
def arrange(recording: Recording) -> None:
    start(recording, "plan", "Objects", "AlignDistribute", "FillStroke", unfolded=("家具",))
    prepare_and_move_pointer(recording, *select_objects("沙发", "打印机", "绿植"))
    targets = {
        "equal_gaps": (
            "水平分布选中的对象，使相邻对象之间的空隙一样宽",
            locate_control("push button", "水平分布，水平间隙均匀"),
        ),
        "align_bottom": ("让选中的几个对象底边齐平", locate_control("push button", "对齐下边缘")),
        "radial_gradient": (
            "在填充面板里，把填充改成从中心向四周过渡的渐变",
            locate_control("toggle button", "辐向渐变"),
        ),
        "turn_clockwise": ("把选中的对象顺时针转 90 度", locate("push button", "Rotate 90° CW")),
        "spiral_tool": ("换成画螺旋线的工具", locate_control("radio button", "创建螺旋")),
    }
    for name, (instruction, element) in targets.items():
        recording.add_target(name, "icon", instruction, element)

    prepare_and_move_pointer(recording, click(locate_control("radio button", "通过节点编辑路径")))
    recording.add_target(
        "corner_node", "icon", "用节点工具的工具栏，把节点变成尖角", locate("push button", "改为尖角节点")
    )
    recording.add_target("delete_node", "icon", "用节点工具的工具栏删除节点", locate("push button", "删除节点"))
