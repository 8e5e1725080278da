"""Load a folder of seeded tasks. Each `NAME.py` or `NAME.yaml` is a task; all else there is shared by the former."""

import json
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from ...core import folders, reading
from ...core.errors import BadInput, describe_os_error
from ..agent.agent_suite import AgentTaskSet
from ..agent.judge import DEFAULT_JUDGE
from ..run_format import TASK_ID, Origin
from ..task import Snapshots, Task, compute_digest
from . import generation, grading, taskfile, yaml_task

# This is SuperCLUE-OpenClaw's judge. It reasons before it answers.
_MAX_BYTES, _MAX_FILES = 100 << 20, 2000


def _list_task_files(root: Path) -> list[Path]:
    """Beside Python tasks, a YAML file may be their data, so there it has to look like a task."""
    files = sorted(path for path in root.glob("[!_.]*") if path.is_file())
    python = [path for path in files if path.suffix == ".py"]

    def is_task(path: Path) -> bool:
        with suppress(BadInput):
            return not python or yaml_task.looks_like_task(path)
        return False

    found = sorted([*python, *(path for path in files if path.suffix.lower() in yaml_task.SUFFIXES and is_task(path))])
    for one, other in pairwise(sorted(found, key=lambda path: path.stem)):
        if one.stem == other.stem:
            raise BadInput("task_twice", path=one, other=other.name)
    return found


def _snapshot_shared_files(root: Path, snapshots: Snapshots) -> dict[str, str]:
    tasks = set(_list_task_files(root))
    found, left_bytes = {}, _MAX_BYTES
    for count, (name, _) in enumerate(
        folders.walk_entries(root, skip=lambda name: name[0] == "." or name == "__pycache__")
    ):
        path = root / name
        if path not in tasks and path.is_file() and not path.is_symlink():
            left_bytes -= path.stat().st_size
            if left_bytes < 0 or count > _MAX_FILES:
                raise BadInput("tasks_too_large", path=root, megabytes=_MAX_BYTES >> 20, files=_MAX_FILES)
            try:
                found[name] = snapshots.add(
                    reading.read_text(path).encode() if name.endswith(".py") else path.read_bytes()
                )
            except OSError as error:
                raise BadInput("file_unreadable", path=path, reason=describe_os_error(error)) from error
    return found


def _read_sources(path: Path, shared: dict[str, str], snapshots: Snapshots) -> tuple[taskfile.Heading, dict[str, str]]:
    if path.suffix == ".py":
        heading, source = taskfile.read(path)
        return heading, shared | {path.name: snapshots.add(source.encode())}
    task = yaml_task.read(path)
    declared = json.dumps(task.declaration | {"rubric": task.heading.rubric})
    return task.heading, {f"{path.stem}.json": snapshots.add(declared.encode())}


def _load_task(path: Path, shared: dict[str, str], snapshots: Snapshots) -> Task:
    if not TASK_ID.match(path.stem):
        raise BadInput("task_name", path=path)
    try:
        heading, sources = _read_sources(path, shared, snapshots)
    except BadInput as problem:
        return Task(path.stem, path.stem, "general", "automated", skip_reason=problem)
    code = {name: digest for name, digest in sources.items() if not name.lower().startswith("readme")}
    return Task(
        id=path.stem,
        name=heading.title or path.stem,
        name_en=heading.title_en or None,
        category=heading.category,
        difficulty=heading.difficulty,
        grading=heading.grading,
        timeout_s=heading.timeout_s,
        offline=True,
        key={"sources": sources, "rubric": heading.rubric, "judge_weight": heading.judge_weight},
        version=compute_digest(code),
    )


def load(root: Path, snapshots: Snapshots, version: str | None, helpers: Path | None = None) -> AgentTaskSet:
    """The tasks may also import the shared files of the folder `helpers`."""
    paths = _list_task_files(root)
    if not paths:
        pinchbench = any(root.glob("tasks/*.md"))
        raise BadInput("tasks_are_pinchbench" if pinchbench else "tasks_none", path=root)
    shared = (_snapshot_shared_files(helpers, snapshots) if helpers else {}) | _snapshot_shared_files(root, snapshots)
    tasks = {path.stem: _load_task(path, shared, snapshots) for path in paths}
    origin = Origin(version=version, tasks=len(tasks))
    variants = {"hard": [name for name, task in tasks.items() if task.difficulty == "hard"]}
    return AgentTaskSet(
        root, tasks, origin, grading.SeededGrader, DEFAULT_JUDGE, generation.draw_all, variants=variants
    )
