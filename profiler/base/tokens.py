"""Count tokens where the provider did not. Nothing here downloads unless `fetch_vocabulary` is called."""

import base64
import functools
import hashlib
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import places, writing
from .problems import BadInput, Unavailable, os_reason

_MAX_VOCABULARY_BYTES = 8 << 20


def _definition(load: Callable[[str, str], object]) -> dict[str, Any]:
    """tiktoken's own description of o200k_base, with `load(url, sha256)` in place of its download."""
    from tiktoken_ext import openai_public

    download = openai_public.load_tiktoken_bpe
    openai_public.load_tiktoken_bpe = lambda url, expected_hash: load(url, expected_hash)
    try:
        return dict(openai_public.o200k_base())
    finally:
        openai_public.load_tiktoken_bpe = download


def _published() -> tuple[str, str]:
    url, digest = _definition(lambda url, digest: (url, digest))["mergeable_ranks"]
    return url, digest


def _is_vocabulary(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == _published()[1]


def _cached_path() -> Path:
    return places.cache() / "o200k_base.tiktoken"


def vocabulary() -> Path | None:
    """The hash-checked vocabulary file. A wrong CLAWPROF_VOCABULARY is an error; a damaged cache is ignored."""
    named = places.from_env("CLAWPROF_VOCABULARY")
    path = named or _cached_path()
    try:
        with path.open("rb") as file:
            genuine = _is_vocabulary(file.read(_MAX_VOCABULARY_BYTES))
    except OSError as error:
        if named:
            raise BadInput("vocabulary_unreadable", path=path, reason=os_reason(error)) from error
        return None
    if named and not genuine:
        raise BadInput("vocabulary_wrong", path=path)
    return path if genuine else None


def fetch_vocabulary(limit_s: float, url: str | None = None) -> Path:
    from http.client import HTTPException
    from urllib.request import urlopen

    deadline, data = time.monotonic() + limit_s, b""
    try:
        with urlopen(url or _published()[0], timeout=limit_s / 2) as response:
            while len(data) < _MAX_VOCABULARY_BYTES and (chunk := response.read1(1 << 16)):
                data += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
    except (OSError, HTTPException) as error:
        raise Unavailable("vocabulary_fetch", reason=getattr(error, "reason", error)) from error
    if not _is_vocabulary(data):
        raise Unavailable("vocabulary_fetch", reason="SHA-256 mismatch")
    writing.replace(_cached_path(), data)
    return _cached_path()


def by_bytes(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / 4)


class Counter:
    """o200k_base where its vocabulary is at hand, else UTF-8 bytes / 4."""

    def __init__(self) -> None:
        self._path = vocabulary()
        self.method = "o200k_base" if self._path else "bytes/4"

    @functools.cached_property
    def _encode(self) -> Callable[[str], list[int]]:
        import tiktoken

        assert self._path is not None
        with self._path.open("rb") as file:
            ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, file)}
        return tiktoken.Encoding(**_definition(lambda _url, _digest: ranks)).encode_ordinary

    def __call__(self, text: str) -> int:
        if self._path and text:
            return len(self._encode(text))
        return by_bytes(text)
