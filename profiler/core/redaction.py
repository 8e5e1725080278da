"""Keep keys out of what is stored and shown."""

from collections.abc import Iterable

REDACTED = "[redacted]"


def redacted(text: str, keys: Iterable[str], *, is_error: bool = False) -> str:
    """A word such as "anything", which some local servers take for a key, is cut only out of an error."""
    for key in keys:
        for part in (key, *key.split()[-1:]):  # With and without "Bearer".
            is_no_word = len(part) >= 8 and not part.replace("-", "").isalpha() and not part.isdecimal()
            if len(part) >= 16 or is_no_word or (is_error and len(part) >= 4):
                text = text.replace(part, REDACTED)
    return text
