"""From the paths that were given to the runs and results in them."""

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

# Enough for CLAWPROF_HOME, its suites/, and a folder of runs in that.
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

    def take(self, path: Path) -> bool:
        """Whether it is a run or a result. Each is read once, under however many names it comes."""
        real = os.path.realpath(path)
        if real not in self._results:
            self._results[real] = self._read(path)
        return self._results[real]

    def _read(self, path: Path) -> bool:
        if (folder := RunFolder(path)).exists:
            self.found.entries.append(entry.of_run(folder, self._tasks))
        elif pinchbench_results.recognises(content := get_dict(reading.read_json(path))):
            self.found.entries.append(pinchbench_results.entry(content, path))
        elif speed_results.recognises(content):
            self.found.speeds.append(speed_results.speed(content, path))
        else:
            return False
        return True

    def look_in(self, folder: Path, depth: int = _DEPTH) -> bool:
        """Whether it holds any, sound or not. One that is damaged does not cost the board."""
        try:
            paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        except OSError as error:
            self.found.skipped.append(
                (folder, BadInput("file_unreadable", path=folder, reason=describe_os_error(error)))
            )
            return True
        held = False
        for path in paths:
            if RunFolder(path).exists or (path.suffix.lower() == ".json" and os.path.isfile(path)):
                try:
                    held |= self.take(path)
                except BadInput as problem:
                    self.found.skipped.append((path, problem))
                    held = True
            elif depth > 1 and os.path.isdir(path):
                held |= self.look_in(path, depth - 1)
        return held

    def named(self, path: Path) -> None:
        if os.path.isdir(path) and not RunFolder(path).exists:
            if not self.look_in(path):
                raise BadInput("board_empty", path=path)
        elif not self.take(path.parent if os.path.isfile(path) and RunFolder(path.parent).exists else path):
            raise BadInput("board_not_result", path=path)


def read(given: Sequence[Path]) -> Sources:
    """With no path, all that CLAWPROF_HOME holds."""
    search = _Search()
    for path in given:
        search.named(Path(os.path.abspath(os.path.expanduser(path))))
    for folder in () if given else filter(os.path.isdir, (paths.get_home_dir() / "suites", store.get_results_dir())):
        search.look_in(folder)
    found = search.found
    if not found.entries and not found.speeds:
        raise found.skipped[0][1] if found.skipped else BadInput("board_empty", path=paths.get_home_dir())
    return found
