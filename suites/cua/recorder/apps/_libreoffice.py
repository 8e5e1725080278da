"""Provides what Calc, Writer and Impress share: a profile without pop-ups, OpenDocument files and common controls."""

import io
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from .. import desktop
from ..actions import Action, click, hotkey
from ..recording import Recording
from ..tree import Box, Element, Node, locate, retry

DIALOG = locate("dialog")

_WINDOW, _PANE = locate("frame"), locate("root pane")
_FONT = "Noto Sans CJK SC"
_ODF = "urn:oasis:names:tc:opendocument:xmlns:"
_NAMESPACES = {
    **{name: f"{_ODF}{name}:1.0" for name in ("office", "style", "text", "table", "presentation", "manifest")},
    "draw": f"{_ODF}drawing:1.0",
    "number": f"{_ODF}datastyle:1.0",
    "fo": f"{_ODF}xsl-fo-compatible:1.0",
    "svg": f"{_ODF}svg-compatible:1.0",
    "of": f"{_ODF}of:1.2",
}
_KINDS = {".ods": "spreadsheet", ".odt": "text", ".odp": "presentation"}
_SETTINGS = (
    ("Setup/L10N", "ooLocale", "zh-CN"),
    ("Setup/Product", "ooSetupLastVersion", "99.0"),
    ("Office.Common/Misc", "FirstRun", "false"),
    ("Office.Common/Misc", "ShowTipOfTheDay", "false"),
    ("Office.Common/Help", "Tip", "false"),
    ("Office.Linguistic/SpellChecking", "IsSpellAuto", "false"),
    ("Office.Calc/Input", "AutoInput", "false"),
)


def format_font(points: float, *, bold: bool = False, colour: str = "#000000") -> str:
    """Return the XML of a style's text properties, which are the same for Latin and Chinese text."""
    facts = {"family": _FONT, "size": f"{points}pt", "weight": "bold" if bold else "normal"}
    both = " ".join(f'fo:font-{key}="{value}" style:font-{key}-asian="{value}"' for key, value in facts.items())
    return f'<style:text-properties {both} fo:color="{colour}"/>'


def format_style(name: str, family: str, properties: str, more: str = "") -> str:
    return f'<style:style style:name="{name}" style:family="{family}" {more}>{properties}</style:style>'


def write_document(name: str, body: str, automatic: str, styles: str = "") -> Path:
    """Write a document in the home. `automatic` holds the body's styles, and `styles` is the content of styles.xml."""
    kind = _KINDS[Path(name).suffix]
    media = f"application/vnd.oasis.opendocument.{kind}"
    namespaces = " ".join(f'xmlns:{prefix}="{space}"' for prefix, space in _NAMESPACES.items())
    parts = {
        "content": f"<office:automatic-styles>{automatic}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>",
        "styles": styles,
    }
    listed = {"/": media} | {f"{part}.xml": "text/xml" for part in parts}
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{of}"/>' for path, of in listed.items()
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", media)
        archive.writestr(
            "META-INF/manifest.xml",
            f'<manifest:manifest {namespaces} manifest:version="1.3">{entries}</manifest:manifest>',
        )
        for part, inside in parts.items():
            root = f"office:document-{part}"
            archive.writestr(f"{part}.xml", f'<{root} {namespaces} office:version="1.3">{inside}</{root}>')
    return desktop.write(f"文档/{name}", buffer.getvalue())


def query_saved(path: Path, query: str) -> list[ElementTree.Element]:
    """Return what an XPath finds in the file's content, or nothing while the file is being written."""
    try:
        with zipfile.ZipFile(path) as archive:
            return ElementTree.fromstring(archive.read("content.xml")).findall(query, _NAMESPACES)
    except (OSError, zipfile.BadZipFile):
        return []


def find_styled_text(path: Path, properties: str, query: str) -> list[str]:
    """Return the saved text that has these properties. In `query`, {} stands for the name of a style with them."""
    names = (
        style_node.get(f"{{{_NAMESPACES['style']}}}name") for style_node in query_saved(path, f".//{properties}/..")
    )
    return ["".join(found.itertext()) for name in names for found in query_saved(path, query.format(name))]


def launch(recording: Recording, path: Path) -> None:
    items = "".join(
        f'<item oor:path="/org.openoffice.{group}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for group, name, value in _SETTINGS
    )
    desktop.write(
        ".config/libreoffice/4/user/registrymodifications.xcu",
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>',
    )
    desktop.spawn("soffice", "--nologo", "--norestore", path)
    recording.maximise(locate("frame", re.compile(re.escape(path.name))))


def compile_label(label: str) -> re.Pattern[str]:
    """Compile a pattern that matches the label with or without its access key, ellipsis or colon."""
    return re.compile(rf"^{re.escape(label)}\s*(\(\w\))?(\.\.\.|…|[:：])?$")


def correct_offset(element: Element) -> Element:
    """Correct the box of an element that LibreOffice draws itself.

    The tree sometimes leaves out the height of GTK's menu bar, and so places these elements too high.
    """

    def measure(node: Node) -> Box:
        shift = _WINDOW.wait_for_box()[3] - _PANE.wait_for_box()[3]
        left, top, right, bottom = element.measure(node)
        return left, top + shift, right, bottom + shift

    return Element(element.label, element.find, measure)


def read_attribute(element: Element, name: str) -> str:
    """Return an attribute of the element's text at its first character."""
    return str(retry(lambda: element.find().get_attribute_run(0, True)[0].get(name)))


def locate_menu(label: str) -> Element:
    return locate("menu", compile_label(label), within=locate("menu bar", nth=0))


def locate_menu_item(label: str) -> Element:
    return locate(re.compile("menu item"), compile_label(label), within=locate("menu bar", nth=0))


def choose_from_menu(title: str, label: str) -> list[Action]:
    return [click(locate_menu(title)), click(locate_menu_item(label))]


def locate_tool(label: str) -> Element:
    return correct_offset(locate(re.compile("button"), label))


def locate_sidebar_tab(label: str) -> Element:
    """Locate a tab of the sidebar."""
    return locate("toggle button", within=locate("tool bar", label))


def locate_status(pattern: str) -> Element:
    return correct_offset(locate("label", text=re.compile(pattern), within=locate("status bar")))


def locate_control(role: str, label: str) -> Element:
    """Locate a control of the open dialog."""
    return locate(role, compile_label(label), within=DIALOG)


def locate_list_row(label: str) -> Element:
    """Locate a row of a dialog's list, at the list's full width. The tree indents it for an invisible expander."""
    cell = locate_control("table cell", label)

    def measure(node: Node) -> Box:
        (left, _, right, _), (_, top, _, bottom) = cell.measure(node.get_parent()), cell.measure(node)
        return left, top, right, bottom

    return Element(cell.label, cell.find, measure)


def save(recording: Recording) -> None:
    recording.do(hotkey("ctrl", "s"), click(locate_tool("保存")), choose_from_menu("文件", "保存"))
