"""Run a release's commands, and store what they print and write in its folder of `tests/released/`."""

import getpass
import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import Any

from tests.support import released, suite_rig

_LINE_WIDTH = 120


def format_compactly(value: Any, indent: str = "", taken: int = 0) -> str:
    """JSON whose lines are filled like prose."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(indent) + taken + len(line) < _LINE_WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, list) and len(value) == 1:
        return f"[{format_compactly(value[0], indent, taken + 2)}]"
    labels = [f"{json.dumps(key, ensure_ascii=False)}: " for key in value] if isinstance(value, dict) else repeat("")
    rows: list[str] = []
    for label, member in zip(labels, value.values() if isinstance(value, dict) else value, strict=False):
        text = label + format_compactly(member, inner, len(label))
        if rows and "{" not in rows[-1] + text and "\n" not in text and len(rows[-1] + text) + 3 <= _LINE_WIDTH:
            rows[-1] += f", {text}"
        else:
            rows.append(inner + text)
    return f"{line[0]}\n" + ",\n".join(rows) + f"\n{indent}{line[-1]}"


def _abridged(shape: Any, earlier: dict[str, Any]) -> Any:
    """A large part that an earlier record has too is replaced by that record's name."""
    same = next((name for name, theirs in earlier.items() if theirs == shape), None)
    if same and len(json.dumps(shape)) > _LINE_WIDTH:
        return released.SAME_AS + same
    if isinstance(shape, dict):
        return {key: _abridged(member, released.shapes_at(key, earlier)) for key, member in shape.items()}
    return shape


@dataclass
class Recorder:
    source: Path  # The exported commit.
    folder: Path  # The release's folder in tests/released/.
    records: dict[str, dict[str, Any]] = field(default_factory=dict)
    shapes: dict[str, Any] = field(default_factory=dict)  # Those of `records`, unabridged.

    def popen(self, env: dict[str, str], *arguments: object) -> subprocess.Popen[str]:
        command = [sys.executable, str(self.source / "bench.py"), *map(str, arguments)]
        return subprocess.Popen(command, env=env, cwd=env["HOME"], stdout=subprocess.PIPE, text=True)

    def run(self, env: dict[str, str], *arguments: object) -> tuple[Any, int]:
        """What the command printed with `--json`, and its exit code."""
        with self.popen(env, *arguments, "--json") as process:
            return json.loads(process.communicate()[0]), process.returncode

    def add(self, name: str, record: dict[str, Any]) -> None:
        self.records[name] = dict(record)
        if "json" in record:
            self.records[name]["json"] = _abridged(record["json"], self.shapes)
            self.shapes[name] = record["json"]
        print(f"{name}: exit code {record['exit_code']}", file=sys.stderr)

    def add_live(self, name: str, printed: Any, exit_code: int = 0, folder: Path | None = None) -> None:
        """The counterpart of `released.breaks`, which the end-to-end tests call with the same name."""
        record: dict[str, Any] = {"exit_code": exit_code} | ({"files": released.files_in(folder)} if folder else {})
        self.add(name, record | ({} if printed is None else {"json": released.shape_of(printed, on_gateway=True)}))

    def store(self, name: str, text: str) -> None:
        private = (
            tempfile.gettempdir() + "/",
            f"{Path.home()}/",
            f'"{socket.gethostname()}"',
            f'"{getpass.getuser()}"',
        )
        if found := [word for word in (*private, suite_rig.MODEL_KEY, suite_rig.JUDGE_KEY) if word in text]:
            raise SystemExit(f"{name} would hold {found[0]}, so it was not stored.")
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def keep(self, name: str, folder: Path, files: Iterable[Path], homes: Iterable[Path] = ()) -> None:
        """Store the files, with a made-up folder in place of each of the `homes`."""
        for path in files:
            text = path.read_text(encoding="utf-8")
            for home in homes:
                text = text.replace(str(home), "/home/user")
            self.store(f"{name}/{path.relative_to(folder)}", text)

    def keep_run(self, name: str, folder: Path, homes: Iterable[Path] = ()) -> None:
        """Store a suite's run without its page and its workspaces."""
        files = [path for path in folder.rglob("*.json*") if "workspace" not in path.relative_to(folder).parts]
        self.keep(f"runs/{name}", folder, files, homes)
