"""Refer to API keys by variable name, so that another machine gets only the names and uses its own values."""

import re
from collections.abc import Mapping
from typing import Any

from ...core.errors import Unavailable
from ...core.json_access import get_string

# With `:-unused`, the variable may be left unset.
_REFERENCE = re.compile(r"\$\{([A-Z_][A-Z0-9_]*)(:-unused)?\}")
_WHOLE_VALUE = re.compile(rf"(\w{{1,12}} )?{_REFERENCE.pattern}")
_KEY_NAME = re.compile("KEY|TOKEN|SECRET")
_MIN_KEY_LENGTH = 8  # Anything shorter may equal some variable by chance.


def format_reference(variable: str, *, optional: bool = False) -> str:
    return f"${{{variable}:-unused}}" if optional else f"${{{variable}}}"


def list_variable_names(text: str) -> list[str]:
    return [name for name, _ in _REFERENCE.findall(text)]


def find_reference(value: Any, env: Mapping[str, str]) -> str | None:
    """Return the reference that a setting is, or was before substitution. Return None for a literal key."""
    if not isinstance(value, str):
        value = format_reference(get_string(value, "id")) if get_string(value, "source") == "env" else ""
    if re.fullmatch(r"\$[A-Z_][A-Z0-9_]*", value) or (value.isupper() and value in env):
        value = format_reference(value.lstrip("$"))
    scheme, _, key = value.strip().rpartition(" ")
    matching = sorted(name for name in env if key and env[name].strip() == key)
    names = [name for name in matching if _KEY_NAME.search(name)]
    if not names and len(key) >= _MIN_KEY_LENGTH:
        names = matching
    if names:
        value = f"{scheme} {format_reference(names[0])}".lstrip()
    return value if _WHOLE_VALUE.fullmatch(value) else None


def resolve_references(text: str, env: Mapping[str, str]) -> str:
    def look_up(match: re.Match[str]) -> str:
        if not (key := env.get(match[1], "").strip()) and not match[2]:
            raise Unavailable("worker_no_key", name=match[1])
        return key or "unused"

    return _REFERENCE.sub(look_up, text)
