"""Reads the work that an agent left. Nothing here raises: a missing or unreadable file reads as empty."""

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

from ._values import to_alphanumeric

_MAX_BYTES = 4 << 20
_RUN_TIMEOUT_S = 10
_ENCODINGS = ("utf-8", "utf-16", "gb18030", "big5", "cp932", "cp1252")


def decode_text(data: bytes) -> str:
    """Decode text whose encoding is unknown.

    chardet misjudges a few non-ASCII words in mostly ASCII text, so it is given only the non-ASCII words.
    """
    if data.decode(errors="ignore").encode() == data:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    is_wide = b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff"))
    sample = data if is_wide else b" ".join(re.findall(rb"(?:[A-Za-z]?[\x80-\xff][0-~]?)+", data))
    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return data.decode(found["encoding"] or "utf-8", "replace").lstrip("\ufeff").replace("\r\n", "\n")


def _normalize_without_unit(name: str) -> str:
    """Reduce a key or header to letters and digits, leaving out any unit in brackets or after a slash."""
    return to_alphanumeric(re.sub(r"[(（\[【][^()（）\[\]【】]*[)）\]】]|[/／_ ](?:元|天|%)\W*$", "", name))


class _LenientDict(dict[str, Any]):
    """This dictionary finds a key however it was spelled, and returns None for a missing one."""

    def __missing__(self, key: str) -> Any:
        found = (
            value
            for form in (to_alphanumeric, _normalize_without_unit)
            for name, value in self.items()
            if form(name) == to_alphanumeric(key)
        )
        return next(found, None)


def _make_lenient(value: Any) -> Any:
    if isinstance(value, dict):
        return _LenientDict({key: _make_lenient(item) for key, item in value.items()})
    return [_make_lenient(item) for item in value] if isinstance(value, list) else value


def _generate_json_candidates(text: str) -> Iterator[str]:
    half_width = unicodedata.normalize("NFKC", text)
    for variant in (text, half_width, re.sub("[“”]", '"', half_width)):
        yield variant[variant.find("{") : variant.rfind("}") + 1]


@dataclass(frozen=True)
class Work:
    folder: Path
    reply: str = ""
    tools: tuple[str, ...] = ()  # The agent called these, in this order.

    def text(self, name: str) -> str:
        with suppress(OSError):
            if (path := self.folder / name).is_file():
                with path.open("rb") as file:
                    return decode_text(file.read(_MAX_BYTES))
        return ""

    def json(self, name: str) -> dict[str, Any]:
        """Return the JSON object in the file. It may be inside a code fence or use full-width punctuation."""
        for variant in _generate_json_candidates(self.text(name)):
            with suppress(pyjson5.Json5Exception, ValueError):
                return _LenientDict(_make_lenient(pyjson5.decode(variant, maxdepth=32)))
        return _LenientDict()

    def table(self, name: str, column: str) -> list[dict[str, Any]]:
        """Return the rows of the CSV or Markdown table that has `column` among its headers."""
        lines = self.text(name).replace("\0", "").splitlines()

        def find_delimiter(line: str) -> str | None:
            delimiter = max(",|\t;，", key=line.count)
            named = (
                form(cell) for cell in line.split(delimiter) for form in (to_alphanumeric, _normalize_without_unit)
            )
            return delimiter if to_alphanumeric(column) in named else None

        # A title or a sentence above the table may name the column too.
        found = {at: d for at, line in enumerate(lines[:500]) if (d := find_delimiter(line))}
        header_index = max(
            found, key=lambda at: (found[at] in "".join(lines[at + 1 : at + 2]), at + 1 not in found), default=0
        )
        delimiter = found.get(header_index)
        body = lines[header_index:] if delimiter else []
        if delimiter == "|":
            body = [row.strip().strip("|") for row in takewhile(lambda row: "|" in row, body)]
        with suppress(csv.Error, ValueError):
            headers, *rows = csv.reader(io.StringIO("\n".join(body)), delimiter=delimiter or ",")
            return [
                _LenientDict(zip(headers, map(str.strip, row), strict=False))
                for row in rows
                if to_alphanumeric("".join(row))
            ]
        return []

    def run(self, command: str, stdin: str | bytes = "") -> subprocess.CompletedProcess[str]:
        """Run a shell command in the workspace. After 10 seconds it is killed, and its `returncode` is negative."""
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
