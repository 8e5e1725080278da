"""Find and read the runs and results under the given paths."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..core import paths, reading
from ..core.errors import BadInput, describe_os_error
from ..core.json_access import get_dict
from ..speed.results import store
from ..suites.run_folder import RunFolder
from ..suites.run_format import PlannedTask
from . import entry, pinchbench_results, speed_results
from .entry import BoardEntry
from .speed_results import SpeedResult

# This is deep enough for CLAWPROF_HOME, its suites/, and a folder of runs in that.
_DEPTH = 3


@dataclass
class Sources:
    entries: list[BoardEntry] = field(default_factory=list)
    speeds: list[SpeedResult] = field(default_factory=list)
    skipped: list[tuple[Path, BadInput]] = field(default_factory=list)


class _Search:
    def __init__(self) -> None:
        self.found = Sources()
        self._results: dict[str, bool] = {}
        self._tasks: dict[object, PlannedTask] = {}

    def _add(self, path: Path) -> bool:
        """Add a run or a result, and return whether the path is one. Each is read once, under any number of names."""
        real = os.path.realpath(path)
        if real not in self._results:
            self._results[real] = self._read(path)
        return self._results[real]

    def _read(self, path: Path) -> bool:
        if (folder := RunFolder(path)).exists:
            self.found.entries.append(entry.read_run(folder, self._tasks))
        elif pinchbench_results.is_result(content := get_dict(reading.read_json(path))):
            self.found.entries.append(pinchbench_results.parse_entry(content, path))
        elif speed_results.is_result(content):
            self.found.speeds.append(speed_results.load_speed(content, path))
        else:
            return False
        return True

    def scan_folder(self, folder: Path, depth: int = _DEPTH) -> bool:
        """Add what a folder holds, and return whether it holds any, even damaged. Damaged ones are skipped."""
        try:
            paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        except OSError as error:
            self.found.skipped.append(
                (folder, BadInput("file_unreadable", path=folder, reason=describe_os_error(error)))
            )
            return True
        has_any = False
        for path in paths:
            if RunFolder(path).exists or (path.suffix.lower() == ".json" and os.path.isfile(path)):
                try:
                    has_any |= self._add(path)
                except BadInput as problem:
                    self.found.skipped.append((path, problem))
                    has_any = True
            elif depth > 1 and os.path.isdir(path):
                has_any |= self.scan_folder(path, depth - 1)
        return has_any

    def add_given_path(self, path: Path) -> None:
        if os.path.isdir(path) and not RunFolder(path).exists:
            if not self.scan_folder(path):
                raise BadInput("board_empty", path=path)
        elif not self._add(path.parent if os.path.isfile(path) and RunFolder(path.parent).exists else path):
            raise BadInput("board_not_result", path=path)


def read(given: Sequence[Path]) -> Sources:
    """Read the given paths, or everything in CLAWPROF_HOME if there are none."""
    search = _Search()
    for path in given:
        search.add_given_path(Path(os.path.abspath(os.path.expanduser(path))))
    if not given:
        for folder in filter(os.path.isdir, (paths.get_home_dir() / "suites", store.get_results_dir())):
            search.scan_folder(folder)
    found = search.found
    if not found.entries and not found.speeds:
        raise found.skipped[0][1] if found.skipped else BadInput("board_empty", path=paths.get_home_dir())
    return found
