"""LibreOffice Impress."""

import re
from pathlib import Path

from ..actions import click, hotkey, press
from ..take import FULL_HD, LAPTOP, App, Take
from ..tree import Element, ui
from ._libreoffice import document, drawn, entry, font, launch, menu, save, status, style, styled, through, tool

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
    style(
        name,
        "graphic",
        f'<style:graphic-properties draw:stroke="none" draw:fill="solid" draw:fill-color="{fill}" fo:padding-left="1cm"'
        f' draw:auto-grow-height="false" draw:textarea-vertical-align="middle"/>',
    )
    + style(f"{name}-text", "text", text)
    for name, fill, text in (
        ("title", "#1f5c7a", font(36, bold=True, colour="#ffffff")),
        ("points", "#eef4f7", font(28, colour="#22313a")),
    )
)


def _frame(look: str, top: float, height: float, *lines: str) -> str:
    place = f'svg:x="1cm" svg:y="{top}cm" svg:width="26cm" svg:height="{height}cm"'
    text = "".join(f'<text:p><text:span text:style-name="{look}-text">{line}</text:span></text:p>' for line in lines)
    return f'<draw:frame draw:style-name="{look}" {place}><draw:text-box>{text}</draw:text-box></draw:frame>'


def _open(take: Take) -> Path:
    pages = (
        f'<draw:page draw:master-page-name="简洁">{_frame("title", 1, 3, title)}{_frame("points", 4.5, 10, *points)}</draw:page>'
        for title, points in SLIDES.items()
    )
    path = document("客服季度汇报.odp", "".join(pages), _STYLES, _MASTER)
    launch(take, path)
    return path


def _slide(number: int) -> Element:
    return drawn(ui("panel", f"幻灯片 {number}"))


def _point(start: str) -> Element:
    return drawn(ui("paragraph", text=re.compile(f"^{start}")))


@APP.screens(FULL_HD)
def slides(take: Take) -> None:
    _open(take)
    take.prepare(press("pagedown"), press("pagedown"))
    take.target("play_here", "icon", "从正在编辑的这一页开始放映", tool("从当前幻灯片开始"))
    take.target("duplicate", "icon", "照着这一页再生成一张一模一样的幻灯片", tool("创建幻灯片副本"))
    take.target("ellipse", "icon", "选用画椭圆的工具", tool("椭圆形"))
    take.target("title_layout", "icon", "给这一页换成只有顶部一个标题、下面全空着的版式", ui("list item", "仅标题"))
    take.target("last_slide", "icon", "跳到最后一张幻灯片", _slide(len(SLIDES)))
    take.target("close_sidebar", "icon", "点叉号关掉右侧的属性面板", ui("panel", "关闭侧边栏面板"))
    take.target("close_slides", "icon", "点叉号关掉左侧的缩略图窗格", tool("关闭面板"))
    take.question(
        "slides_after",
        "当前这张幻灯片后面还有几张？只填阿拉伯数字。",
        [str(len(SLIDES) - 3)],
        status(f"^幻灯片 3，共 {len(SLIDES)} 张"),
    )
    take.question("third_problem", "这一页里占比排第三的是哪类问题？只填类别名称。", ["退换货"], _point("退换货 22%"))
    zoom = status("%$")
    take.question(
        "zoom", "编辑区当前的缩放比例是百分之多少？只填数字。", [zoom.text().removesuffix("%"), zoom.text()], zoom
    )

    take.prepare(click(menu("幻灯片")))
    take.target("skip_slide", "text", "放映时跳过这一页，但别删掉它", entry("隐藏幻灯片"))
    take.target("import_slides", "text", "把另一份演示文稿里的几页并进来", entry("从文件插入幻灯片"))


@APP.trajectory(LAPTOP, "先在左侧选中第 4 张幻灯片，再通过“幻灯片”菜单设置成放映时跳过它，最后保存文件。")
def hide_slide(take: Take) -> None:
    path = _open(take)
    take.do(click(_slide(4)))
    take.do(through("幻灯片", "隐藏幻灯片"), [hotkey("alt", "l"), click(entry("隐藏幻灯片"))])
    save(take)
    hidden = "style:drawing-page-properties[@presentation:visibility='hidden']"
    take.complete(lambda: styled(path, hidden, ".//draw:page[@draw:style-name='{}']/draw:frame[1]") == ["改进措施"])
