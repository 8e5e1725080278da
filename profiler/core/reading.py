"""Read text, JSON and YAML as people really save them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyjson5

from .errors import BadInput, describe_os_error
from .json_access import Json, get_dict

MAX_BYTES = 20 * 1024 * 1024
MAX_YAML_CHARS = 1 << 20
MAX_DEPTH = 64

# With fewer candidates, chardet needs fewer characters to tell them apart.
_ENCODINGS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252")
_NON_ASCII_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]{0,20}(?:[\x80-\xff][0-~]?)+[A-Za-z]{0,20}")
_MIN_SAMPLE_BYTES = 5  # One or two Chinese characters can be mistaken for Big5 or Korean.
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[^\n]*", re.MULTILINE)


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except FileNotFoundError:
        raise BadInput("file_missing", path=path) from None
    except OSError as error:
        raise BadInput("file_unreadable", path=path, reason=describe_os_error(error)) from error
    if len(data) > max_bytes:
        raise BadInput("file_too_large", path=path, limit=max_bytes >> 20)
    return data


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    data = read_bytes(path, max_bytes)
    try:
        text = data.decode(encoding := _detect_encoding(data))
    except (UnicodeDecodeError, LookupError):
        raise BadInput("file_encoding", path=path) from None
    # Big5 that is read as GB18030 gives many private-use characters, which real Chinese text does not have.
    if encoding == "gb18030" and re.search("[\ue000-\uf8ff]", text):
        raise BadInput("file_encoding", path=path)
    return text.lstrip("\ufeff").rstrip("\x00\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _detect_encoding(data: bytes) -> str:
    """Return the name of the encoding, or an empty string if it cannot be told.

    chardet misjudges a few words of any encoding that stand among JSON's ASCII, so it is given only those words.
    """
    is_wide = b"\0" in data.rstrip(b"\0")
    if not is_wide and data.decode(errors="ignore").encode() == data:
        return "utf-8"
    import chardet

    sample = data if is_wide else b" ".join(_NON_ASCII_WORD.findall(data))
    options: Json = {"include_encodings": _ENCODINGS, "no_match_encoding": "gb18030", "compat_names": False}
    found = chardet.detect(sample, max_bytes=len(sample), **options)["encoding"] or ""
    return found if len(sample) >= _MIN_SAMPLE_BYTES or found in ("gb18030", "cp1252") else ""


def read_json(path: Path, max_bytes: int = MAX_BYTES) -> Any:
    """Read JSON or JSON5, which may be inside a Markdown fence."""
    return parse_json(read_text(path, max_bytes), path)


def read_object_or_empty(path: Path) -> Json:
    """Read a JSON object that a program wrote. A missing or damaged file reads as an empty object."""
    with suppress(OSError, ValueError):
        return get_dict(json.loads(path.read_bytes()))
    return {}


def parse_json(text: str, path: Path) -> Any:
    text = _strip_fence(text)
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


def parse_key_value_pairs(text: str) -> list[list[tuple[str, Any]]]:
    """List each object's keys and values, with repeats. This needs strict JSON, as the JSON5 parser drops repeats."""
    objects: list[list[tuple[str, Any]]] = []
    with suppress(ValueError):
        json.loads(text, object_pairs_hook=objects.append)
    return objects


@contextmanager
def _open_yaml(text: str, path: Path, *, as_words: bool) -> Iterator[tuple[str, Any]]:
    """Yield the text and the loader for it, once it is known to be safe to load."""
    import yaml

    if len(text) > MAX_YAML_CHARS:
        raise BadInput("file_too_large", path=path, limit=MAX_YAML_CHARS >> 20)
    # Text that was copied from a chat or a web page may have a fence or no-break spaces.
    text = _strip_fence(text) if text.lstrip().startswith("```") else text
    text = text.replace("\xa0", " ") if as_words else text
    loader = yaml.BaseLoader if as_words else yaml.SafeLoader
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise BadInput("file_too_deep", path=path, limit=MAX_DEPTH)
            if isinstance(event, yaml.AliasEvent):  # A few lines of aliases can expand to gigabytes.
                raise BadInput("yaml_alias", path=path, name=event.anchor)
        yield text, loader
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # A wrong tag raises the last three.
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise BadInput("yaml_syntax", path=path, line=line) from None


def compose_yaml(text: str, path: Path) -> Any:
    """Return the root node, or None for an empty text. Each node knows its line, and each value is a string."""
    import yaml

    with _open_yaml(text, path, as_words=True) as opened:
        return yaml.compose(*opened)


def parse_yaml(text: str, path: Path, *, as_words: bool = False) -> Any:
    """Parse YAML. With `as_words`, each value stays a string, so that `off` and `1.10` are kept as they were typed."""
    import yaml

    with _open_yaml(text, path, as_words=as_words) as opened:
        root = yaml.compose(*opened)
        names = [str(key.value) for key, _ in root.value] if isinstance(root, yaml.MappingNode) else []
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise BadInput("yaml_repeated", path=path, key=repeated[0])
        return yaml.load(*opened)


def _strip_fence(text: str) -> str:
    """Return the first fenced block, if there is one, padded with empty lines so that line numbers stay true."""
    opening = None if text.lstrip().startswith(("{", "/")) else _FENCE.search(text)
    if not opening:
        return text
    closing = _FENCE.search(text, opening.end())
    body = text[opening.end() : closing.start()] if closing else text[opening.end() :].rstrip().removesuffix("```")
    return "\n" * text.count("\n", 0, opening.end()) + body
