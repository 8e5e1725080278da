"""Where a command's HTML page goes."""

import os
from pathlib import Path

from ..base import places, writing
from ..base.problems import BadInput


def checked(out: str) -> Path:
    """The path that `--out` names. A wrong one is refused before any work is done."""
    path = Path(os.path.expanduser(out)).absolute()
    if os.path.isdir(path) or path.suffix.lower() == ".json":
        raise BadInput("out_not_html", path=path)
    if not os.path.exists(path):
        writing.check_writable(path.parent)
    return path


class PageFile:
    """A page that is made anew each time, by default in CLAWPROF_HOME."""

    def __init__(self, out: str | None, name: str) -> None:
        self._path = checked(out or str(places.home() / name))

    def write(self, content: str) -> Path:
        writing.replace(self._path, content)
        return self._path
