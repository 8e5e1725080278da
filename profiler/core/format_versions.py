"""A stored file names its format's version. Every earlier version opens, and a later one is refused."""

from .errors import BadInput
from .json_access import get_nested, parse_number


def check_format_version(content: object, known: int, place: object) -> None:
    """Refuse a file of a later format. Call this first, since other checks would give misleading errors on one."""
    version = get_nested(content, "schema_version")
    if (parse_number(version) or 0) > known:
        raise BadInput("newer_format", path=place, version=version, known=known)
