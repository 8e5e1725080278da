"""Write a result as a baseline: a metrics file that is short enough to review in a diff."""

import json
from itertools import groupby
from typing import Any

from ...core.json_access import Json, get_dict, get_dicts
from ...core.redaction import make_model_name_public
from ..scoring.formula import compute_score
from .schema import GENERATION, Figures, Result, Sample

_ORDER = (
    *("schema_version", "score", "grade", *Figures.model_fields, "partial", "notes", "model", "system", "tests"),
    *("rounds", "setup", "context", "run", "host", "sources", "unknown", "samples"),
)
# Each of their members has a line. Any other value is written on one line.
_UNFOLDED = {"", "model", "system", "tests", "rounds", "setup", "workspace_file_bytes", "context", "parts", "samples"}
_MODEL_KEYS = {"model", "answered_by", "requested", "provider", "fallbacks"}


def _round_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _round_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_round_floats(item) for item in value]
    return round(value) if isinstance(value, float) else value


def _shorten_sample(sample: Sample) -> Json:
    """Keep what comparison, findings and the timelines read, in whole milliseconds."""
    unread = {"decoded_tokens", "decode_tok_s", *([] if sample.test == GENERATION else ["shown"])}
    kept = sample.model_dump(mode="json", exclude_defaults=True, exclude={"turn": {"calls": {"__all__": unread}}})
    return dict(_round_floats(kept))


def _hide_hosts(value: Any, is_model: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            key: _hide_hosts(item, key in _MODEL_KEYS or (is_model and key == "name")) for key, item in value.items()
        }
    if isinstance(value, list):
        return [_hide_hosts(item, is_model) for item in value]
    return make_model_name_public(value) if is_model and isinstance(value, str) else value


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _format(value: Any, key: str = "", indent: str = "") -> str:
    if key not in _UNFOLDED or not value or not isinstance(value, dict | list):
        return _dump(value)
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{_dump(name)}: {_format(item, name, inner)}" for name, item in value.items()]
    elif key == "parts" and get_dicts({key: value}, key) == value:  # A set-up may have hundreds of skills and tools.
        by_line = groupby(value, lambda part: (part.get("kind"), part.get("kind") == "file" and part.get("name")))
        lines = [", ".join(map(_dump, parts)) for _, parts in by_line]
    else:
        lines = list(map(_dump, value))
    opening, closing = ("{", "}") if isinstance(value, dict) else ("[", "]")
    return opening + ",".join(f"\n{inner}{line}" for line in lines) + f"\n{indent}{closing}"


def format_baseline(result: Result) -> str:
    """`score` and `grade` are for the reader. They are always computed again from the metrics."""
    content, score = result.to_json(), compute_score(result)
    if result.run:
        content = _hide_hosts(content | {"samples": [_shorten_sample(sample) for sample in result.samples]})
        for names in ("skills", "plugins", "mcp_servers"):
            get_dict(content, "setup").get(names, []).sort()
    content |= {"score": score and score.value, "grade": score and score.grade}
    return _format({key: content[key] for key in (*_ORDER, *content) if key in content}) + "\n"
