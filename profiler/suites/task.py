"""A task, as the engine needs it. Its files are named by their content, so that it is the same wherever it runs."""

import hashlib
import json
import shutil
from collections.abc import Collection, Container
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath

from ..core.errors import ClawprofError, Unavailable
from ..core.json_access import Json
from .run_format import Grading, ItemKind, PlannedTask


@dataclass(frozen=True)
class TaskMessage:
    text: str
    new_session: bool = False


@dataclass(frozen=True)
class WebPage:
    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Task:
    id: str
    name: str
    category: str
    grading: Grading
    timeout_s: float = 0
    messages: tuple[TaskMessage, ...] = ()
    files: dict[str, str] = field(default_factory=dict)  # This maps a workspace path to its content's hash.
    executables: tuple[str, ...] = ()  # These are among `files`.
    programs: tuple[str, ...] = ()  # The agent needs these beyond the system's own.
    # This shell command starts a mock service and prints `export NAME=VALUE` lines. The agent then has no network.
    service: str = ""
    offline: bool = False  # Commands have no network, and the web tools reach only `pages`.
    pages: tuple[WebPage, ...] = ()
    key: Json = field(default_factory=dict, repr=False)  # Its suite grades it by this. No agent ever gets it.
    skip_reason: ClawprofError | None = None
    name_en: str | None = None
    difficulty: str | None = None
    version: str = ""  # This is set where a task stays the same one whatever its seed.
    kind: ItemKind | None = None
    tags: tuple[str, ...] = ()
    size: int = 1  # The budget takes an attempt to cost this many times as much as one of size 1.

    def to_record(self) -> PlannedTask:
        content = asdict(replace(self, skip_reason=None))
        named = {name: content[name] for name in ("id", "name", "name_en", "category", "difficulty", "grading")}
        named |= {name: content.pop(name) for name in ("kind", "tags")}
        del content["size"], content["executables"]
        content["obstacle"] = content.pop("skip_reason")  # Stored digests were computed with this name.
        if self.skip_reason:
            return PlannedTask(**named, digest=None)
        given = compute_digest([content[name] for name in ("messages", "files", "pages")]) if self.messages else None
        return PlannedTask(**named, digest=self.version or compute_digest(content), given=given)

    def with_programs(self, programs: Container[str]) -> "Task":
        missing = ", ".join(name for name in self.programs if name not in programs)
        return (
            replace(self, skip_reason=Unavailable("task_needs", programs=missing))
            if missing and not self.skip_reason
            else self
        )


def compute_digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def stays_inside(name: str) -> bool:
    """Tell whether `name` is that of a file below the folder to which it is relative."""
    path = PurePosixPath(name.replace("\\", "/"))
    fits = "\0" not in name and len(name.encode(errors="replace")) < 250
    return fits and bool(path.parts) and not path.is_absolute() and ".." not in path.parts and path.parts[0] != "~"


def find_path_below_file(names: Collection[str]) -> str | None:
    """Return one of `names` whose folder is also among them."""
    return next((name for name in names if any(str(folder) in names for folder in PurePosixPath(name).parents)), None)


class Snapshots:
    """This stores contents by hash. They are read once, so that a change to the source during a run changes nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @staticmethod
    def digest(content: bytes) -> str:
        return hashlib.sha256(content).hexdigest()

    def add(self, content: bytes) -> str:
        digest = self.digest(content)
        if not (path := self.folder / digest).exists():
            path.write_bytes(content)
        return digest

    def size(self, digest: str) -> int:
        return (self.folder / digest).stat().st_size

    def lay_out(self, files: dict[str, str], folder: Path) -> None:
        for name, digest in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / digest, folder / name)
