"""Keep keys, paths and host names out of what is stored and shown."""

import re
from collections.abc import Iterable, Iterator

REDACTED = "[redacted]"


def list_key_forms(key: str, *, is_error: bool = False) -> Iterator[str]:
    """Yield the forms of a key that have to be cut out of a text.

    Some local servers accept an ordinary word such as "anything" as a key. Such a key counts only in an error.
    """
    for part in (key, *key.split()[-1:]):  # A key may appear with or without "Bearer".
        looks_random = len(part) >= 8 and not part.replace("-", "").isalpha() and not part.isdecimal()
        if len(part) >= 16 or looks_random or (is_error and len(part) >= 4):
            yield part


def redact(text: str, keys: Iterable[str], *, is_error: bool = False) -> str:
    for key in keys:
        for form in list_key_forms(key, is_error=is_error):
            text = text.replace(form, REDACTED)
    return text


def make_model_name_public(name: str) -> str:
    """Onboarding names a custom provider after its host, and a local server may name its model by the file's path."""
    name = re.sub(r"(^|/)(?:[/~]|[A-Za-z]:[\\/]).*[\\/]", r"\1", name)
    return re.sub(r"^custom-[^/]+", "custom", name)
