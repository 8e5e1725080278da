"""A board as `--json` prints it. docs/board.md describes it for users."""

from .. import VERSION
from ..core.json_access import Json
from ..suites.summary import as_points, span
from .board import Board, Ranking
from .ranks import find_best_value
from .speed_results import SpeedResult
from .standing import PairedTest, Standing
from .tags import TagAverage

SCHEMA_VERSION = 1


def _round(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.6g}")


def _speed_json(speed: SpeedResult) -> Json:
    return {
        "model": speed.model,
        "path": str(speed.path),
        "started": speed.started and speed.started.isoformat(timespec="seconds"),
        "score": speed.score and speed.score.value,
        "grade": speed.score and speed.score.grade,
        "valid": "invalid" not in speed.marks,
        **speed.figures,
        "marks": speed.marks,
    }


def _versus_json(versus: PairedTest) -> Json:
    return {
        "label": versus.label,
        "paired": versus.paired,
        "score_delta": versus.shift and as_points(versus.shift.value),
        "interval": span(versus.shift, lowest=-1),
        "significant": versus.significant,
    }


def _run_json(standing: Standing) -> Json:
    entry, spending = standing.entry, standing.entry.spending
    return {
        "rank": standing.rank,
        "label": standing.label,
        "model": entry.model,
        "run_name": entry.name,
        "path": str(entry.path),
        "started": entry.started,
        "score": standing.score,
        "interval": standing.interval,
        "versus": standing.versus and _versus_json(standing.versus),
        "graded": entry.graded,
        "planned": entry.planned,
        "marks": standing.marks,
        "tags": standing.tags,
        "judge": entry.setup.get("judge"),
        "openclaw": entry.setup.get("openclaw"),
        "time_per_attempt_s": _round(standing.get_axis_value("time")),
        "tokens_per_attempt": round(spending.usage.tokens / spending.counted) if spending.has_tokens else None,
        "price_per_attempt": _round(standing.get_axis_value("price")),
        "price_source": standing.cost and standing.cost.source,
        "fronts": standing.fronts,
        "speed": standing.speed and _speed_json(standing.speed),
        **standing.dimensions,
        "tasks": {task.id: as_points(entry.means.get(task.id)) for task in entry.tasks},
    }


def _average_json(average: TagAverage) -> Json:
    return {
        "name": average.name,
        "models": average.models,
        "score": average.score,
        "time_per_attempt_s": _round(average.axis_means["time"]),
        "timed_models": average.model_counts["time"],
        "price_per_attempt": _round(average.axis_means["price"]),
        "priced_models": average.model_counts["price"],
        "marks": average.marks,
        **average.dimensions,
    }


def _ranking_json(ranking: Ranking) -> Json:
    return {
        "suite": ranking.suite,
        "dataset": ranking.dataset,
        "differences": ranking.differences,
        "best_value": (best := find_best_value(ranking.scored)) and best.label,
        "runs": list(map(_run_json, ranking.standings)),
        "tags": list(map(_average_json, ranking.averages)),
    }


def as_json(board: Board) -> Json:
    return {
        "schema_version": SCHEMA_VERSION,
        "clawprof": VERSION,
        "currency": board.pricing.currency,
        "rate": board.pricing.rate,
        "rankings": list(map(_ranking_json, board.rankings)),
        "speed": [_speed_json(speed) | {"tags": board.tags[speed.model]} for speed in board.other_speeds],
        "skipped": [str(path) for path, _ in board.sources.skipped],
    }
