"""What Calc, Writer and Impress share: a quiet profile, OpenDocument files, and their common controls."""

import io
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from .. import desktop
from ..actions import Action, click, hotkey
from ..take import Take
from ..tree import Box, Element, Node, eventually, ui

DIALOG = ui("dialog")

_WINDOW, _PANE = ui("frame"), ui("root pane")
_FONT = "Noto Sans CJK SC"
_ODF = "urn:oasis:names:tc:opendocument:xmlns:"
_SPACES = {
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


def font(points: float, *, bold: bool = False, colour: str = "#000000") -> str:
    """A style's text properties, the same for Latin and for Chinese."""
    facts = {"family": _FONT, "size": f"{points}pt", "weight": "bold" if bold else "normal"}
    both = " ".join(f'fo:font-{key}="{value}" style:font-{key}-asian="{value}"' for key, value in facts.items())
    return f'<style:text-properties {both} fo:color="{colour}"/>'


def style(name: str, family: str, properties: str, more: str = "") -> str:
    return f'<style:style style:name="{name}" style:family="{family}" {more}>{properties}</style:style>'


def document(name: str, body: str, automatic: str, styles: str = "") -> Path:
    """A file in the home. `automatic` are the styles of the body, and `styles` is the inside of styles.xml."""
    kind = _KINDS[Path(name).suffix]
    media = f"application/vnd.oasis.opendocument.{kind}"
    spaces = " ".join(f'xmlns:{prefix}="{space}"' for prefix, space in _SPACES.items())
    parts = {
        "content": f"<office:automatic-styles>{automatic}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>",
        "styles": styles,
    }
    listed = {"/": media} | {f"{part}.xml": "text/xml" for part in parts}
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{of}"/>' for path, of in listed.items()
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("mimetype", media)
        archive.writestr(
            "META-INF/manifest.xml", f'<manifest:manifest {spaces} manifest:version="1.3">{entries}</manifest:manifest>'
        )
        for part, inside in parts.items():
            root = f"office:document-{part}"
            archive.writestr(f"{part}.xml", f'<{root} {spaces} office:version="1.3">{inside}</{root}>')
    return desktop.write(f"文档/{name}", packed.getvalue())


def saved(path: Path, query: str) -> list[ElementTree.Element]:
    """What an XPath finds in the file's content. A file that is being written has nothing."""
    try:
        with zipfile.ZipFile(path) as archive:
            return ElementTree.fromstring(archive.read("content.xml")).findall(query, _SPACES)
    except (OSError, zipfile.BadZipFile):
        return []


def styled(path: Path, properties: str, query: str) -> list[str]:
    """The saved text that has these properties. In `query`, {} stands for the name of a style that has them."""
    names = (look.get(f"{{{_SPACES['style']}}}name") for look in saved(path, f".//{properties}/.."))
    return ["".join(found.itertext()) for name in names for found in saved(path, query.format(name))]


def launch(take: Take, path: Path) -> None:
    items = "".join(
        f'<item oor:path="/org.openoffice.{group}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for group, name, value in _SETTINGS
    )
    desktop.write(
        ".config/libreoffice/4/user/registrymodifications.xcu",
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>',
    )
    desktop.spawn("soffice", "--nologo", "--norestore", path)
    take.maximise(ui("frame", re.compile(re.escape(path.name))))


def labelled(label: str) -> re.Pattern[str]:
    """The label, with or without its access key and its dots."""
    return re.compile(rf"^{re.escape(label)}\s*(\(\w\))?(\.\.\.|…|[:：])?$")


def drawn(element: Element) -> Element:
    """For what LibreOffice draws itself. At times its tree forgets GTK's menu bar, and has all of that too high."""

    def measure(node: Node) -> Box:
        shift = _WINDOW.box()[3] - _PANE.box()[3]
        left, top, right, bottom = element.measure(node)
        return left, top + shift, right, bottom + shift

    return Element(element.label, element.find, measure)


def attribute(element: Element, name: str) -> str:
    """Of the text at its start."""
    return str(eventually(lambda: element.find().get_attribute_run(0, True)[0].get(name)))


def menu(label: str) -> Element:
    return ui("menu", labelled(label), within=ui("menu bar", nth=0))


def entry(label: str) -> Element:
    return ui(re.compile("menu item"), labelled(label), within=ui("menu bar", nth=0))


def through(title: str, label: str) -> list[Action]:
    return [click(menu(title)), click(entry(label))]


def tool(label: str) -> Element:
    return drawn(ui(re.compile("button"), label))


def deck(label: str) -> Element:
    """A tab of the sidebar."""
    return ui("toggle button", within=ui("tool bar", label))


def status(pattern: str) -> Element:
    return drawn(ui("label", text=re.compile(pattern), within=ui("status bar")))


def control(role: str, label: str) -> Element:
    """Of the dialog that is open."""
    return ui(role, labelled(label), within=DIALOG)


def choice(label: str) -> Element:
    """A row of a dialog's list, as wide as the list. The tree indents it by an expander that is not drawn."""
    cell = control("table cell", label)

    def measure(node: Node) -> Box:
        (left, _, right, _), (_, top, _, bottom) = cell.measure(node.get_parent()), cell.measure(node)
        return left, top, right, bottom

    return Element(cell.label, cell.find, measure)


def save(take: Take) -> None:
    take.do(hotkey("ctrl", "s"), click(tool("保存")), through("文件", "保存"))
