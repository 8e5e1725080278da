"""Speed results, of which a board shows one for each model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..core.json_access import Json
from ..speed.results import loading
from ..speed.results.metrics import METRICS
from ..speed.results.schema import is_simulated
from ..speed.scoring import formula

FIGURES = ("gen_tok_s", "ttft_ms", "tool_avg_ms")


@dataclass(frozen=True)
class SpeedResult:
    path: Path
    model: str  # The file's name, where it names no model.
    started: datetime | None
    score: formula.Score | None
    figures: dict[str, float | None]
    marks: list[str]


def is_result(content: Json) -> bool:
    return any(metric.scored and metric.key in content for metric in METRICS)


def load_speed(content: Json, path: Path) -> SpeedResult:
    result = loading.load_result(path, outline=content.get("schema_version") is not None)
    name, provider = str(result.model.name or ""), result.model.provider
    model = f"{provider}/{name}" if name and provider and "/" not in name else name or path.name
    flags = {
        "invalid": not result.is_valid,
        "simulated": result.model.simulated or is_simulated(model),
        "partial": result.is_partial,
        "busy": bool(result.host and result.host.busy),
        "supplied": result.run is None,
        "estimated": any(metric.scored and result.get_source(metric.key) == "estimated" for metric in METRICS),
    }
    figures = {key: result.get_value(key) for key in FIGURES}
    marks = [mark for mark, holds in flags.items() if holds]
    return SpeedResult(path, model, result.started_at, formula.compute_score(result), figures, marks)


def pick_latest(speeds: Iterable[SpeedResult]) -> dict[str, SpeedResult]:
    """Pick each model's latest result, preferring a graded one, and a dated one to a hand-written one."""

    def preference(result: SpeedResult) -> tuple[bool, bool, float, str]:
        graded = bool(result.score and result.score.grade)
        started = result.started.timestamp() if result.started else -math.inf
        return graded, result.score is not None, started, result.path.name

    return {result.model: result for result in sorted(speeds, key=preference)}
