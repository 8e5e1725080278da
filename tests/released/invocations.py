"""The invocations that need no gateway. The recorder gives them to a release, and the tests to today's code."""

import json
import shlex
import shutil
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from tests.support.released import file_names

# Takes the script's name and its arguments, and returns the exit code and the standard output.
Runner = Callable[[str, list[str]], tuple[int, str]]


@dataclass(frozen=True)
class Invocation:
    """`$MODEL_URL` is the model's address, and `$ID` the id in the `next` command that was printed last."""

    command: str
    after: tuple[str, ...] = ()  # Commands that come first, in the same home.
    values: tuple[str, ...] = ()  # Keys whose values are recorded too, since they follow from stored files alone.


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    printed: Any
    files: list[str]
    removed: list[str]


_FAST, _SLOW = "hand-written/fast.json", "hand-written/slow.json"
_SAVE = f"baseline save default {_FAST}"
_CUA = "cua --dataset screens --api-base $MODEL_URL --space 0-1000 --run-name mine"
_REPLIES = "suite grade cua --dataset screens --replies replies.jsonl --space 0-1000 --run-name replies"
_START = f"suite start {_CUA} --model vision"
_LIMITED = f"suite run {_CUA} --model vision --max-tokens 600"
_SCORE, _TOTALS = ("score", "grade"), ("score", "planned", "graded")

INVOCATIONS = {
    "score": Invocation("score metrics/run.json", values=_SCORE),
    "score --compare": Invocation("score metrics/run.json --compare metrics/skill.json --save new --out new.html"),
    "score.py": Invocation(f"score.py {_SLOW}", values=_SCORE),
    "score.py --compare": Invocation(f"score.py {_FAST} --compare {_SLOW}", values=_SCORE),
    "score, five keys by hand": Invocation("score hand-written/least.json --lang zh", values=_SCORE),
    "score, the ratio's parts by hand": Invocation("score hand-written/parts.json", values=_SCORE),
    "score, an absent key": Invocation("score hand-written/incomplete.json"),
    "score, an absent file": Invocation("score absent.json"),
    "score, an absent baseline": Invocation(f"score {_FAST} --compare absent"),
    "score, an unknown flag": Invocation(f"score {_FAST} --no-such-flag"),
    "score --out, over another's file": Invocation(f"score {_FAST} --out another.html"),
    "the gate, passed": Invocation(f"score {_FAST} --compare --fail-on-regression", (_SAVE,)),
    "the gate, failed": Invocation(f"score {_SLOW} --compare default --fail-on-regression", (_SAVE,)),
    "the gate, without a baseline": Invocation(f"score {_FAST} --fail-on-regression"),
    "baseline save": Invocation(_SAVE),
    "baseline save, a name in use": Invocation(_SAVE, (_SAVE,)),
    "baseline save --force": Invocation(f"baseline save default {_SLOW} --force", (_SAVE,)),
    "baseline list": Invocation("baseline list", (_SAVE, "baseline save measured metrics/run.json")),
    "baseline show": Invocation("baseline show default", (_SAVE,)),
    "baseline show, an absent one": Invocation("baseline show absent"),
    "baseline remove": Invocation("baseline remove default", (_SAVE,)),
    "baseline remove, an absent one": Invocation("baseline remove absent"),
    "trend": Invocation("trend"),
    "trend, bad input": Invocation("trend --days 0"),
    "board": Invocation("board runs Downloads upstream.json --prices prices.yaml --rate 7 --tag all=*"),
    "board, an absent path": Invocation("board absent"),
    "suite list": Invocation("suite list"),
    "suite list pinchbench": Invocation("suite list pinchbench --bench-root bench"),
    "suite list zh": Invocation("suite list zh"),
    "suite list cua": Invocation("suite list cua --dataset screens"),
    "suite list, own tasks": Invocation("suite list my-tasks", values=("tasks",)),
    "suite list, an unknown suite": Invocation("suite list absent"),
    "suite prepare": Invocation("suite prepare zh"),
    "suite prepare, no checkout": Invocation("suite prepare pinchbench --bench-root bench"),
    "suite check, own tasks": Invocation("suite check my-tasks --seeds 1", values=("passed", "tasks")),
    "suite check cua": Invocation("suite check cua --dataset screens", values=("passed",)),
    "suite check, a fault": Invocation("suite check faulty-tasks --seeds 1", values=("passed",)),
    "suite check, an unknown task": Invocation("suite check my-tasks --task absent"),
    "suite grade, own tasks": Invocation("suite grade my-tasks own-run", values=_TOTALS),
    "suite grade cua": Invocation("suite grade cua runs/cua", values=_TOTALS),
    "suite grade --replies": Invocation(_REPLIES, values=(*_TOTALS, "parts", "right")),
    "suite grade, an absent run": Invocation("suite grade cua absent"),
    "suite report --compare": Invocation("suite report runs/zh --compare runs/zh"),
    "suite report, an absent run": Invocation("suite report absent"),
    "suite run cua": Invocation(f"suite run {_CUA} --model vision", values=_TOTALS),
    "suite run --config": Invocation("suite run --config suite.yaml", values=_TOTALS),
    "suite run --max-tokens": Invocation(_LIMITED, values=("stopped",)),
    "suite run --resume": Invocation("suite run cua --resume --max-tokens 1000000", (_LIMITED,), (*_TOTALS, "stopped")),
    "suite run, two models": Invocation(f"suite run {_CUA} --task save --model one --model two"),
    "suite run, a rejected key": Invocation(f"suite run {_CUA} --model locked --samples 2 --parallel 1"),
    "suite run, an unknown task": Invocation(f"suite run {_CUA} --model vision --task absent"),
    "suite start": Invocation(_START),
    "suite start --yes, and next": Invocation("next", (_START, "suite start --yes $ID")),
    "suite start, an unknown id": Invocation("suite start --yes 0123abcd"),
    "next, without a run": Invocation("next"),
    "stop, without a run": Invocation("stop"),
    "attach": Invocation("attach new.html", (f"score {_FAST} --out new.html",)),
    "attach, another's file": Invocation("attach another.html"),
    "skill install": Invocation("skill install --baselines hand-written"),
    "skill remove": Invocation("skill remove", ("skill install",)),
    "run, no gateway": Invocation("run"),
    "run, bad input": Invocation("run --rounds 0"),
    "doctor, no gateway": Invocation("doctor"),
    "history, no gateway": Invocation("history"),
    "history, bad input": Invocation("history --days 0"),
    "start, no gateway": Invocation("start"),
    "start, bad input": Invocation("start --rounds 0"),
    "demo, bad input": Invocation("demo --rounds 0"),
    "ab, bad input": Invocation("ab --set no-value"),
    "ab --detach, an unknown id": Invocation("ab --detach --yes 0123abcd"),
    "tune, bad input": Invocation("tune --max-rounds 0"),
    "tune --detach, an unknown id": Invocation("tune --detach --yes 0123abcd"),
}


class _VisionModel(BaseHTTPRequestHandler):
    """Always points at the dataset's one target. The model `locked` rejects its key."""

    def do_POST(self) -> None:
        model = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"]
        message = {"role": "assistant", "content": "<point>[130, 560]</point>"}
        reply = {
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 500, "completion_tokens": 10, "total_tokens": 510},
        }
        body = json.dumps({"error": {"message": "Invalid API key"}} if model == "locked" else reply).encode()
        self.send_response(401 if model == "locked" else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object, **__: object) -> None:
        pass


@contextmanager
def furnished(home: Path, release: Path) -> Iterator[dict[str, str]]:
    """Fill a home with a release's files and a config whose gateway is down. Yields the variables to run with."""
    shutil.copytree(release / "inputs", home, dirs_exist_ok=True)
    for name in ("metrics", "runs"):
        shutil.copytree(release / name, home / name)
    results = home / "Downloads" / "OpenClaw-Benchmark" / "results"
    results.mkdir(parents=True)
    for day, path in enumerate(sorted(release.glob("metrics/*.json")), 1):
        shutil.copy(path, results / f"bench_2020010{day}_000000.json")
    (home / "another.html").write_text("<p>Not a report.")
    with socket.socket() as gateway, ThreadingHTTPServer(("127.0.0.1", 0), _VisionModel) as model:
        gateway.bind(("127.0.0.1", 0))  # It never listens, so the port refuses and no other program can take it.
        (home / ".openclaw").mkdir()
        config = {"gateway": {"port": gateway.getsockname()[1], "auth": {"token": "made-up"}}}
        (home / ".openclaw" / "openclaw.json").write_text(json.dumps(config))
        threading.Thread(target=model.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield {"HOME": str(home), "LANG": "C.UTF-8", "MODEL_URL": f"http://127.0.0.1:{model.server_port}/v1"}
        finally:
            model.shutdown()


def _public_files(home: Path) -> set[Path]:
    """The cache and the state folder are left out, since the names in them are not documented."""
    found = (path for path in home.rglob("*") if path.is_symlink() or path.is_file())
    return {path for path in found if not {".cache", ".local", "__pycache__"} & set(path.relative_to(home).parts)}


def perform(invocation: Invocation, env: dict[str, str], run: Runner) -> Outcome:
    """Run it with `--json`, in a home that is `furnished`."""
    home, job = Path(env["HOME"]), ""

    def once(command: str) -> tuple[int, Any]:
        words = shlex.split(command.replace("$MODEL_URL", env["MODEL_URL"]).replace("$ID", job))
        exit_code, out = run(words.pop(0) if words[0] == "score.py" else "bench.py", [*words, "--json"])
        return exit_code, json.loads(out)

    for command in invocation.after:
        exit_code, printed = once(command)
        if exit_code:
            raise RuntimeError(f"`{command}` exited with {exit_code}: {printed}")
        job = printed["next"].split()[-1] if "next" in printed else job
    before = _public_files(home)
    exit_code, printed = once(invocation.command)
    after = _public_files(home)
    return Outcome(exit_code, printed, file_names(home, after - before), file_names(home, before - after))
