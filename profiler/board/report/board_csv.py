"""Write a board as CSV."""

import csv
import io
import unicodedata

from ...core.json_access import Json
from ...render.text import plain
from .board_view import BoardView
from .notes import RankingNotes

_COLUMNS = (
    *("suite", "dataset", "rank", "label", "model", "score", "interval_low", "interval_high", "graded", "planned"),
    *("time_per_attempt_s", "tokens_per_attempt", "price_per_attempt", "currency", "price_source"),
    *("speed_score", "speed_marks", "tags", "judge", "openclaw", "run_name", "started", "marks", "notes"),
)
_DIMENSIONS = ("categories", "kinds", "difficulties", "parts")


def _format_cell(value: object) -> object:
    """Format a cell. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    if isinstance(value, list):
        value = ", ".join(value)
    if not isinstance(value, str):
        return value
    text = plain(value, 30_000)
    risky = value.startswith(("\t", "\r")) or unicodedata.normalize("NFKC", text).lstrip().startswith(tuple("=+-@"))
    return f"'{text}" if risky else text


def _speed_columns(speed: Json | None) -> Json:
    return {"speed_score": speed["score"], "speed_marks": speed["marks"]} if speed else {}


def as_csv(view: BoardView) -> bytes:
    """Write one table, in which each row explains its own marks. Excel needs the byte order mark to read UTF-8."""
    rows: list[Json] = []
    columns = dict.fromkeys(_COLUMNS)
    for ranking, content in zip(view.board.rankings, view.content["rankings"], strict=True):
        notes = RankingNotes(ranking, view.say)
        for standing, run in zip(ranking.standings, content["runs"], strict=True):
            scores = {
                f"{dimension}.{name}": score for dimension in _DIMENSIONS for name, score in run[dimension].items()
            }
            columns |= dict.fromkeys(scores)
            low, high = run["interval"] or (None, None)
            own = {"suite": ranking.suite, "dataset": ranking.dataset, "interval_low": low, "interval_high": high}
            own |= {"currency": view.content["currency"], "notes": " | ".join(notes.describe_run(standing))}
            rows.append(run | own | scores | _speed_columns(run["speed"]))
    for speed in view.content["speed"]:
        rows.append(
            {
                "label": speed["model"],
                **{key: speed[key] for key in ("model", "started", "tags")},
                **_speed_columns(speed),
            }
        )
    text = io.StringIO()
    csv.writer(text).writerows(map(_format_cell, row) for row in [columns, *(map(row.get, columns) for row in rows)])
    return text.getvalue().encode("utf-8-sig")
