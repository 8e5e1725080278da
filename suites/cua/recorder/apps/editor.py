"""Mousepad, a text editor."""

from pathlib import Path

from .. import desktop
from ..actions import click, hotkey, type_text
from ..take import LAPTOP, App, Take
from ..tree import ui

APP = App("Mousepad", "daily")
TEXT = ui("text", nth=0)


def _open(take: Take, name: str, content: str) -> Path:
    path = desktop.write(f"文档/{name}", content)
    desktop.spawn("mousepad", path)
    take.maximise(ui("frame"))
    return path


@APP.trajectory(LAPTOP, "在光标处输入“购物清单”，然后保存文件。")
def write_title(take: Take) -> None:
    path = _open(take, "备忘.txt", "\n牛奶\n鸡蛋\n")
    take.look("start")
    take.do(type_text("购物清单"))
    take.do(hotkey("ctrl", "s"), [click(ui("menu", "文件(F)")), click(ui("menu item", "保存(S)"))])
    take.complete(lambda: path.read_text() == "购物清单\n牛奶\n鸡蛋\n")
