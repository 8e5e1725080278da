"""Load a metrics file, ours or hand-written, and reject one that would give a wrong score."""

import math
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...core import reading
from ...core.errors import BadInput
from ...core.format_versions import check_format_version
from ...core.json_access import Json, get_dict, get_dicts, parse_number
from ...core.record import describe_first_error
from .metrics import METRICS, compute_context_ratio
from .schema import SCHEMA_VERSION, Figures, Result

_SCORED = [metric.key for metric in METRICS if metric.scored]
CONTEXT_RATIO_INPUTS = ("initial_ctx_tokens", "actual_tok_s", "raw_tok_s")
_NUMBERS = (*Figures.model_fields, "actual_tok_s")
DIVISORS = ("ttft_ms", "tool_avg_ms", "initial_ctx_tokens", "raw_tok_s")
# These bounds are far outside any real value, but keep the score and its logarithm finite.
_SMALLEST, _LARGEST = 1e-9, 1e12


def load_result(path: Path, *, outline: bool = False) -> Result:
    """Load a metrics file. With `outline`, skip the samples and the prompt breakdown, which is several times faster."""
    text = reading.read_text(path)
    data = reading.parse_json(text, path)
    if not isinstance(data, dict):
        raise BadInput("metrics_not_object", path=path)
    check_format_version(data, SCHEMA_VERSION, path)
    if outline:
        data = {key: value for key, value in data.items() if key not in ("samples", "context")}
    else:
        _check_repeated_keys(text, path)
    _check_figures(data, path)
    _check_required_metrics(data, path)
    for index, figures in enumerate(get_dicts(data, "rounds")):
        _check_figures(figures, path, f"rounds.{index}.")
    _normalise_description(data)
    try:
        return Result.model_validate(_replace_non_finite(data))
    except ValidationError as error:
        raise BadInput("metrics_field", path=path, **describe_first_error(error)) from None


def _check_repeated_keys(text: str, path: Path) -> None:
    for pairs in reading.parse_key_value_pairs(text):
        seen: Json = {}
        for key, value in pairs:
            if key in _SCORED and str(seen.setdefault(key, value)) != str(value):
                raise BadInput("metrics_repeated", path=path, key=key)


def _check_figures(data: Json, path: Path, prefix: str = "") -> None:
    for key in _NUMBERS:
        if data.get(key) is None:
            continue
        value = parse_number(data[key])
        details = {"path": path, "key": prefix + key, "value": repr(data[key])[:40]}
        if value is None:
            raise BadInput("metrics_not_number", **details)
        if math.isnan(value) or value < 0 or value > _LARGEST or 0 < value < _SMALLEST:
            raise BadInput("metrics_out_of_range", **details)
        if value == 0 and key in DIVISORS:
            raise BadInput("metrics_zero_divisor", **details)
        if key == "recovery_rate" and value > 1:
            raise BadInput("metrics_rate", **details)
        data[key] = math.ceil(value) if key == "initial_ctx_tokens" else value


def _check_required_metrics(data: Json, path: Path) -> None:
    hand_written = data.get("schema_version") is None
    if (
        hand_written
        and data.get("context_ratio") is None
        and all(data.get(k) is not None for k in CONTEXT_RATIO_INPUTS)
    ):
        data["context_ratio"] = compute_context_ratio(*(data[key] for key in CONTEXT_RATIO_INPUTS))
    # Our files hold null for what a failed run could not measure. In a hand-written one, only the two latencies may.
    nullable = ("ttft_ms", "tool_avg_ms") if hand_written else _SCORED
    missing = [key for key in _SCORED if key not in data or (data[key] is None and key not in nullable)]
    if missing == ["context_ratio"]:
        raise BadInput("metrics_missing_ratio", path=path)
    if missing:
        raise BadInput("metrics_missing", path=path, keys=", ".join(missing))


def _normalise_description(data: Json) -> None:
    for key in ("system", "model", "tests"):
        if key in data and data[key] is None:
            del data[key]
    if isinstance(data.get("model"), str):
        data["model"] = {"name": data["model"]}
    if isinstance(data.get("notes"), str):
        data["notes"] = [data["notes"]]
    numeric = ("id", "duration_s", "total_tokens", "output_tokens", "tool_calls", "skill_count", "system_prompt_tokens")
    for part in (get_dict(data, "system"), *get_dicts(data, "tests")):
        for key in numeric:
            if isinstance(part.get(key), str) and (value := parse_number(part[key])) is not None:
                part[key] = int(value) if value.is_integer() else value


def _replace_non_finite(value: Any) -> Any:
    """Replace NaN and Infinity with None, since JSON5 allows them but JSON cannot hold them."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_replace_non_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
