"""Keys for another machine, which gets only the names of the variables that hold them there."""

import re
from collections.abc import Mapping
from typing import Any

from ...core.errors import Unavailable
from ...core.json_access import get_string

# With `:-unused`, the variable may be left unset.
_REFERENCE = re.compile(r"\$\{([A-Z_][A-Z0-9_]*)(:-unused)?\}")
_WHOLE = re.compile(rf"(\w{{1,12}} )?{_REFERENCE.pattern}")
_KEY_NAME = re.compile("KEY|TOKEN|SECRET")
_SHORTEST_KEY = 8  # Anything shorter may equal some variable by chance.


def to(variable: str, *, optional: bool = False) -> str:
    return f"${{{variable}{':-unused' * optional}}}"


def names_in(text: str) -> list[str]:
    return [name for name, _ in _REFERENCE.findall(text)]


def of(value: Any, env: Mapping[str, str]) -> str | None:
    """The reference that a setting is, or was before its variable was filled in. None for a key that is written out."""
    if not isinstance(value, str):
        value = to(get_string(value, "id")) if get_string(value, "source") == "env" else ""
    if re.fullmatch(r"\$[A-Z_][A-Z0-9_]*", value) or (value.isupper() and value in env):
        value = to(value.lstrip("$"))
    scheme, _, key = value.strip().rpartition(" ")
    holders = sorted(name for name in env if key and env[name].strip() == key)
    if names := [name for name in holders if _KEY_NAME.search(name)] or holders * (len(key) >= _SHORTEST_KEY):
        value = f"{scheme} {to(names[0])}".lstrip()
    return value if _WHOLE.fullmatch(value) else None


def filled(text: str, env: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        if not (key := env.get(found[1], "").strip()) and not found[2]:
            raise Unavailable("worker_no_key", name=found[1])
        return key or "unused"

    return _REFERENCE.sub(value, text)
