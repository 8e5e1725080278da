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
from ..core.format_versions import check_format_version
from ..core.json_access import Json, get_dict
from ..core.record import Record, describe_first_error
from . import registry
from .run_format import SCHEMA_VERSION, Attempt, Row, SuiteRun

R = TypeVar("R", bound=Record)
MAX_ROWS_BYTES = 256 << 20


def validate_record(kind: type[R], content: Any, place: object, version: int = SCHEMA_VERSION) -> R:
    check_format_version(content, version, place)
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise BadInput("run_damaged", path=place, key=describe_first_error(error)["key"] or "–") from None


def encode_line(content: Json) -> bytes:
    return (json.dumps(content, ensure_ascii=False) + "\n").encode(errors="replace")


class AttemptFolder:
    RECORD = "attempt.json"

    def __init__(self, path: Path, *, is_private: bool = False) -> None:
        self.path, self._is_private = path, is_private
        self.workspace, self.transcript = path / "workspace", path / "transcript.jsonl"
        self._record = path / self.RECORD

    def save(self, attempt: Attempt, events: Iterable[Json]) -> None:
        writing.write_atomically(self.transcript, b"".join(map(encode_line, events)), private=self._is_private)
        self.conclude(attempt)

    def conclude(self, attempt: Attempt) -> None:
        """The record goes last: a folder without one is that of an attempt that did not finish."""
        writing.write_atomically(self._record, encode_line(attempt.model_dump()), private=self._is_private)

    def attempt(self) -> Attempt | None:
        if not self._record.exists():
            return None
        return validate_record(Attempt, reading.read_json(self._record), self._record)

    def events(self) -> list[Json] | None:
        """Return None where the transcript is gone or damaged."""
        with suppress(OSError, ValueError):
            text = self.transcript.read_text(encoding="utf-8-sig")
            return [get_dict(json.loads(line)) for line in text.split("\n") if line.strip()]
        return None


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.report_file, self.page_file = path / "bench-report.json", path / "report.html"
        self._run, self._rows = path / "run.json", path / "tasks.jsonl"

    @classmethod
    def find(cls, name: str, suite: str | None = None) -> "RunFolder":
        """Find a run by its own path or that of a file in it. With `suite`, another suite's run is refused."""
        path = Path(os.path.expanduser(name)).absolute()
        folder = cls(path.parent if os.path.isfile(path) else path)
        if not folder.exists:
            raise BadInput("not_a_run", path=path)
        if suite:
            folder.require_suite(suite)
        return folder

    def require_suite(self, suite: str) -> None:
        if (found := self.run().suite) != suite:
            raise BadInput("other_suite", path=self.path, found=found, wanted=suite)

    @property
    def exists(self) -> bool:
        return os.path.isfile(self._run)

    def make_private(self) -> None:
        """Let only the user open the folder. Each file that is written to it then is theirs alone too."""
        with writing.report_write_errors(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            self.path.chmod(0o700)

    @property
    def _is_private(self) -> bool:
        return os.path.isdir(self.path) and not self.path.stat().st_mode & 0o077

    def write(self, path: Path, content: writing.Content) -> None:
        writing.write_atomically(path, content, private=self._is_private)

    def lock(self) -> AbstractContextManager[None]:
        return folders.acquire_lock(self.path / ".lock", BadInput("run_busy", path=self.path))

    def run(self) -> SuiteRun:
        check_format_version(reading.read_object_or_empty(self.report_file), SCHEMA_VERSION, self.report_file)
        run = validate_record(SuiteRun, reading.read_json(self._run), self._run)
        # A folder's run has its path among the options, and a suite may have taken its name since.
        if run.options.get("suite", run.suite) != run.suite:
            run.suite = registry.name_folder_suite(run.suite)
        return run

    def save(self, run: SuiteRun) -> None:
        self.write(self._run, writing.format_json(run.model_dump()))
        with writing.report_write_errors(self._rows):
            self._rows.touch(0o600 if self._is_private else 0o666)

    @property
    def is_empty(self) -> bool:
        return not self._rows.stat().st_size and not (self.path / "attempts").exists()

    def discard(self) -> None:
        self._run.unlink()
        self._rows.unlink()

    def attempt(self, task_id: str, sample: int) -> AttemptFolder:
        return AttemptFolder(self.path / "attempts" / task_id / str(sample), is_private=self._is_private)

    def rows(self) -> dict[tuple[str, int], Row]:
        """Read the last row of each attempt."""
        return {row.slot: row for row in self.history()}

    def history(self) -> Iterator[Row]:
        """Read all rows, with those that later ones replace. One that a kill cut short counts as not written."""
        data = reading.read_bytes(self._rows, MAX_ROWS_BYTES) if self._rows.exists() else b""
        text = data.decode("utf-8-sig", "replace")  # A kill may have cut it inside a character.
        for number, line in enumerate(text.split("\n"), 1):
            try:
                content = json.loads(line)
            except (ValueError, RecursionError):
                if not line.strip() or (line.startswith('{"task_id') or '{"task_id'.startswith(line)):
                    continue
                raise BadInput("run_damaged", path=f"{self._rows}:{number}", key="JSON") from None
            yield validate_record(Row, content, f"{self._rows}:{number}")

    def append(self, row: Row) -> None:
        with writing.report_write_errors(self._rows), self._rows.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            file.write((b"" if file.read(1) in (b"", b"\n") else b"\n") + encode_line(row.model_dump()))
            file.flush()
            os.fsync(file.fileno())

    def rewrite(self, rows: Iterable[Row]) -> None:
        self.write(self._rows, b"".join(encode_line(row.model_dump()) for row in rows))
