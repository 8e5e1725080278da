"""A provider's prompt cache: the start of a prompt is free to read if an earlier prompt started the same way."""

import zlib

_BLOCK_BYTES = 256
_BYTES_PER_TOKEN = 4


class PrefixCache:
    def __init__(self) -> None:
        self._prefixes: set[tuple[int, int]] = set()
        self._credit = 0.0

    def read(self, prompt: str, hit_share: float) -> int:
        """Cache `prompt`, and return how many tokens were cached already. `hit_share` of calls hit, evenly spread."""
        data, checksum, cached_bytes = prompt.encode(errors="replace"), 0, 0
        for end in range(_BLOCK_BYTES, len(data), _BLOCK_BYTES):
            checksum = zlib.crc32(data[end - _BLOCK_BYTES : end], checksum)
            if (end, checksum) in self._prefixes:
                cached_bytes = end
            self._prefixes.add((end, checksum))
        hits, self._credit = divmod(self._credit + hit_share, 1)
        return cached_bytes // _BYTES_PER_TOKEN if hits else 0
