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
from .baseline_file import format_baseline
from .loading import load_result
from .schema import Result

DEFAULT = "default"
_NAME = re.compile(r"\w[\w .+@-]{0,59}")


@dataclass(frozen=True)
class Baseline:
    path: Path
    result: Result

    @property
    def is_last_run(self) -> bool:
        return self.path.parent == store.get_results_dir()


def _get_settings_path() -> Path:
    return paths.get_state_dir() / "settings.json"


def set_folder(path: Path) -> Path:
    writing.check_writable(path)
    writing.write_atomically(_get_settings_path(), writing.format_json({"baselines": str(path.resolve())}))
    return path.resolve()


def find_folder() -> Path:
    if from_env := paths.get_env_path("CLAWPROF_BASELINES"):
        return from_env
    settings = _get_settings_path()
    if os.path.isfile(settings) and (chosen := get_string(reading.read_json(settings), "baselines")):
        return Path(chosen)
    in_cwd = Path("baselines").absolute()
    # A registry's copy of the skill is replaced at each update, with all that was added to it.
    is_replaced = in_cwd.resolve().parent == paths.ROOT and not (paths.ROOT / ".git").exists()
    return in_cwd if in_cwd.is_dir() and not is_replaced else paths.get_home_dir() / "baselines"


def _make_file_name(name: str) -> str:
    stem = name.removesuffix(".json")
    if not _NAME.fullmatch(stem):
        raise BadInput("baseline_name", name=name)
    return f"{stem}.json"


def list_baselines() -> dict[str, Path]:
    """Return every baseline's path by name. One in the chosen folder hides one of the same name in CLAWPROF_HOME."""
    own = [paths.ROOT / "baselines"] if Path.cwd().resolve() == paths.ROOT else []
    folders = (*own, paths.get_home_dir() / "baselines", find_folder())
    return dict(sorted({path.stem: path for directory in folders for path in directory.glob("*.json")}.items()))


def find_baseline(name: str) -> Path:
    stem, known = Path(_make_file_name(name)).stem, list_baselines()
    if stem in known:
        return known[stem]
    if near := difflib.get_close_matches(stem, known, 1):
        raise BadInput("baseline_missing_near", name=name, folder=find_folder(), near=near[0])
    raise BadInput("baseline_missing", name=name, folder=find_folder())


def load_named(name_or_path: str) -> Baseline:
    path = Path(os.path.expanduser(name_or_path))
    is_path = len(path.parts) > 1 or name_or_path.startswith(".") or (path.suffix and os.path.isfile(path))
    path = path.absolute() if is_path else find_baseline(name_or_path)
    return Baseline(path, load_result(path))


def load_default(current: Result) -> Baseline | None:
    """Load the baseline `default`, or else the latest earlier result of the same model that is real and valid."""
    if path := list_baselines().get(DEFAULT):
        return Baseline(path, load_result(path))
    for path, result in store.load_newest_first():
        if isinstance(result, Result) and _is_usable_baseline(result, current):
            return Baseline(path, result)
    return None


def may_have_default() -> bool:
    """Say whether there may be a default baseline for a run that has not started, whose model is not yet known."""
    results = (result for _, result in store.load_newest_first(outline=True) if isinstance(result, Result))
    return DEFAULT in list_baselines() or any(result.is_valid and not result.model.simulated for result in results)


def _is_usable_baseline(earlier: Result, current: Result) -> bool:
    if earlier.model.simulated or not earlier.is_valid or earlier.model.name != current.model.name:
        return False
    if earlier.gen_tok_s is None or earlier.context_ratio is None or earlier.to_json() == current.to_json():
        return False
    return not (earlier.started_at and current.started_at) or earlier.started_at < current.started_at


def check_can_save(name: str, *, force: bool) -> Path:
    path = find_folder() / _make_file_name(name)
    writing.check_writable(path.parent)
    store.check_is_metrics_file(path)
    if path.exists() and not force:
        raise BadInput("baseline_exists", path=path)
    return path


def check_is_complete(result: Result, path: Path) -> None:
    """Refuse a run that would be a misleading baseline. A file that the user names is not checked."""
    if not result.is_valid or (result.run and result.run.stopped):
        raise BadInput("baseline_incomplete", path=path)


def save(name: str, result: Result, *, force: bool) -> Path:
    path = check_can_save(name, force=force)
    content = format_baseline(result)
    if force:
        writing.write_atomically(path, content)
    elif not writing.write_if_new(path, content):
        raise BadInput("baseline_exists", path=path)
    return path


def remove(name: str) -> Path:
    path = find_baseline(name)
    store.check_is_metrics_file(path)
    with writing.report_write_errors(path):
        path.unlink()
    return path
