"""The results folder: one JSON file and one report for each run, and a copy of the latest real run."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from ...core import paths, reading, writing
from ...core.errors import BadInput
from ..scoring.formula import compute_score
from .loading import load_result
from .schema import Result


def get_results_dir() -> Path:
    return paths.get_home_dir() / "results"


def get_latest_path() -> Path:
    return paths.get_home_dir() / "metrics.json"


def check_writable() -> None:
    writing.check_writable(get_results_dir())
    writing.check_writable(paths.get_home_dir())
    check_is_metrics_file(get_latest_path())


def check_is_metrics_file(path: Path) -> None:
    """Before a metrics file is replaced or removed. One that is damaged is still ours."""
    data = reading.read_bytes(path).replace(b"\0", b"").strip() if os.path.isfile(path) else b""
    if data and b"gen_tok_s" not in data:
        raise BadInput("not_our_metrics", path=path)


def write_new_file(content: str | bytes, suffix: str, moment: datetime | None = None) -> Path:
    """Write a new `bench_<timestamp>` file under a name that no other run has, in either format."""
    moment = moment or datetime.now()
    while True:
        path = get_results_dir() / f"bench_{moment:%Y%m%d_%H%M%S}_{moment.microsecond // 1000:03}{suffix}"
        with writing.report_write_errors(path):
            taken = any(path.with_suffix(other).exists() for other in (".json", ".html"))
        if not taken and writing.write_if_new(path, content):
            return path
        moment += timedelta(milliseconds=1)


def save(result: Result, path: Path | None = None) -> Path:
    """Store a run, or bring its file at `path` up to date."""
    content = writing.format_json(result.to_json())
    if path is None:
        return write_new_file(content, ".json")
    writing.write_atomically(path, content)
    return path


def save_as_latest(result: Result) -> None:
    """A hand-written file in its place has no other copy, so it first joins the results, under its own time."""
    check_is_metrics_file(get_latest_path())
    if os.path.isfile(get_latest_path()) and "run" not in reading.read_object_or_empty(get_latest_path()):
        with suppress(BadInput):
            content = writing.format_json(load_result(get_latest_path()).to_json())
            write_new_file(content, ".json", datetime.fromtimestamp(get_latest_path().stat().st_mtime))
    save(result, get_latest_path())


def load_last_scored(model: str) -> Result | None:
    """Load the latest run of this model that has a score."""
    recent = (result for _, result in islice(load_newest_first(), 20) if isinstance(result, Result))
    return next((r for r in recent if model in (r.model.name, r.model.requested) and compute_score(r)), None)


def load_newest_first(*, outline: bool = False) -> Iterator[tuple[Path, Result | BadInput]]:
    """Every stored run, or why it cannot be read."""
    for path in sorted(get_results_dir().glob("bench_*.json"), reverse=True):
        try:
            yield path, load_result(path, outline=outline)
        except BadInput as problem:
            yield path, problem
