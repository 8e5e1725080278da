"""A stored file names its format's version. Every earlier version opens, and a later one is refused."""

from .errors import BadInput
from .json_access import as_number, dig


def refuse_newer(content: object, known: int, place: object) -> None:
    """Refuse a file of a later format. Call this first, since other checks would give misleading errors on one."""
    version = dig(content, "schema_version")
    if (as_number(version) or 0) > known:
        raise BadInput("newer_format", path=place, version=version, known=known)
