"""Keep keys out of what is stored and shown."""

from collections.abc import Iterable

REDACTED = "[redacted]"


def redacted(text: str, keys: Iterable[str]) -> str:
    """A word such as "anything", which some local servers take for a key, must not vanish from an answer."""
    for key in keys:
        for part in (key, *key.split()[-1:]):  # With and without "Bearer".
            if len(part) >= 16 or (len(part) >= 8 and not part.replace("-", "").isalpha() and not part.isdecimal()):
                text = text.replace(part, REDACTED)
    return text
