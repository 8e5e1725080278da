"""Records LibreOffice Calc on a ledger that fills a large screen."""

import random
from itertools import product
from pathlib import Path

from ...actions import click, hotkey, key_down, key_up
from ...recording import QUAD_HD, App, Recording
from ...selection import highest, least, most
from ...tree import Element, locate
from .._libreoffice import (
    correct_offset,
    find_styled_text,
    format_font,
    format_style,
    launch,
    locate_tool,
    write_document,
)

APP = App("LibreOffice Calc", "office")
GRID = locate("table", nth=0)

_CITIES = (
    "杭州",
    "成都",
    "武汉",
    "青岛",
    "西安",
    "厦门",
    "长沙",
    "苏州",
    "合肥",
    "昆明",
    "南宁",
    "太原",
    "沈阳",
    "兰州",
    "宁波",
)
_BRANCHES = ("一店", "二店", "三店", "四店")
_MEASURES = ("目标", "销量")
_HEADINGS = ("门店", *(f"{month}月{measure}" for month in range(1, 13) for measure in _MEASURES))
_RULED = 'fo:border="0.5pt solid #b4bcc6"'
_TEXT = f'<style:paragraph-properties fo:text-align="center"/>{format_font(10)}'
_STYLES = (
    format_style("narrow", "table-column", '<style:table-column-properties style:column-width="2.2cm"/>')
    + format_style("body", "table-cell", f"<style:table-cell-properties {_RULED}/>{_TEXT}")
    + format_style(
        "head", "table-cell", f'<style:table-cell-properties {_RULED} fo:background-color="#dde8f5"/>{_TEXT}'
    )
)


def _generate_ledger() -> dict[str, dict[str, int]]:
    rng, stores = random.Random(12), ["".join(name) for name in product(_CITIES, _BRANCHES)]
    rng.shuffle(stores)
    ledger: dict[str, dict[str, int]] = {store: {} for store in stores}
    for store, month in product(stores, range(1, 13)):
        goal = rng.randrange(300, 900, 10)
        surplus = -rng.randrange(3, 40) if rng.random() < 0.12 else rng.randrange(3, 90)
        ledger[store] |= {f"{month}月目标": goal, f"{month}月销量": goal + surplus}
    return ledger


LEDGER = _generate_ledger()


def _format_row(values: list[str | int], style: str) -> str:
    def format_cell(value: str | int) -> str:
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        return f'<table:table-cell table:style-name="{style}" office:value-type={kind}><text:p>{value}</text:p></table:table-cell>'

    return f"<table:table-row>{''.join(map(format_cell, values))}</table:table-row>"


def _open(recording: Recording) -> Path:
    columns = f'<table:table-column table:style-name="narrow" table:number-columns-repeated="{len(_HEADINGS)}"/>'
    rows = "".join(_format_row([store, *figures.values()], "body") for store, figures in LEDGER.items())
    table = f'<table:table table:name="全年">{columns}{_format_row([*_HEADINGS], "head")}{rows}</table:table>'
    path = write_document("门店销量.ods", table, _STYLES)
    launch(recording, path)
    return path


def _locate_cell(store: str, heading: str = "门店") -> Element:
    return correct_offset(GRID.locate_cell(list(LEDGER).index(store) + 1, _HEADINGS.index(heading)))


def _compute_surplus(store: str, month: int) -> int:
    return LEDGER[store][f"{month}月销量"] - LEDGER[store][f"{month}月目标"]


def _list_stores(city: str) -> list[str]:
    return [store for store in LEDGER if store.startswith(city)]


@APP.register_screens(QUAD_HD)
def ledger(recording: Recording) -> None:
    _open(recording)
    worst = least(LEDGER, lambda store: _compute_surplus(store, 9))
    recording.add_target(
        "worst_gap",
        "text",
        "9月没完成目标的门店里，缺口（9月目标减9月销量）最大的是哪家？选中它在 A 列的店名",
        _locate_cell(worst),
    )
    second = highest(LEDGER, lambda store: LEDGER[store]["11月销量"], 2)[1]
    recording.add_target(
        "runner_up", "text", "找到11月销量排第二的门店，选中它的“4月目标”单元格", _locate_cell(second, "4月目标")
    )
    recording.add_target("fewer_decimals", "icon", "用工具栏让当前单元格少显示一位小数", locate_tool("删除小数位"))
    recording.add_target("align_bottom", "icon", "用工具栏让文字贴着单元格的下边线", locate_tool("向下对齐"))
    short = [_locate_cell(store, "7月销量") for store in LEDGER if _compute_surplus(store, 7) < 0]
    recording.add_question("short_in_july", "7月销量低于7月目标的门店有几家？只填数字。", [str(len(short))], *short)
    stores = _list_stores("青岛")
    recording.add_question(
        "city_total",
        "青岛各门店的10月销量合计是多少？只填数字，不带千位分隔符。",
        [str(sum(LEDGER[store]["10月销量"] for store in stores))],
        *(_locate_cell(store, "10月销量") for store in stores),
    )
    grown = most(LEDGER, lambda store: LEDGER[store]["6月销量"] - LEDGER[store]["5月销量"])
    recording.add_question(
        "most_growth", "6月销量比5月销量增加件数最多的是哪家门店？只填店名。", [grown], _locate_cell(grown)
    )


@APP.register_trajectory(
    QUAD_HD,
    "在“8月销量”列里，先单击数值最大的单元格，再按住 Ctrl 键，依次单击第二、第三、第四大的单元格，然后松开 Ctrl；"
    "接着点工具栏的按钮把它们设为斜体，最后用快捷键保存。",
)
def mark_best(recording: Recording) -> None:
    path = _open(recording)
    first, *others = best = highest(LEDGER, lambda store: LEDGER[store]["8月销量"], 4)
    recording.do(click(_locate_cell(first, "8月销量")))
    recording.do(key_down("ctrl"))
    for store in others:
        recording.do(click(_locate_cell(store, "8月销量")))
    recording.do(key_up("ctrl"))
    recording.do(click(locate_tool("斜体")))
    recording.do(hotkey("ctrl", "s"))
    italic = "style:text-properties[@fo:font-style='italic']", ".//table:table-cell[@table:style-name='{}']"
    wanted = sorted(str(LEDGER[store]["8月销量"]) for store in best)
    recording.complete(lambda: sorted(find_styled_text(path, *italic)) == wanted)
