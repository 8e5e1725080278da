"""Store baselines, which are named results, in one folder that may be a git checkout."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...core import paths, reading, writing
from ...core.errors import BadInput
from ...core.json_access import get_string
from . import store
from .loading import load
from .schema import Result

DEFAULT = "default"
_NAME = re.compile(r"\w[\w .+@-]{0,59}")


@dataclass(frozen=True)
class Baseline:
    path: Path
    result: Result


def _get_settings_path() -> Path:
    return paths.state() / "settings.json"


def choose_folder(path: Path) -> Path:
    writing.check_writable(path)
    writing.replace(_get_settings_path(), writing.as_json({"baselines": str(path.resolve())}))
    return path.resolve()


def folder() -> Path:
    if from_env := paths.from_env("CLAWPROF_BASELINES"):
        return from_env
    settings = _get_settings_path()
    if os.path.isfile(settings) and (chosen := get_string(reading.read_json(settings), "baselines")):
        return Path(chosen)
    in_cwd = Path("baselines").absolute()
    return in_cwd if in_cwd.is_dir() else paths.home() / "baselines"


def _make_file_name(name: str) -> str:
    stem = name.removesuffix(".json")
    if not _NAME.fullmatch(stem):
        raise BadInput("baseline_name", name=name)
    return f"{stem}.json"


def stored() -> dict[str, Path]:
    """Return every baseline's path by name. One in the chosen folder hides one of the same name in CLAWPROF_HOME."""
    folders = (paths.home() / "baselines", folder())
    return dict(sorted({path.stem: path for directory in folders for path in directory.glob("*.json")}.items()))


def locate(name: str) -> Path:
    stem, known = Path(_make_file_name(name)).stem, stored()
    if stem in known:
        return known[stem]
    if near := difflib.get_close_matches(stem, known, 1):
        raise BadInput("baseline_missing_near", name=name, folder=folder(), near=near[0])
    raise BadInput("baseline_missing", name=name, folder=folder())


def open_named(name_or_path: str) -> Baseline:
    path = Path(os.path.expanduser(name_or_path))
    is_path = len(path.parts) > 1 or name_or_path.startswith(".") or (path.suffix and os.path.isfile(path))
    path = path.absolute() if is_path else locate(name_or_path)
    return Baseline(path, load(path))


def open_default(current: Result) -> Baseline | None:
    """Load the baseline `default`, or else the latest earlier result of the same model that is real and valid."""
    if path := stored().get(DEFAULT):
        return Baseline(path, load(path))
    for path, result in store.newest_first():
        if isinstance(result, Result) and _is_usable_baseline(result, current):
            return Baseline(path, result)
    return None


def may_have_default() -> bool:
    """Say whether there may be a default baseline for a run that has not started, whose model is not yet known."""
    results = (result for _, result in store.newest_first(outline=True) if isinstance(result, Result))
    return DEFAULT in stored() or any(result.valid and not result.model.simulated for result in results)


def _is_usable_baseline(earlier: Result, current: Result) -> bool:
    if earlier.model.simulated or not earlier.valid or earlier.model.name != current.model.name:
        return False
    if earlier.gen_tok_s is None or earlier.context_ratio is None or earlier.content() == current.content():
        return False
    return not (earlier.started_at and current.started_at) or earlier.started_at < current.started_at


def check_can_save(name: str, *, force: bool) -> Path:
    path = folder() / _make_file_name(name)
    writing.check_writable(path.parent)
    store.refuse_foreign(path)
    if path.exists() and not force:
        raise BadInput("baseline_exists", path=path)
    return path


def save(name: str, result: Result, *, force: bool) -> Path:
    path = check_can_save(name, force=force)
    content = writing.as_json(result.content())
    if force:
        writing.replace(path, content)
    elif not writing.create(path, content):
        raise BadInput("baseline_exists", path=path)
    return path


def remove(name: str) -> Path:
    path = locate(name)
    store.refuse_foreign(path)
    with writing.writing_to(path):
        path.unlink()
    return path
