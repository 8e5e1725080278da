"""A suite run's folder."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ..core import folders, reading, writing
from ..core.errors import BadInput
from ..core.format_versions import refuse_newer
from ..core.json_access import Json, get_dict
from ..core.record import Record, first_fault
from . import screen_items
from .run_format import SCHEMA_VERSION, Attempt, Row, SuiteRun
from .screen_items import Item, Items

R = TypeVar("R", bound=Record)
MAX_ROWS_BYTES = 256 << 20


def _validated(kind: type[R], content: Any, place: object, version: int = SCHEMA_VERSION) -> R:
    refuse_newer(content, version, place)
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise BadInput("run_damaged", path=place, key=first_fault(error)["key"] or "–") from None


def _line(content: Json) -> bytes:
    return (json.dumps(content, ensure_ascii=False) + "\n").encode(errors="replace")


class AttemptFolder:
    RECORD = "attempt.json"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.workspace, self.transcript = path / "workspace", path / "transcript.jsonl"
        self._record = path / self.RECORD

    def save(self, attempt: Attempt, events: Iterable[Json]) -> None:
        writing.replace(self.transcript, b"".join(map(_line, events)))
        self.conclude(attempt)

    def conclude(self, attempt: Attempt) -> None:
        """The record goes last: a folder without one is that of an attempt that did not finish."""
        writing.replace(self._record, _line(attempt.model_dump()))

    def attempt(self) -> Attempt | None:
        if not self._record.exists():
            return None
        return _validated(Attempt, reading.read_json(self._record), self._record)

    def events(self) -> list[Json] | None:
        """None where the transcript is gone or damaged."""
        with suppress(OSError, ValueError):
            text = self.transcript.read_text(encoding="utf-8-sig")
            return [get_dict(json.loads(line)) for line in text.split("\n") if line.strip()]
        return None


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.report_file, self.page_file = path / "bench-report.json", path / "report.html"
        self._run, self._rows = path / "run.json", path / "tasks.jsonl"
        self._items = path / "items.json"

    @classmethod
    def named(cls, name: str) -> "RunFolder":
        """By its own path, or that of a file in it."""
        path = Path(os.path.expanduser(name)).absolute()
        folder = cls(path.parent if os.path.isfile(path) else path)
        if not folder.exists:
            raise BadInput("not_a_run", path=path)
        return folder

    @property
    def exists(self) -> bool:
        return os.path.isfile(self._run)

    def locked(self) -> AbstractContextManager[None]:
        return folders.held(self.path / ".lock", BadInput("run_busy", path=self.path))

    def run(self) -> SuiteRun:
        refuse_newer(reading.object_or_empty(self.report_file), SCHEMA_VERSION, self.report_file)
        return _validated(SuiteRun, reading.read_json(self._run), self._run)

    def save(self, run: SuiteRun) -> None:
        writing.replace(self._run, writing.as_json(run.model_dump()))
        with writing.writing_to(self._rows):
            self._rows.touch()

    def discard_if_empty(self) -> None:
        """So that a command that failed at the start can be put right, and given again."""
        if not self._rows.stat().st_size and not (self.path / "attempts").exists():
            self._run.unlink()
            self._rows.unlink()
            self._items.unlink(missing_ok=True)

    def items(self) -> dict[str, Item]:
        """Those of a cua run, which can so be shown and graded again without its dataset."""
        content = reading.read_json(self._items, MAX_ROWS_BYTES)
        return {item.id: item for item in _validated(Items, content, self._items, screen_items.SCHEMA_VERSION).items}

    def save_items(self, items: Iterable[Item]) -> None:
        content = [item.model_dump(exclude_defaults=True) for item in items]
        writing.replace(self._items, _line({"schema_version": screen_items.SCHEMA_VERSION, "items": content}))

    def attempt(self, task_id: str, sample: int) -> AttemptFolder:
        return AttemptFolder(self.path / "attempts" / task_id / str(sample))

    def rows(self) -> dict[tuple[str, int], Row]:
        """The last row of each attempt."""
        return {row.slot: row for row in self.history()}

    def history(self) -> Iterator[Row]:
        """With the rows that later ones replace. One that a kill cut short counts as not written."""
        data = reading.read_bytes(self._rows, MAX_ROWS_BYTES) if self._rows.exists() else b""
        text = data.decode("utf-8-sig", "replace")  # A kill may have cut it inside a character.
        for number, line in enumerate(text.split("\n"), 1):
            try:
                content = json.loads(line)
            except (ValueError, RecursionError):
                if not line.strip() or (line.startswith('{"task_id') or '{"task_id'.startswith(line)):
                    continue
                raise BadInput("run_damaged", path=f"{self._rows}:{number}", key="JSON") from None
            yield _validated(Row, content, f"{self._rows}:{number}")

    def append(self, row: Row) -> None:
        with writing.writing_to(self._rows), self._rows.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            file.write(b"\n" * (file.read(1) not in (b"", b"\n")) + _line(row.model_dump()))
            file.flush()
            os.fsync(file.fileno())

    def rewrite(self, rows: Iterable[Row]) -> None:
        writing.replace(self._rows, b"".join(_line(row.model_dump()) for row in rows))
