"""A new suite is a folder and one line of the registry. These tests add one to a copy of the program."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from profiler.simulator.chat import Reply
from profiler.simulator.server import Simulator
from tests.conftest import Done
from tests.support.samples import ROOT
from tests.support.suite_rig import MODEL_KEY, instant

OPTIONS = """
from typing import Annotated

from ..run_options import Flag, SuiteOptions


class SumOptions(SuiteOptions):
    VARIANTS = (*SuiteOptions.VARIANTS, "hard")

    addend: Annotated[int, Flag("N", "What to add.", ("run", "list"))] = 1
"""
SUITE = """
from pathlib import Path

from ..direct.direct_suite import DirectSuite
from ..run_format import Origin
from ..selection import TaskSet
from ..task import Task, TaskMessage
from .options import SumOptions


class SumSuite(DirectSuite):
    options_type = SumOptions

    def load_tasks(self, options, announce):
        tasks = {}
        for n in range(10):
            question, key = TaskMessage(f"What is {n} + {options.addend}?"), {"sum": n + options.addend}
            tasks[f"sum_{n}"] = Task(f"sum_{n}", question.text, "sums", "automated", messages=(question,), key=key)
        return TaskSet(Path(__file__).parent, tasks, Origin(tasks=10), variants={"hard": ["sum_9"]})

    def score(self, task, reply):
        return float(reply == str(task.key["sum"]))


class PrivateSumSuite(SumSuite):
    consent_key = "sums.consent"
"""
TEXT = {
    "suite.name.sums": ["Arithmetic", "算术"],
    "suite.about.sums": ["Ten sums", "十道加法"],
    "sums.consent": ["Your sums go to {model}.", "你的算式将发给 {model}。"],
}
ENTRIES = '    "sums": "sums.sum_suite:SumSuite",\n    "private": "sums.sum_suite:PrivateSumSuite",\n'


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    root = tmp_path_factory.mktemp("program")
    for name in ("profiler", "templates"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "bench.py", root)
    (folder := root / "profiler" / "suites" / "sums").mkdir()
    files = {"__init__.py": "", "options.py": OPTIONS, "sum_suite.py": SUITE, "text.json": json.dumps(TEXT)}
    for name, text in files.items():
        (folder / name).write_text(text)
    registry = folder.with_name("registry.py")
    registry.write_text(registry.read_text().replace("_SUITES = {\n", "_SUITES = {\n" + ENTRIES))

    def run(*arguments):
        command = [sys.executable, root / "bench.py", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        return Done(done.returncode, done.stdout, done.stderr)

    return run


def add_up_to_nine(request):
    return Reply(str(sum(map(int, re.findall(r"\d+", request.get_texts("user")[-1]))) % 10))


@pytest.fixture
def model(tmp_path):
    with Simulator(instant(add_up_to_nine)) as server:
        described = {"id": "adder", "input": ["text"], "cost": {"input": 2, "output": 10}}
        provider = {"baseUrl": f"{server.url}/v1", "apiKey": MODEL_KEY, "models": [described]}
        settings = {"models": {"providers": {"local": provider}}, "agents": {"defaults": {"model": "local/adder"}}}
        (tmp_path / ".openclaw").mkdir()
        (tmp_path / ".openclaw" / "openclaw.json").write_text(json.dumps(settings))
        yield server


def test_a_new_suite_is_listed_with_its_own_text_options_and_variant(program):
    assert re.search(r"(?m)^sums +Ten sums$", program("suite", "list").out)
    listed = program("suite", "list", "sums", "--addend", 5, "--variant", "hard", "--json").json
    assert [task["name"] for task in listed["tasks"]] == ["What is 9 + 5?"]


def test_a_new_suite_is_run_resumed_graded_reported_and_ranked(program, model, clawprof, tmp_path):
    first = program("suite", "run", "sums", "--addend", 3, "--task", "sum_0,sum_9", "--run-name", "r", "--json")
    assert (first.code, first.json["suite"], first.json["score"]) == (0, "sums", 50)
    assert "Requests to send: 2." in first.err
    resumed = program("suite", "run", "sums", "--resume", "--task", "sum_6,sum_7,sum_1", "--json").json
    assert (resumed["score"], resumed["graded"], len(model.served)) == (60, 5, 5)
    folder = tmp_path / "bench" / "suites" / "r"
    assert (program("suite", "grade", "sums", folder, "--json").json["score"], len(model.served)) == (60, 5)
    shown = program("suite", "report", folder).out
    assert ("Arithmetic: 60" in shown, "OpenClaw" in shown) == (True, False)
    assert "What is 9 + 3?" in (folder / "report.html").read_text().partition("Transcript")[2]
    for command in (program, clawprof):  # The second does not know the suite.
        (ranking,) = command("board", "--json").json["rankings"]
        assert (ranking["suite"], ranking["runs"][0]["score"]) == ("sums", 60)
    assert clawprof("suite", "report", folder, "--json").json["score"] == 60


def test_a_new_suite_keeps_to_a_limit(program, model):
    report = program("suite", "run", "sums", "--max-tokens", 40, "--json").json
    assert (report["stopped"], 0 < len(model.served) < 10) == ("max_tokens", True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "zh", "--addend", 2], "--addend does not apply to zh"),
        (["run", "sums", "--seed", 2], "--seed does not apply to sums"),
        (["list", "cua", "--variant", "easy"], "should be 'all', 'automated-only', 'core' or 'hard'"),
        (["check", "sums"], "those of sums do not"),
        (["run", "private"], "private does not run without your yes"),
    ],
)
def test_what_a_suite_does_not_support_is_refused(program, model, arguments, said):
    done = program("suite", *arguments)
    assert (done.code, said in done.err, list(model.served)) == (2, True, [])


def test_the_agent_asks_for_consent_and_then_starts_the_run(program, model):
    def follow(*arguments):
        answer = program(*arguments).json
        while not answer.keys() & {"confirm", "error", "report_file"}:
            answer = program("next").json
        return answer

    asked = json.dumps(follow("suite", "start", "private"))
    assert ("Your sums go to local/adder." in asked, list(model.served)) == (True, [])
    done = follow("suite", "start", "--yes", re.search(r"--yes (\w+)", asked)[1])
    assert (done["score"], len(model.served)) == (90, 10)


def test_grading_cua_imports_no_other_suite_and_no_agent(tmp_path):
    command = [sys.executable, "-v", ROOT / "bench.py", "suite", "grade", "cua", "--replies", tmp_path / "none.jsonl"]
    imported = set(
        re.findall(
            r"import '(profiler\.suites\.[\w.]+)'", subprocess.run(command, capture_output=True, text=True).stderr
        )
    )
    assert "profiler.suites.cua.regrading" in imported
    assert [name for name in imported if re.search(r"\.(agent|pinchbench|seeded)\.(?!options$)", name)] == []
