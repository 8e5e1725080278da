"""Starts Inkscape on one of the drawings, names the parts of its window, and reads what it saved."""

import re
from pathlib import Path
from xml.etree import ElementTree

from .. import desktop
from ..actions import Action, click, key_down, key_up, press, xdotool
from ..recording import Recording
from ..tree import Element, Node, locate, retry

LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
OBJECTS = locate("page tab", "图层与对象(S)")

_DRAWINGS = {"poster": "读书节海报.svg", "plan": "办公室平面图.svg", "logo": "茶舍标志.svg"}
_PREFERENCES = """<inkscape version="1.2.2">
  <group id="options"><group id="boot" enabled="0"/><group id="savewindowgeometry" value="0"/></group>
</inkscape>
"""


def _format_dock_state(panels: tuple[str, ...]) -> str:
    notebooks = "".join(f"Notebook{number}Dialogs={panel};\n" for number, panel in enumerate(panels))
    return (
        "[Windows]\nCount=1\n[Window0]\nColumnCount=1\nFloating=false\n"
        f"[Window0Column0]\nBeforeCanvas=false\nNotebookCount={len(panels)}\n{notebooks}"
    )


def start(recording: Recording, drawing: str, *panels: str, unfolded: tuple[str, ...] = ()) -> Path:
    """Open a drawing, with `panels` docked one above the other and the layers in `unfolded` expanded."""
    desktop.write(".config/inkscape/preferences.xml", _PREFERENCES)
    desktop.write(".config/inkscape/dialogs-state-ex.ini", _format_dock_state(panels))
    source = Path(__file__).with_name("drawings") / f"{drawing}.svg"
    path = desktop.write(f"设计/{_DRAWINGS[drawing]}", source.read_bytes())
    desktop.spawn("inkscape", path)
    recording.maximise(locate("menu bar"))
    recording.prepare(press("5"))  # This key fits the page to the window.
    for layer in unfolded:
        retry(locate_row(layer).find).do_action(0)  # The arrow that unfolds it is not in the tree.
    prepare_and_move_pointer(recording)
    return path


def prepare_and_move_pointer(recording: Recording, *actions: Action) -> None:
    """Perform the actions without recording them, then move the pointer to the title bar, which has no tooltip."""
    recording.prepare(*actions)
    xdotool("sleep", 0.3, "mousemove", recording.size[0] // 4, 8)


def select_objects(first: str, *others: str) -> list[Action]:
    return [click(locate_row(first)), key_down("ctrl"), *(click(locate_row(name)) for name in others), key_up("ctrl")]


def locate_row(name: str) -> Element:
    """Locate a row of the objects panel.

    This uses the parent of the named cell, because the cell's own box also covers the eye and lock icons.
    """
    return locate("table cell", name, within=OBJECTS).locate_parent()


def _locate_beside(name: str, column: int) -> Element:
    def find() -> Node:
        cell = locate_row(name).find()
        return cell.get_parent().get_child_at_index(cell.get_index_in_parent() + column)

    return Element(f"column {column} of {name}", find)


def locate_eye(name: str) -> Element:
    return _locate_beside(name, 1)


def locate_lock(name: str) -> Element:
    return _locate_beside(name, 2)


def locate_control(role: str, tip: str) -> Element:
    """Locate a control by the start of its tooltip."""
    return locate(role, tip=re.compile(f"^{re.escape(tip)}"))


def locate_menu_item(name: str) -> Element:
    """Locate an item of the open menu by its name, without the access key and ellipsis."""
    return locate("menu item", re.compile(rf"^{re.escape(name)}(\(.\))?(…|\.\.\.)?$"))


def locate_menu(name: str) -> Element:
    return locate("menu", re.compile(rf"^{name}\(.\)$"), within=locate("menu bar"))


def locate_geometry_field(tip: str) -> Element:
    """Locate a field for the selection's position or size."""
    return locate("spin button", tip=tip)


def read_saved_node(path: Path, node_id: str) -> ElementTree.Element:
    return next(node for node in ElementTree.parse(path).iter() if node.get("id") == node_id)


def parse_style(node: ElementTree.Element) -> dict[str, str]:
    return dict(re.findall(r"([\w-]+):([^;]+)", node.get("style", "")))
