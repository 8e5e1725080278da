"""The kinds of suite. No other shared module imports one, and this one does so only when it is asked for.

A suite's folder may also hold `options.py`, with options of its own, and `text.json`, with its lines of text.
"""

import functools
import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import BadInput
from .run_options import SuiteOptions

if TYPE_CHECKING:
    from .suite import Suite

_SUITES = {
    "pinchbench": "pinchbench.pinchbench_suite:PinchBenchSuite",
    "qwenclaw": "pinchbench.qwenclaw_suite:QwenClawSuite",
    "zh": "seeded.seeded_suite:ChineseSuite",
    "cua": "cua.cua_suite:ComputerUseSuite",
    "mine": "mine.mine_suite:MineSuite",
}
_FOLDER_SUITE = "seeded.seeded_suite:FolderSuite"
NAMES = tuple(_SUITES)
DEFAULT_TO_PREPARE, DEFAULT_TO_CHECK = "pinchbench", "zh"


@functools.cache
def load(name: str) -> "Suite[Any]":
    """Return the suite that a run names. An unknown name is taken for a folder's, so that every stored run opens."""
    module, _, class_name = _SUITES.get(name, _FOLDER_SUITE).partition(":")
    suite: Suite[Any] = getattr(importlib.import_module(f".{module}", __package__), class_name)(name)
    return suite


def find(given: str) -> "Suite[Any]":
    """Return the suite for a name or a folder that the user gave. A folder never passes for one of our suites."""
    if given in NAMES:
        return load(given)
    if not os.path.isdir(given):
        raise BadInput("unknown_suite", name=given, known=", ".join(NAMES))
    return load(name_folder_suite(Path(given).name))


def name_folder_suite(folder: str) -> str:
    return f"{folder}-own" if folder.lower() in NAMES else folder


@functools.cache
def load_option_types() -> list[type[SuiteOptions]]:
    """Import every suite's `options.py`, but not the suite itself."""
    found = [SuiteOptions]
    for folder in dict.fromkeys(place.partition(".")[0] for place in _SUITES.values()):
        if (Path(__file__).parent / folder / "options.py").exists():
            members = vars(importlib.import_module(f".{folder}.options", __package__)).values()
            found += [each for each in members if type(each) is type(SuiteOptions) and issubclass(each, SuiteOptions)]
    return found
