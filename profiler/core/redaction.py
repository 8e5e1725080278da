"""Keep keys, paths and host names out of what is stored and shown."""

import re
from collections.abc import Iterable

REDACTED = "[redacted]"


def redact(text: str, keys: Iterable[str], *, is_error: bool = False) -> str:
    """Replace each key in `text`.

    Some local servers accept an ordinary word such as "anything" as a key. Such a key is replaced only in an error.
    """
    for key in keys:
        for part in (key, *key.split()[-1:]):  # A key may appear with or without "Bearer".
            looks_random = len(part) >= 8 and not part.replace("-", "").isalpha() and not part.isdecimal()
            if len(part) >= 16 or looks_random or (is_error and len(part) >= 4):
                text = text.replace(part, REDACTED)
    return text


def make_model_name_public(name: str) -> str:
    """Onboarding names a custom provider after its host, and a local server may name its model by the file's path."""
    name = re.sub(r"(^|/)(?:[/~]|[A-Za-z]:[\\/]).*[\\/]", r"\1", name)
    return re.sub(r"^custom-[^/]+", "custom", name)
