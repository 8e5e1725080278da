"""What an agent left. Nothing here raises: what is missing or unreadable reads as empty."""

import csv
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import chardet
import pyjson5

from ._values import bare

_MAX_BYTES = 4 << 20
_RUN_TIMEOUT_S = 10
_ENCODINGS = ("utf-8", "utf-16", "gb18030", "big5", "cp932", "cp1252")


def decoded(data: bytes) -> str:
    """chardet misjudges a few words of any encoding that stand among ASCII, so it sees only the other words."""
    if data.decode(errors="ignore").encode() == data:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    sample = data if b"\0" in data else b" ".join(re.findall(rb"(?:[A-Za-z]?[\x80-\xff][0-~]?)+", data))
    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return data.decode(found["encoding"] or "utf-8", "replace").lstrip("\ufeff").replace("\r\n", "\n")


def _label(name: str) -> str:
    """Without a unit in brackets."""
    return bare(re.sub(r"[(（][^()（）]*[)）]", "", name))


class _Keyed(dict[str, Any]):
    """A key is found however it was spelled, and a missing one gives None."""

    def __missing__(self, key: str) -> Any:
        found = (value for form in (bare, _label) for name, value in self.items() if form(name) == bare(key))
        return next(found, None)


def _keyed(value: Any) -> Any:
    if isinstance(value, dict):
        return _Keyed({key: _keyed(item) for key, item in value.items()})
    return [_keyed(item) for item in value] if isinstance(value, list) else value


def _readings(text: str) -> Iterator[str]:
    narrow = unicodedata.normalize("NFKC", text)
    for reading in (text, narrow, re.sub("[“”]", '"', narrow)):
        yield reading[reading.find("{") : reading.rfind("}") + 1]


@dataclass(frozen=True)
class Work:
    folder: Path
    reply: str = ""

    def text(self, name: str) -> str:
        with suppress(OSError):
            if (path := self.folder / name).is_file():
                with path.open("rb") as file:
                    return decoded(file.read(_MAX_BYTES))
        return ""

    def json(self, name: str) -> dict[str, Any]:
        """The object in the file, bare or in a code fence, and with full-width punctuation if need be."""
        for reading in _readings(self.text(name)):
            with suppress(pyjson5.Json5Exception, ValueError):
                return _Keyed(_keyed(pyjson5.decode(reading, maxdepth=32)))
        return _Keyed()

    def table(self, name: str, column: str) -> list[dict[str, Any]]:
        """The rows of the CSV or Markdown table that has `column` among its headers."""
        lines = self.text(name).replace("\0", "").splitlines()

        def delimiter_of(line: str) -> str | None:
            delimiter = max(",|\t;，", key=line.count)
            named = (form(cell) for cell in line.split(delimiter) for form in (bare, _label))
            return delimiter if bare(column) in named else None

        # A title or a sentence above the table may name the column too.
        found = {at: d for at, line in enumerate(lines[:500]) if (d := delimiter_of(line))}
        place = max(
            found, key=lambda at: (found[at] in "".join(lines[at + 1 : at + 2]), at + 1 not in found), default=0
        )
        delimiter = found.get(place)
        body = lines[place:] if delimiter else []
        if delimiter == "|":
            body = [row.strip().strip("|") for row in takewhile(lambda row: "|" in row, body)]
        with suppress(csv.Error, ValueError):
            headers, *rows = csv.reader(io.StringIO("\n".join(body)), delimiter=delimiter or ",")
            return [_Keyed(zip(headers, map(str.strip, row), strict=False)) for row in rows if bare("".join(row))]
        return []

    def run(self, command: str, stdin: str | bytes = "") -> subprocess.CompletedProcess[str]:
        """A shell command in the workspace. After 10 seconds it is killed, and its `returncode` is negative."""
        with tempfile.TemporaryDirectory() as scratch:
            path = f"/usr/local/bin:/usr/bin:/bin:{scratch}"
            if not shutil.which("python3", path=path):
                Path(scratch, "python3").symlink_to(sys.executable)
            streams = [Path(scratch, name) for name in ("in", "out", "err")]
            streams[0].write_bytes(stdin.encode() if isinstance(stdin, str) else stdin)
            env = {"PATH": path, "HOME": scratch, "LANG": "C.UTF-8", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
            with streams[0].open("rb") as given, streams[1].open("wb") as out, streams[2].open("wb") as err:
                process = subprocess.Popen(
                    ["/bin/sh", "-c", command],
                    cwd=self.folder,
                    env=env,
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
            with suppress(subprocess.TimeoutExpired):
                process.wait(_RUN_TIMEOUT_S)
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            printed = Work(Path(scratch))
            return subprocess.CompletedProcess(command, process.wait(), printed.text("out"), printed.text("err"))
