"""Write a command's HTML page. The only file that it may replace is another page of clawprof's."""

import os
import re
from dataclasses import replace
from pathlib import Path

from ..core import paths, writing
from ..core.errors import BadInput
from ..render.html import render_page
from ..render.report import Report
from ..render.text import Translator

# These match the start and the end of templates/page.html in every release.
_HEAD = re.compile(
    rb"<!doctype html>\s<html lang=.*content=\"default-src 'none'; style-src 'unsafe-inline';", re.DOTALL
)
_FOOT = re.compile(rb"<footer>[^<]*clawprof[^<]*</footer>")
_END_BYTES = 1000
_FILE_LINK = re.compile(rb'<a href="[^#"][^"]*">([^<]*)</a>')


def is_own(path: Path) -> bool:
    with writing.report_write_errors(path), path.open("rb") as file:
        head = file.read(_END_BYTES)
        file.seek(max(os.path.getsize(path) - _END_BYTES, 0))
        return bool(_HEAD.match(head) and _FOOT.search(file.read()))


def remove_file_links(page: bytes) -> bytes:
    """Turn the links to neighbouring files into text, for a page that is sent without them."""
    return _FILE_LINK.sub(rb"\1", page)


def refuse_foreign(path: Path) -> None:
    """Refuse a file that clawprof did not write. An empty one, as `mktemp` makes, may be replaced."""
    if os.path.isfile(path) and os.path.getsize(path) and not is_own(path):
        raise BadInput("not_our_report", path=path)


def write(path: Path, content: writing.Content) -> Path:
    refuse_foreign(path)  # This is checked again, since a run may have taken an hour.
    writing.write_atomically(path, content)
    return path


def resolve_out_path(out: str) -> Path:
    """Resolve the path that `--out` names, and refuse a wrong one before any work is done."""
    path = Path(os.path.expanduser(out)).absolute()
    if os.path.isdir(path) or path.suffix.lower() == ".json":
        raise BadInput("out_not_html", path=path)
    if not os.path.exists(path):
        writing.check_writable(path.parent)
    refuse_foreign(path)
    return path


class PageFile:
    """The file of a page that is rewritten each time. By default it is in CLAWPROF_HOME."""

    def __init__(self, out: str | None, name: str) -> None:
        self._path = resolve_out_path(out or str(paths.get_home_dir() / name))

    def publish(self, report: Report, say: Translator, empty_message: str) -> Report:
        """Write the page and name it in the report. A report with no header gets `empty_message` and no page."""
        if report.header is None:
            return replace(report, data=report.data | {"report_file": None}, files=[empty_message])
        path = write(self._path, render_page(report, say))
        return replace(report, data=report.data | {"report_file": str(path)}, files=[say("file.report", path=path)])
