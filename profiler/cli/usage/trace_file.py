"""Write a turn's Chrome trace. The only file that it may replace is another trace of clawprof's."""

import os
import re
from pathlib import Path

from ...core import paths, writing
from ...core.errors import BadInput
from ...core.json_access import Json

_HEAD = re.compile(rb'\{\s*"otherData": \{\s*"generator": "clawprof"')


class TraceFile:
    def __init__(self, given: str | None, page: str | None) -> None:
        """By default the trace lies beside the page. A wrong path is refused before any work is done."""
        has_page = page and (os.path.isfile(page) or not os.path.exists(page))  # Nothing is put beside /dev/null.
        beside_page = Path(page).with_suffix(".trace.json") if page and has_page else None
        self._path = Path(
            os.path.expanduser(given or beside_page or paths.get_home_dir() / "turn.trace.json")
        ).absolute()
        if os.path.isdir(self._path):
            raise BadInput("trace_is_folder", path=self._path)
        if not os.path.exists(self._path):
            writing.check_writable(self._path.parent)
        if page and self._path == Path(os.path.expanduser(page)).absolute() and has_page:
            raise BadInput("trace_is_page", path=self._path)
        self._refuse_foreign()

    def _refuse_foreign(self) -> None:
        if os.path.isfile(self._path) and os.path.getsize(self._path):
            with writing.report_write_errors(self._path), self._path.open("rb") as file:
                if not _HEAD.match(file.read(200)):
                    raise BadInput("not_our_report", path=self._path)

    def write(self, trace: Json) -> Path:
        self._refuse_foreign()
        writing.write_atomically(self._path, writing.format_json(trace))
        return self._path
