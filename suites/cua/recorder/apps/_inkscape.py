"""Starts Inkscape on one of the drawings, names the parts of its window, and reads what it saved."""

import re
from pathlib import Path
from xml.etree import ElementTree

from .. import desktop
from ..actions import Action, click, key_down, key_up, press, xdotool
from ..take import Take
from ..tree import Element, Node, eventually, ui

LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
OBJECTS = ui("page tab", "图层与对象(S)")

_DRAWINGS = {"poster": "读书节海报.svg", "plan": "办公室平面图.svg", "logo": "茶舍标志.svg"}
_PREFERENCES = """<inkscape version="1.2.2">
  <group id="options"><group id="boot" enabled="0"/><group id="savewindowgeometry" value="0"/></group>
</inkscape>
"""


def _dock(panels: tuple[str, ...]) -> str:
    notebooks = "".join(f"Notebook{number}Dialogs={panel};\n" for number, panel in enumerate(panels))
    return (
        "[Windows]\nCount=1\n[Window0]\nColumnCount=1\nFloating=false\n"
        f"[Window0Column0]\nBeforeCanvas=false\nNotebookCount={len(panels)}\n{notebooks}"
    )


def start(take: Take, drawing: str, *panels: str, unfolded: tuple[str, ...] = ()) -> Path:
    """`panels` are docked one above the other. The layers named in `unfolded` show their objects."""
    desktop.write(".config/inkscape/preferences.xml", _PREFERENCES)
    desktop.write(".config/inkscape/dialogs-state-ex.ini", _dock(panels))
    source = Path(__file__).with_name("drawings") / f"{drawing}.svg"
    path = desktop.write(f"设计/{_DRAWINGS[drawing]}", source.read_bytes())
    desktop.spawn("inkscape", path)
    take.maximise(ui("menu bar"))
    take.prepare(press("5"))  # Fits the page to the window.
    for layer in unfolded:
        eventually(row(layer).find).do_action(0)  # The arrow that unfolds it is not in the tree.
    arrange(take)
    return path


def arrange(take: Take, *actions: Action) -> None:
    """Then parks the pointer on the title bar, where it raises no tooltip."""
    take.prepare(*actions)
    xdotool("sleep", 0.3, "mousemove", take.size[0] // 4, 8)


def selecting(first: str, *others: str) -> list[Action]:
    return [click(row(first)), key_down("ctrl"), *(click(row(name)) for name in others), key_up("ctrl")]


def row(name: str) -> Element:
    """Of the objects panel. The cell that bears the name claims the eye and the lock too, and its parent does not."""
    return ui("table cell", name, within=OBJECTS).parent()


def _beside(name: str, column: int) -> Element:
    def find() -> Node:
        cell = row(name).find()
        return cell.get_parent().get_child_at_index(cell.get_index_in_parent() + column)

    return Element(f"column {column} of {name}", find)


def eye(name: str) -> Element:
    return _beside(name, 1)


def lock(name: str) -> Element:
    return _beside(name, 2)


def control(role: str, tip: str) -> Element:
    """By the start of its tooltip."""
    return ui(role, tip=re.compile(f"^{re.escape(tip)}"))


def entry(name: str) -> Element:
    """Of the open menu, without its access key and ellipsis."""
    return ui("menu item", re.compile(rf"^{re.escape(name)}(\(.\))?(…|\.\.\.)?$"))


def menu(name: str) -> Element:
    return ui("menu", re.compile(rf"^{name}\(.\)$"), within=ui("menu bar"))


def measure(tip: str) -> Element:
    """A field for the selection's place or size."""
    return ui("spin button", tip=tip)


def saved(path: Path, identity: str) -> ElementTree.Element:
    return next(node for node in ElementTree.parse(path).iter() if node.get("id") == identity)


def style(node: ElementTree.Element) -> dict[str, str]:
    return dict(re.findall(r"([\w-]+):([^;]+)", node.get("style", "")))
