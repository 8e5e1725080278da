"""Create experiments' folders. They are kept apart from results, since a copy's score is not part of the trend."""

import itertools
from datetime import datetime
from pathlib import Path

from ..core import paths, writing

SCHEMA_VERSION = 1


def _get_root() -> Path:
    return paths.get_home_dir() / "experiments"


def check_writable() -> None:
    writing.check_writable(_get_root())


def create_folder(kind: str) -> Path:
    stem = f"{kind}_{datetime.now():%Y%m%d_%H%M%S}"
    folders = (_get_root() / (f"{stem}_{number}" if number > 1 else stem) for number in itertools.count(1))
    with writing.report_write_errors(_get_root()):
        while True:
            try:
                (folder := next(folders)).mkdir(parents=True)
            except FileExistsError:
                continue
            return folder
