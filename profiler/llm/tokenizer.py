"""Count tokens where the provider did not. Nothing here downloads unless `fetch_vocabulary` is called."""

import binascii
import functools
import hashlib
import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core import paths, writing
from ..core.errors import BadInput, Unavailable, describe_os_error

_log = logging.getLogger(__name__)

_MAX_VOCABULARY_BYTES = 8 << 20


def _describe_encoding(load: Callable[[str, str], object]) -> dict[str, Any]:
    """Return tiktoken's own description of o200k_base, with `load(url, sha256)` in place of its download."""
    from tiktoken_ext import openai_public

    download = openai_public.load_tiktoken_bpe
    openai_public.load_tiktoken_bpe = lambda url, expected_hash: load(url, expected_hash)
    try:
        return dict(openai_public.o200k_base())
    finally:
        openai_public.load_tiktoken_bpe = download


def _get_url_and_hash() -> tuple[str, str]:
    url, digest = _describe_encoding(lambda url, digest: (url, digest))["mergeable_ranks"]
    return url, digest


def _is_vocabulary(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == _get_url_and_hash()[1]


def _cached_path() -> Path:
    return paths.get_cache_dir() / "o200k_base.tiktoken"


def find_vocabulary() -> Path | None:
    """Find the vocabulary file and check its hash. A wrong CLAWPROF_VOCABULARY is an error; a bad cache is ignored."""
    named = paths.get_env_path("CLAWPROF_VOCABULARY")
    path = named or _cached_path()
    try:
        with path.open("rb") as file:
            genuine = _is_vocabulary(file.read(_MAX_VOCABULARY_BYTES))
    except OSError as error:
        if named:
            raise BadInput("vocabulary_unreadable", path=path, reason=describe_os_error(error)) from error
        return None
    if named and not genuine:
        raise BadInput("vocabulary_wrong", path=path)
    return path if genuine else None


def download_vocabulary(limit_s: float, url: str | None = None) -> Path:
    """Download the vocabulary into the cache. tiktoken's own download has no limit on time or size, so it is unused."""
    from http.client import HTTPException
    from urllib.request import urlopen

    _log.debug("Downloading the vocabulary")
    deadline, data = time.monotonic() + limit_s, b""
    try:
        with urlopen(url or _get_url_and_hash()[0], timeout=limit_s / 2) as response:
            while len(data) < _MAX_VOCABULARY_BYTES and (chunk := response.read1(1 << 16)):
                data += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
    except (OSError, HTTPException) as error:
        raise Unavailable("vocabulary_fetch", reason=getattr(error, "reason", error)) from error
    if not _is_vocabulary(data):
        raise Unavailable("vocabulary_fetch", reason="SHA-256 mismatch")
    writing.write_atomically(_cached_path(), data)
    return _cached_path()


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / 4)


class TokenCounter:
    """Counts tokens with o200k_base if its vocabulary is on disk, and otherwise as UTF-8 bytes / 4."""

    def __init__(self) -> None:
        self._path = find_vocabulary()
        self.method = "o200k_base" if self._path else "bytes/4"

    @functools.cached_property
    def _tokens(self) -> list[bytes]:
        """The vocabulary's tokens, in the order of their ranks."""
        assert self._path is not None
        with self._path.open("rb") as file:
            return [binascii.a2b_base64(row.partition(b" ")[0]) for row in file]

    def count_each(self, texts: list[str]) -> list[int]:
        if not self._path or not any(texts):
            return [estimate_tokens(text) for text in texts]
        import tiktoken

        # The whole vocabulary would double the recorder's memory. Only tokens that occur in a text affect its count.
        texts = [text.encode(errors="replace").decode() for text in texts]
        data = "".join(texts).encode()
        seen = {data[at : at + size] for size in (2, 3, 4) for at in range(len(data))}
        ranks = {t: rank for rank, t in enumerate(self._tokens) if (t[:4] in seen and t[-4:] in seen) or len(t) == 1}
        encoding = tiktoken.Encoding(**_describe_encoding(lambda _url, _digest: ranks))
        return [len(encoding.encode_ordinary(text)) for text in texts]

    def __call__(self, text: str) -> int:
        return self.count_each([text])[0]
