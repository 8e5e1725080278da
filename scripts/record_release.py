"""Record what a release's commands print and write: `python -m scripts.record_release COMMIT VERSION [PART...]`.

The commit is exported, and runs on this environment's packages. Each part becomes a file in
`tests/released/VERSION/outputs/`, and one that is there already is left alone. All but `commands` start gateways.
"""

import argparse
import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

from tests.released import invocations
from tests.support import past_sessions, released, suite_rig
from tests.support.planted_faults import add_skills
from tests.support.rig import Rig, running, stopped
from tests.support.solver import Solver, shell

ROOT = Path(__file__).parents[1]
OPENCLAW = "2026.7.1-2"  # Of the tested releases, it starts fastest.
_FRUGAL = {"meta": {"lastTouchedVersion": OPENCLAW}, "plugins": {"allow": ["ollama", "memory-core"]}}
_LINE_WIDTH = 120


def _compact(value: Any, indent: str = "", taken: int = 0) -> str:
    """JSON whose lines are filled like prose."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(indent) + taken + len(line) < _LINE_WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, list) and len(value) == 1:
        return f"[{_compact(value[0], indent, taken + 2)}]"
    labels = [f"{json.dumps(key, ensure_ascii=False)}: " for key in value] if isinstance(value, dict) else repeat("")
    rows: list[str] = []
    for label, member in zip(labels, value.values() if isinstance(value, dict) else value, strict=False):
        text = label + _compact(member, inner, len(label))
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

    def keep(self, name: str, folder: Path, files: Iterable[Path]) -> None:
        for path in files:
            self.store(f"{name}/{path.relative_to(folder)}", path.read_text(encoding="utf-8"))


def _hurry(rig: Rig) -> None:
    rig.model.behaviour.tokens_per_s, rig.model.behaviour.first_token_s = 200, 0.1


def _with_cache(env: dict[str, str]) -> dict[str, str]:
    """The downloads of this machine, so that no release of OpenClaw is fetched again."""
    with suite_rig.user() as user:
        return env | {"CLAWPROF_CACHE": user.env["CLAWPROF_CACHE"]}


def _wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The command under record made no progress for five minutes.")
        time.sleep(0.05)


def record_commands(recorder: Recorder) -> None:
    """The invocations that need no gateway, each in a home of its own. The board's JSON is also kept whole."""

    def run(env: dict[str, str], script: str, arguments: list[str]) -> tuple[int, str]:
        command = [sys.executable, str(recorder.source / script), *arguments]
        env = env | {"PATH": os.environ["PATH"]}
        done = subprocess.run(command, env=env, cwd=env["HOME"], capture_output=True, text=True)
        return done.returncode, done.stdout

    for name, invocation in invocations.INVOCATIONS.items():
        with tempfile.TemporaryDirectory() as home, invocations.furnished(Path(home), recorder.folder) as env:
            outcome = invocations.perform(invocation, env, partial(run, env))
        details = {
            "files": outcome.files,
            "removed": outcome.removed,
            "values": {key: outcome.printed[key] for key in invocation.values},
            "json": released.shape_of(outcome.printed),
        }
        record = {"command": invocation.command, "exit_code": outcome.exit_code}
        recorder.add(name, record | {key: value for key, value in details.items() if value})
        if name == "board":
            recorder.store("board.json", _compact(outcome.printed).replace(home, "~") + "\n")


def record_gateway(recorder: Recorder) -> None:
    """The commands that use the user's own gateway, and the skill's loop."""
    with running(OPENCLAW, furnish=partial(past_sessions.furnish, version=OPENCLAW, sessions=8)) as rig:
        _hurry(rig)
        env, home, options = rig.gateway.env, rig.results.parent, ("--error-url", rig.model.error_url)
        (rig.gateway.home / ".openclaw" / "skills" / "openclaw-benchmark").unlink()
        recorder.run(env, "skill", "install")
        recorder.add_live("history", *recorder.run(env, "history"), home)
        shutil.rmtree(home)
        rig.chat("hello")
        recorder.add_live("doctor", *recorder.run(env, "doctor"))
        recorder.add_live("run", *recorder.run(env, "run", "--rounds", 1, *options), home)

        rig.model.served.clear()
        with recorder.popen(env, "run", "--json", *options) as process:
            _wait_for(lambda: sum(bool(one.request.match("量子纠缠")) for one in rig.model.served) > 2)
            process.send_signal(signal.SIGINT)
            recorder.add_live("run, interrupted", json.loads(process.communicate()[0]), process.returncode)

        recorder.add_live("start", *recorder.run(env, "start", *options))
        recorder.run(env, "stop")

        rig.ask_agent()
        recorder.add_live("next, done", released.told(rig, "done"))


def record_demo(recorder: Recorder) -> None:
    with suite_rig.user() as user:
        _, exit_code = recorder.run(user.env, "demo", "--rounds", 1, "--openclaw", OPENCLAW)
        recorder.add_live("demo", None, exit_code, user.output.parent)


def record_ab(recorder: Recorder) -> None:
    with stopped(OPENCLAW, settings=lambda _: _FRUGAL) as rig:
        _hurry(rig)
        env = _with_cache(rig.gateway.env)
        ab = ("ab", "--set", "tools.toolSearch=true", "--max-rounds", 1, "--error-url", rig.model.error_url)
        recorder.add_live("ab --dry-run", *recorder.run(env, *ab, "--dry-run"))
        printed, exit_code = recorder.run(env, *ab)
        folder = Path(printed["report_file"]).parent
        recorder.add_live("ab", printed, exit_code, folder)
        recorder.add_live("ab, result.json", json.loads((folder / "result.json").read_bytes()), folder=folder)
        recorder.keep("experiments/ab", folder, folder.glob("*.json"))


def record_detached(recorder: Recorder) -> None:
    """An experiment that the agent starts, asks about and stops. Its model is too slow for it to end before that."""
    with stopped(OPENCLAW, settings=lambda _: _FRUGAL) as rig:
        env = _with_cache(rig.gateway.env)
        asked, exit_code = recorder.run(env, "ab", "--detach", "--error-url", rig.model.error_url)
        recorder.add_live("ab --detach", asked, exit_code)
        recorder.add_live("ab --detach --yes", *recorder.run(env, "ab", "--detach", "--yes", asked["next"].split()[-1]))
        recorder.add_live("stop", *recorder.run(env, "stop"))


def record_tune(recorder: Recorder) -> None:
    """A hundred unused skills slow the model so much that `tune` writes a patch."""
    settings = {
        "tools": {"toolSearch": {"mode": "tools"}},
        "agents": {"defaults": {"thinkingDefault": "off"}},
        "skills": {"limits": {"maxSkillsPromptChars": 200_000}},
    }
    with stopped(OPENCLAW, settings=lambda _: _FRUGAL | settings) as rig:
        _hurry(rig)
        add_skills(rig, more=" It is thorough." * 50)
        answer = rig.model.behaviour.script

        def slowed(request: Any) -> Any:
            if "weekly report of team 99" in request.prompt and request.match("量子纠缠"):
                time.sleep(7)
            return answer(request)

        rig.model.behaviour.script = slowed
        tune = ("tune", "--max-rounds", 4, "--error-url", rig.model.error_url)
        printed, exit_code = recorder.run(_with_cache(rig.gateway.env), *tune)
        folder = Path(printed["report_file"]).parent
        recorder.add_live("tune", printed, exit_code, folder)
        recorder.keep("experiments/tune", folder, [folder / f"{name}.json" for name in ("result", "patch", "undo")])


def record_suites(recorder: Recorder) -> None:
    """A run of PinchBench's format, and one of the release's own task file, which is kept to be graded again."""
    total = "awk -F, '/yes/ {sum += $2} END {print sum}' claims.csv > total.txt"
    with suite_rig.user(Solver({"approved expenses": [shell(total)]}), OPENCLAW) as user:
        shutil.copytree(recorder.folder / "inputs", user.home, dirs_exist_ok=True)
        run = ("suite", "run", "pinchbench", "--bench-root", "bench", "--run-name", "pinchbench")
        recorder.add_live("suite run pinchbench", *recorder.run(user.env, *run), user.output / "pinchbench")
        recorder.run(user.env, "suite", "run", "my-tasks", "--task", "expenses", "--run-name", "own")
        own = user.output / "own"
        kept = (path for path in own.rglob("*") if path.is_file() and path.name not in (".lock", "report.html"))
        recorder.keep("inputs/own-run", own, kept)


PARTS = {
    "gateway": record_gateway,
    "demo": record_demo,
    "ab": record_ab,
    "tune": record_tune,
    "detached": record_detached,
    "suites": record_suites,
    "commands": record_commands,  # After `suites`, whose run it grades again.
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("version")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"Any of {', '.join(PARTS)}. Default: all.")
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(PARTS):
        parser.error(f"There is no part named {unknown.pop()}.")
    # A shell's background job ignores Ctrl-C, and the command that is to be interrupted would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    folder = ROOT / "tests" / "released" / chosen.version
    if not (folder / "inputs").exists():
        shutil.copytree(released.RELEASES[-1] / "inputs", folder / "inputs", ignore=shutil.ignore_patterns("own-run"))
    with tempfile.TemporaryDirectory(prefix="clawprof-release-") as source:
        archive = subprocess.run(["git", "archive", chosen.commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        Path(source, ".venv").symlink_to(sys.prefix)  # The agent starts bench.py with the system's Python.
        for part in chosen.parts or PARTS:
            if not (folder / "outputs" / f"{part}.json").exists():
                PARTS[part](recorder := Recorder(Path(source), folder))
                recorder.store(f"outputs/{part}.json", _compact(recorder.records) + "\n")


if __name__ == "__main__":
    main()
