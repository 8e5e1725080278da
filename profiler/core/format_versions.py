"""A stored file names its format's version. Every earlier version opens, and a later one is refused."""

from .errors import BadInput
from .json_access import as_number, dig


def refuse_newer(content: object, known: int, place: object) -> None:
    """Before anything else is checked, since a later format may fail in ways that would mislead."""
    version = dig(content, "schema_version")
    if (as_number(version) or 0) > known:
        raise BadInput("newer_format", path=place, version=version, known=known)
