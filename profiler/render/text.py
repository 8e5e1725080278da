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
    """Load every line, including those that a suite keeps in its own folder."""
    files = sorted([*paths.ROOT.glob("templates/text/*.json"), *paths.ROOT.glob("profiler/suites/*/text.json")])
    merged: dict[str, list[str]] = {}
    for file in files:
        for key, lines in json.loads(file.read_bytes()).items():
            if key in merged or not isinstance(lines, list) or len(lines) != len(LANGUAGES):
                raise ValueError(f"{file}: {key} has to be a new key, with a list of an English and a Chinese line.")
            merged[key] = lines
    return merged


def plain(value: object, limit: int = 600) -> str:
    """Turn untrusted text into one printable line of at most `limit` characters."""
    text = str(value)
    line = _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text[:limit])
    return f"{line}…" if len(text) > limit else line


def join_first(names: Sequence[str], limit: int) -> str:
    return ", ".join(names[:limit]) + ("…" if len(names) > limit else "")


class Translator:
    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, key: str, /, **values: object) -> str:
        line = catalogue()[key][LANGUAGES.index(self.language)]
        return line.format(**{name: plain(value) for name, value in values.items()})

    def of(self, group: str, code: object) -> str:
        """Translate a code from a file. An unknown one, from a later version or a person, is shown as it is."""
        return self(f"{group}.{code}") if f"{group}.{code}" in catalogue() else plain(code)

    def retranslate(self, key: str, stored: str) -> str:
        """Translate a line that was stored in words, in either language. One with other words is shown as it is."""
        for line in catalogue().get(key, []):
            names = re.findall(r"{(\w+)}", line)
            if found := re.fullmatch("(.*?)".join(map(re.escape, re.split(r"{\w+}", line))), stored[:1000]):
                return self(key, **dict(zip(names, found.groups(), strict=True)))
        return plain(stored)

    def sentences(self, lines: Iterable[str]) -> str:
        return ("" if self.language == "zh" else " ").join(filter(None, lines))

    def problem(self, problem: ClawprofError) -> str:
        return self(f"problem.{problem.key}", **problem.values)
