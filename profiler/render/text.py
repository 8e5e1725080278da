"""The text catalogue, templates/text/*.json, in which each key has an English and a Chinese line."""

import functools
import json
import os
import re
from collections.abc import Iterable, Sequence

from ..core import paths
from ..core.errors import ClawprofError

LANGUAGES = ("en", "zh")
# Escape sequences could redraw a terminal, and direction overrides could make one figure read as another.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def locale_language() -> str:
    chosen = next((value for name in ("LC_ALL", "LC_MESSAGES", "LANG") if (value := os.environ.get(name))), "")
    return "zh" if chosen.lower().startswith("zh") else "en"


@functools.cache
def catalogue() -> dict[str, list[str]]:
    """A suite may keep its own lines in its folder."""
    files = sorted([*paths.ROOT.glob("templates/text/*.json"), *paths.ROOT.glob("profiler/suites/*/text.json")])
    return {key: lines for file in files for key, lines in json.loads(file.read_bytes()).items()}


def plain(value: object, limit: int = 600) -> str:
    """Somebody else's text, as one printable line."""
    text = str(value)
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text[:limit]) + "…" * (
        len(text) > limit
    )


def first_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + "…" * (len(names) > most)


class Translator:
    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, key: str, /, **values: object) -> str:
        line = catalogue()[key][LANGUAGES.index(self.language)]
        return line.format(**{name: plain(value) for name, value in values.items()})

    def of(self, group: str, code: object) -> str:
        """The line for a code from a file, which may be a later version's code or a person's own words."""
        return self(f"{group}.{code}") if f"{group}.{code}" in catalogue() else plain(code)

    def sentences(self, lines: Iterable[str]) -> str:
        return ("" if self.language == "zh" else " ").join(filter(None, lines))

    def problem(self, problem: ClawprofError) -> str:
        return self(f"problem.{problem.key}", **problem.values)
