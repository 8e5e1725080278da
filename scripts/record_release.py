"""Record what a release's commands print and write: `python -m scripts.record_release COMMIT VERSION [PART...]`.

The commit is exported, and runs on this environment's packages. Each part becomes a file in
`tests/released/VERSION/outputs/`, and one that is there already is left alone. All but `commands` start gateways.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from profiler.core import writing
from profiler.simulator.chat import Reply
from scripts.release_recorder import Recorder, format_compactly
from tests.released import invocations
from tests.support import cua_rig, own_work, past_sessions, reference_solver, released, suite_rig
from tests.support.checkouts import write_two_scripts
from tests.support.onboarding import change_config
from tests.support.planted_faults import add_skills
from tests.support.planted_plugins import plant_three_among_ten
from tests.support.rig import Rig, running, stopped
from tests.support.solver import Solver, marking, shell

ROOT = Path(__file__).parents[1]
OPENCLAW = "2026.7.1-2"  # Of the tested releases, it starts fastest.
_FRUGAL = {"meta": {"lastTouchedVersion": OPENCLAW}, "plugins": {"allow": ["ollama", "memory-core"]}}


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

    listing = "import json; from scripts import commands; print(json.dumps(commands.flags()))"
    flags = subprocess.run([sys.executable, "-c", listing], cwd=recorder.source, stdout=subprocess.PIPE, check=True)
    recorder.store("commands.json", format_compactly(json.loads(flags.stdout)) + "\n")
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
            recorder.store("board.json", format_compactly(outcome.printed).replace(home, "~") + "\n")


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
        measured, exit_code = recorder.run(env, "run", "--rounds", 1, *options)
        recorder.add_live("run", measured, exit_code, home)

        rig.model.served.clear()
        with recorder.popen(env, "run", "--json", *options) as process:
            _wait_for(lambda: sum(bool(one.request.match("量子纠缠")) for one in rig.model.served) > 2)
            process.send_signal(signal.SIGINT)
            recorder.add_live("run, interrupted", json.loads(process.communicate()[0]), process.returncode)

        recorder.add_live("start", *recorder.run(env, "start", *options))
        recorder.run(env, "stop")

        rig.ask_agent()
        recorder.add_live("next, done", done := released.told(rig, "done"))
        for name, result in (("run", measured), ("skill", done)):
            recorder.store(f"metrics/{name}.json", Path(result["metrics_file"]).read_text(encoding="utf-8"))
        recorder.store("scores.json", json.dumps({"run": measured["score"], "skill": done["score"]}) + "\n")


def record_real_use(recorder: Recorder) -> None:
    """A finished turn that ran a tool, and one that waits for the model."""
    with running() as rig:
        rig.model.behaviour.script = Solver({"Look": [shell("ls")], "Wait": [Reply(hang=True)]})
        rig.chat("Look around.")
        recorder.add_live("turn", *recorder.run(rig.gateway.env, "turn", "--last", "--wait", 90))
        rig.call("agent", message="Wait.", sessionKey="agent:main:waiting", idempotencyKey="waiting")
        _wait_for(lambda: any(one.request.match("Wait\\.") for one in rig.model.served))
        recorder.add_live("top", *recorder.run(rig.gateway.env, "top", "--once", "--wait", 90))


def record_demo(recorder: Recorder) -> None:
    with suite_rig.user() as user:
        _, exit_code = recorder.run(user.env, "demo", "--rounds", 1, "--openclaw", OPENCLAW)
        recorder.add_live("demo", None, exit_code, user.output.parent)


def record_ab(recorder: Recorder) -> None:
    with stopped(OPENCLAW, settings=lambda _: _FRUGAL) as rig:
        _hurry(rig)
        env = _with_cache(rig.gateway.env)
        ab = ("ab", "--set", "tools.toolSearch=true", "--real-model", "--error-url", rig.model.error_url)
        recorder.add_live("ab --dry-run", *recorder.run(env, *ab, "--dry-run"))
        printed, exit_code = recorder.run(env, *ab, "--max-rounds", 1, "--yes")
        folder = Path(printed["report_file"]).parent
        recorder.add_live("ab", printed, exit_code, folder)
        recorder.add_live("ab, result.json", json.loads((folder / "result.json").read_bytes()), folder=folder)
        recorder.keep("experiments/ab", folder, folder.glob("*.json"))


def record_mock(recorder: Recorder) -> None:
    """The experiments that call no model, on a set-up with plugins and one chat."""
    with running(furnish=lambda rig: change_config(rig, plant_three_among_ten(rig))) as rig:
        for message in ("Hello.", "Hello again."):
            rig.chat(message, "agent:main:main")
        rig.gateway.stop()
        for name, folder, command in (
            ("doctor --deep", "deep", ("doctor", "--deep")),
            ("ab, on the mock", "ab-mock", ("ab", "--set", "tools.toolSearch=false")),
        ):
            printed, exit_code = recorder.run(_with_cache(rig.gateway.env), *command, "--max-seconds", 1)
            stored = Path(printed["report_file"]).parent
            recorder.add_live(name, printed, exit_code, stored)
            recorder.keep(f"experiments/{folder}", stored, stored.glob("*.json"))


def record_detached(recorder: Recorder) -> None:
    """An experiment that the agent starts, asks about and stops. Its model is too slow for it to end before that."""
    with stopped(OPENCLAW, settings=lambda _: _FRUGAL) as rig:
        env = _with_cache(rig.gateway.env)
        asked, exit_code = recorder.run(env, "ab", "--detach", "--real-model", "--error-url", rig.model.error_url)
        recorder.add_live("ab --detach", asked, exit_code)
        recorder.add_live("ab --detach --yes", *recorder.run(env, "ab", "--detach", "--yes", asked["next"].split()[-1]))
        recorder.add_live("stop", *recorder.run(env, "stop"))


def record_tune(recorder: Recorder) -> None:
    """With a hundred unused skills, `tune` writes a patch, and confirms it on the model."""
    settings = {"tools": {"toolSearch": {"mode": "tools"}}, "skills": {"limits": {"maxSkillsPromptChars": 200_000}}}
    with stopped(OPENCLAW, settings=lambda _: _FRUGAL | settings) as rig:
        _hurry(rig)
        add_skills(rig)
        tune = ("tune", "--real-model", "--yes", "--max-rounds", 1, "--error-url", rig.model.error_url)
        printed, exit_code = recorder.run(_with_cache(rig.gateway.env), *tune)
        folder = Path(printed["report_file"]).parent
        recorder.add_live("tune", printed, exit_code, folder)
        recorder.keep("experiments/tune", folder, [folder / f"{name}.json" for name in ("result", "patch", "undo")])


def record_suites(recorder: Recorder) -> None:
    """A run of each suite. The one of the release's own task file is kept whole, to be graded again."""
    total = "awk -F, '/yes/ {sum += $2} END {print sum}' claims.csv > total.txt"
    plans = {"approved expenses": [shell(total)], "Run script": [shell("./say.sh > out.txt")]}
    with suite_rig.user(Solver(dict(plans)), OPENCLAW) as user:

        def run_suite(suite: str, *options: object, name: str = "") -> tuple[Any, int, Path]:
            printed, exit_code = recorder.run(user.env, "suite", "run", suite, *options, "--run-name", name or suite)
            if exit_code:
                raise SystemExit(f"The run of {suite} exited with {exit_code}.")
            return printed, exit_code, user.output / (name or suite)

        shutil.copytree(recorder.folder / "inputs", user.home, dirs_exist_ok=True)
        writing.write_atomically(user.home / ".openclaw" / "workspace" / "SOUL.md", "Be brief.\n")
        write_two_scripts(user.home / "qwenclaw-checkout")
        recorder.add_live("suite run pinchbench", *run_suite("pinchbench", "--bench-root", "bench"))
        run_suite("qwenclaw", "--bench-root", "qwenclaw-checkout", "--my-agent")
        *_, own = run_suite("my-tasks", "--task", "expenses", name="own")
        kept = (path for path in own.rglob("*") if path.is_file() and path.name not in (".lock", "report.html"))
        recorder.keep("inputs/own-run", own, kept)

        user.model.behaviour.script = reference_solver.solver(reference_solver.drawn("zh", 1))
        user.judge.behaviour.script = marking(4)
        run_suite("zh", "--seed", 1, "--task", "data_group_buy,write_notice")
        user.model.behaviour.script = cua_rig.Oracle(cua_rig.items_of())
        vision = ("--model", "vision", "--api-base", f"{user.model.url}/v1")
        run_suite("cua", *vision, "--task", "editor_write_title,calc_active_cell")
        for suite in ("pinchbench", "qwenclaw", "zh", "cua"):
            recorder.keep_run(suite, user.output / suite, [user.home])


def record_mine(recorder: Recorder) -> None:
    """A job that can move, and a chat that cannot. OpenClaw's prompts are not ours, so their text is left out."""
    with own_work.working(OPENCLAW) as rig:
        own_work.chat_about_orders(rig, 3)
        own_work.run_job(rig, own_work.add_job(rig, "parcels"), 9)
        command = ("suite", "run", "mine", "--yes", "--model", "shop/cheap", "--run-name", "mine")
        folder = rig.results.with_name("suites") / "mine"
        recorder.add_live("suite run mine", *recorder.run(_with_cache(rig.gateway.env), *command))
        prompts = json.loads((path := folder / "sample" / "prompts.json").read_bytes())
        for prompt in prompts["by_source"].values():
            prompt["system"] = "The system prompt."
            prompt["tools"] = [{"name": "exec", "description": "Runs a command.", "parameters": {"type": "object"}}]
        path.write_text(json.dumps(prompts, indent=2))
        recorder.keep_run("mine", folder, [rig.gateway.home, Path.home()])


PARTS = {
    "gateway": record_gateway,
    "real-use": record_real_use,
    "demo": record_demo,
    "ab": record_ab,
    "mock": record_mock,
    "tune": record_tune,
    "detached": record_detached,
    "suites": record_suites,
    "mine": record_mine,
    "commands": record_commands,  # It is last, because it reads the files that the other parts keep.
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
                recorder.store(f"outputs/{part}.json", format_compactly(recorder.records) + "\n")


if __name__ == "__main__":
    main()
