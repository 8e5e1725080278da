"""Read text, JSON and YAML as people really save them."""

import codecs
import json
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyjson5

from .problems import BadInput, os_reason
from .shapes import Json, table

MAX_BYTES = 20 * 1024 * 1024
MAX_YAML_CHARS = 1 << 20
MAX_DEPTH = 64

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[^\n]*", re.MULTILINE)


def read_text(path: Path, max_bytes: int = MAX_BYTES, *, damaged: bool = False) -> str:
    """A file that may be `damaged` is one that we wrote as UTF-8, and that may break off inside a character."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except FileNotFoundError:
        raise BadInput("file_missing", path=path) from None
    except OSError as error:
        raise BadInput("file_unreadable", path=path, reason=os_reason(error)) from error
    if len(data) > max_bytes:
        raise BadInput("file_too_large", path=path, limit=max_bytes >> 20)
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding, "replace" if damaged else "strict")
        except UnicodeDecodeError:
            continue
        return text.lstrip("\ufeff").rstrip("\x00\x1a").replace("\r\n", "\n").replace("\r", "\n")
    raise BadInput("file_encoding", path=path)


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return (encoding,)
    # Without a mark, UTF-16 shows in the zero byte of an ASCII first character.
    if data[1:2] == b"\0":
        return ("utf-16-le",)
    if data[:1] == b"\0":
        return ("utf-16-be",)
    return ("utf-8", "gb18030")


def read_json(path: Path, max_bytes: int = MAX_BYTES) -> Any:
    """JSON or JSON5, bare or in a Markdown fence."""
    return parse_json(read_text(path, max_bytes), path)


def object_or_empty(path: Path) -> Json:
    """Of a file that a program wrote, and that may be absent."""
    with suppress(OSError, ValueError):
        return table(json.loads(path.read_bytes()))
    return {}


def parse_json(text: str, path: Path) -> Any:
    text = _unfenced(text)
    if not text.strip():
        raise BadInput("file_empty", path=path)
    try:
        return pyjson5.decode(text, maxdepth=MAX_DEPTH)
    except pyjson5.Json5NestingTooDeep:
        raise BadInput("file_too_deep", path=path, limit=MAX_DEPTH) from None
    except pyjson5.Json5EOF:
        raise BadInput("file_cut_short", path=path) from None
    except (pyjson5.Json5Exception, ValueError) as error:
        # Only the position is passed on: the library's message can quote a config's secrets.
        near = re.search(r"near (\d+)", str(getattr(error, "message", "")))
        offset = max(int(near[1]) - 1, 0) if near else 0
        line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
        raise BadInput("file_syntax", path=path, line=line, column=column) from None


def written_pairs(text: str) -> list[list[tuple[str, Any]]]:
    """Each object's keys and values, repeats included. Of strict JSON only: the JSON5 parser cannot give them."""
    objects: list[list[tuple[str, Any]]] = []
    with suppress(ValueError):
        json.loads(text, object_pairs_hook=objects.append)
    return objects


def parse_yaml(text: str, path: Path, *, as_words: bool = False) -> Any:
    """With `as_words` each value stays as it was typed, so that `off` is no boolean and `1.10` no number."""
    import yaml

    if len(text) > MAX_YAML_CHARS:
        raise BadInput("file_too_large", path=path, limit=MAX_YAML_CHARS >> 20)
    # As it comes out of a chat or a web page.
    text = _unfenced(text) if text.lstrip().startswith("```") else text
    text = text.replace("\xa0", " ") if as_words else text
    loader = yaml.BaseLoader if as_words else yaml.SafeLoader
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise BadInput("file_too_deep", path=path, limit=MAX_DEPTH)
            if isinstance(event, yaml.AliasEvent):  # A few lines of them can stand for gigabytes.
                raise BadInput("yaml_alias", path=path, name=event.anchor)
        root = yaml.compose(text, loader)
        names = [str(key.value) for key, _ in root.value] if isinstance(root, yaml.MappingNode) else []
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise BadInput("yaml_repeated", path=path, key=repeated[0])
        return yaml.load(text, loader)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # The last three from a wrong tag.
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise BadInput("yaml_syntax", path=path, line=line) from None


def _unfenced(text: str) -> str:
    """The first fenced block, padded so that line numbers stay true."""
    opening = None if text.lstrip().startswith(("{", "/")) else _FENCE.search(text)
    if not opening:
        return text
    closing = _FENCE.search(text, opening.end())
    body = text[opening.end() : closing.start()] if closing else text[opening.end() :].rstrip().removesuffix("```")
    return "\n" * text.count("\n", 0, opening.end()) + body
