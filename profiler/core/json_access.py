"""Look into JSON whose shape another program decides. A missing or mistyped part reads as absent."""

import math
import sys
import unicodedata
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def get_nested(value: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def get_dict(value: Any, *path: str) -> Json:
    found = get_nested(value, *path)
    return found if isinstance(found, dict) else {}


def get_dicts(value: Any, *path: str) -> list[Json]:
    found = get_nested(value, *path)
    return [row for row in found if isinstance(row, dict)] if isinstance(found, list) else []


def get_strings(value: Any, *path: str) -> list[str]:
    found = get_nested(value, *path)
    return [word for word in found if isinstance(word, str)] if isinstance(found, list) else []


def get_string(value: Any, *path: str) -> str:
    found = get_nested(value, *path)
    return found if isinstance(found, str) else ""


def get_number(value: Any, *path: str) -> float | None:
    found = get_nested(value, *path)
    if isinstance(found, bool) or not isinstance(found, int | float) or not abs(found) <= sys.float_info.max:
        return None
    return found


def parse_number(value: object) -> float | None:
    """Read a number that a person wrote, perhaps in quotes or in full-width digits. It can be infinite or NaN."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        return float(unicodedata.normalize("NFKC", value) if isinstance(value, str) else value)
    except ValueError:
        return None
    except OverflowError:
        return math.inf


def get_count(value: Any, *path: str) -> int:
    return max(int(get_number(value, *path) or 0), 0)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy in which `change` has been applied to every string except the keys."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
