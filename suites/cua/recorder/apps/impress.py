"""Records LibreOffice Impress."""

import re
from pathlib import Path

from ..actions import click, hotkey, press
from ..recording import FULL_HD, LAPTOP, App, Recording
from ..tree import Element, locate
from ._libreoffice import (
    choose_from_menu,
    correct_offset,
    find_styled_text,
    format_font,
    format_style,
    launch,
    locate_menu,
    locate_menu_item,
    locate_status,
    locate_tool,
    save,
    write_document,
)

APP = App("LibreOffice Impress", "office")

SLIDES = {
    "三季度客服工作汇报": ("汇报部门：客户服务中心", "统计范围：7月至9月", "覆盖渠道：电话、在线客服、邮件"),
    "核心指标": ("受理工单 18420 件", "首次解决率 87%", "平均等待 42 秒", "满意度 4.6 分"),
    "问题分类": ("安装咨询 24%", "发票问题 14%", "物流延误 31%", "退换货 22%", "其他 9%"),
    "改进措施": ("晚间增加 6 个坐席", "上线安装视频指引", "退货审核缩短至 1 天"),
    "团队建设": ("新员工 12 人通过考核", "每周复盘典型案例", "建立导师制度"),
    "四季度计划": ("备战年末促销", "知识库全面改版", "首次解决率达到 90%"),
}
_MASTER = (
    '<office:automatic-styles><style:page-layout style:name="wide">'
    '<style:page-layout-properties fo:page-width="28cm" fo:page-height="15.75cm" fo:margin="0cm"/>'
    "</style:page-layout></office:automatic-styles>"
    '<office:master-styles><style:master-page style:name="简洁" style:page-layout-name="wide"/></office:master-styles>'
)
_STYLES = "".join(
    format_style(
        name,
        "graphic",
        f'<style:graphic-properties draw:stroke="none" draw:fill="solid" draw:fill-color="{fill}" fo:padding-left="1cm"'
        f' draw:auto-grow-height="false" draw:textarea-vertical-align="middle"/>',
    )
    + format_style(f"{name}-text", "text", text)
    for name, fill, text in (
        ("title", "#1f5c7a", format_font(36, bold=True, colour="#ffffff")),
        ("points", "#eef4f7", format_font(28, colour="#22313a")),
    )
)


def _format_frame(style_name: str, top: float, height: float, *lines: str) -> str:
    place = f'svg:x="1cm" svg:y="{top}cm" svg:width="26cm" svg:height="{height}cm"'
    text = "".join(
        f'<text:p><text:span text:style-name="{style_name}-text">{line}</text:span></text:p>' for line in lines
    )
    return f'<draw:frame draw:style-name="{style_name}" {place}><draw:text-box>{text}</draw:text-box></draw:frame>'


def _open(recording: Recording) -> Path:
    pages = (
        f'<draw:page draw:master-page-name="简洁">{_format_frame("title", 1, 3, title)}{_format_frame("points", 4.5, 10, *points)}</draw:page>'
        for title, points in SLIDES.items()
    )
    path = write_document("客服季度汇报.odp", "".join(pages), _STYLES, _MASTER)
    launch(recording, path)
    return path


def _locate_slide(number: int) -> Element:
    return correct_offset(locate("panel", f"幻灯片 {number}"))


def _locate_bullet(start: str) -> Element:
    return correct_offset(locate("paragraph", text=re.compile(f"^{start}")))


@APP.register_screens(FULL_HD)
def slides(recording: Recording) -> None:
    _open(recording)
    recording.prepare(press("pagedown"), press("pagedown"))
    recording.add_target("play_here", "icon", "从正在编辑的这一页开始放映", locate_tool("从当前幻灯片开始"))
    recording.add_target("duplicate", "icon", "照着这一页再生成一张一模一样的幻灯片", locate_tool("创建幻灯片副本"))
    recording.add_target("ellipse", "icon", "选用画椭圆的工具", locate_tool("椭圆形"))
    recording.add_target(
        "title_layout", "icon", "给这一页换成只有顶部一个标题、下面全空着的版式", locate("list item", "仅标题")
    )
    recording.add_target("last_slide", "icon", "跳到最后一张幻灯片", _locate_slide(len(SLIDES)))
    recording.add_target("close_sidebar", "icon", "点叉号关掉右侧的属性面板", locate("panel", "关闭侧边栏面板"))
    recording.add_target("close_slides", "icon", "点叉号关掉左侧的缩略图窗格", locate_tool("关闭面板"))
    recording.add_question(
        "slides_after",
        "当前这张幻灯片后面还有几张？只填阿拉伯数字。",
        [str(len(SLIDES) - 3)],
        locate_status(f"^幻灯片 3，共 {len(SLIDES)} 张"),
    )
    recording.add_question(
        "third_problem", "这一页里占比排第三的是哪类问题？只填类别名称。", ["退换货"], _locate_bullet("退换货 22%")
    )
    zoom = locate_status("%$")
    recording.add_question(
        "zoom",
        "编辑区当前的缩放比例是百分之多少？只填数字。",
        [zoom.read_text().removesuffix("%"), zoom.read_text()],
        zoom,
    )

    recording.prepare(click(locate_menu("幻灯片")))
    recording.add_target("skip_slide", "text", "放映时跳过这一页，但别删掉它", locate_menu_item("隐藏幻灯片"))
    recording.add_target(
        "import_slides", "text", "把另一份演示文稿里的几页并进来", locate_menu_item("从文件插入幻灯片")
    )


@APP.register_trajectory(LAPTOP, "先在左侧选中第 4 张幻灯片，再通过“幻灯片”菜单设置成放映时跳过它，最后保存文件。")
def hide_slide(recording: Recording) -> None:
    path = _open(recording)
    recording.do(click(_locate_slide(4)))
    recording.do(choose_from_menu("幻灯片", "隐藏幻灯片"), [hotkey("alt", "l"), click(locate_menu_item("隐藏幻灯片"))])
    save(recording)
    hidden = "style:drawing-page-properties[@presentation:visibility='hidden']"
    recording.complete(
        lambda: find_styled_text(path, hidden, ".//draw:page[@draw:style-name='{}']/draw:frame[1]") == ["改进措施"]
    )
