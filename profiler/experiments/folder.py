"""An experiment's files. They are apart from the results, since a copy's score is no point of the user's trend."""

import itertools
from datetime import datetime
from pathlib import Path

from ..core import paths, writing

SCHEMA_VERSION = 1


def _root() -> Path:
    return paths.home() / "experiments"


def check_writable() -> None:
    writing.check_writable(_root())


def new(kind: str) -> Path:
    stem = f"{kind}_{datetime.now():%Y%m%d_%H%M%S}"
    folders = (_root() / (f"{stem}_{number}" if number > 1 else stem) for number in itertools.count(1))
    with writing.writing_to(_root()):
        while True:
            try:
                (folder := next(folders)).mkdir(parents=True)
            except FileExistsError:
                continue
            return folder
