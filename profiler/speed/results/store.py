"""The results folder: one JSON file and one report for each run, and a copy of the latest real run."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from ...core import paths, reading, writing
from ...core.errors import BadInput
from .loading import load
from .schema import Result


def folder() -> Path:
    return paths.home() / "results"


def latest_path() -> Path:
    return paths.home() / "metrics.json"


def check_writable() -> None:
    writing.check_writable(folder())
    writing.check_writable(paths.home())
    refuse_foreign(latest_path())


def refuse_foreign(path: Path) -> None:
    """Before a metrics file is replaced or removed. One that is damaged is still ours."""
    data = reading.read_bytes(path).replace(b"\0", b"").strip() if os.path.isfile(path) else b""
    if data and b"gen_tok_s" not in data:
        raise BadInput("not_our_metrics", path=path)


def add(content: str | bytes, suffix: str) -> Path:
    """Write a new `bench_<timestamp>` file under a name that no other run has, in either format."""
    moment = datetime.now()
    while True:
        path = folder() / f"bench_{moment:%Y%m%d_%H%M%S}_{moment.microsecond // 1000:03}{suffix}"
        with writing.writing_to(path):
            taken = any(path.with_suffix(other).exists() for other in (".json", ".html"))
        if not taken and writing.create(path, content):
            return path
        moment += timedelta(milliseconds=1)


def save(result: Result, path: Path | None = None) -> Path:
    """Store a run, or bring its file at `path` up to date."""
    content = writing.as_json(result.content())
    if path is None:
        return add(content, ".json")
    writing.replace(path, content)
    return path


def set_latest(result: Result) -> None:
    """A hand-written file in its place has no other copy, so it first joins the results."""
    refuse_foreign(latest_path())
    if os.path.isfile(latest_path()) and "run" not in reading.object_or_empty(latest_path()):
        with suppress(BadInput):
            save(load(latest_path()))
    save(result, latest_path())


def newest_first(*, outline: bool = False) -> Iterator[tuple[Path, Result | BadInput]]:
    """Every stored run, or why it cannot be read."""
    for path in sorted(folder().glob("bench_*.json"), reverse=True):
        try:
            yield path, load(path, outline=outline)
        except BadInput as problem:
            yield path, problem
