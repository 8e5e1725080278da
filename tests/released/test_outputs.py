"""Given the same invocation, today's code gives the exit code, the `--json` keys and the files that a release gave."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.released.invocations import INVOCATIONS, furnished, perform
from tests.released.test_formats import lost
from tests.support.released import RELEASES, breaks, records, shape_breaks, shape_of
from tests.support.samples import ROOT

RECORDED = [
    pytest.param(release, name, record, id=f"{release.name}-{name}")
    for release in RELEASES
    for name, record in records(release).items()
    if "command" in record
]
# By release and invocation: the exit code that it has now, and the words of CHANGELOG.md that announce it.
REFUSED_NOW = {
    ("1.0.0", "the gate, without a baseline"): (2, "`--fail-on-regression` exits with 2 where there is no baseline"),
    ("1.0.0", "score --out, over another's file"): (2, "refuse a file that is not clawprof's, with exit code 2"),
}


@pytest.fixture
def today(clawprof, tmp_path, monkeypatch):
    def run(script, arguments):
        if script == "bench.py":
            done = clawprof(*arguments)
            return done.code, done.out
        done = subprocess.run([sys.executable, ROOT / script, *arguments], capture_output=True, text=True)
        return done.returncode, done.stdout

    def outcome(release, name):
        monkeypatch.delenv("CLAWPROF_HOME")
        with furnished(tmp_path, release) as env:
            for variable, value in env.items():
                monkeypatch.setenv(variable, value)
            return perform(INVOCATIONS[name], env, run)

    return outcome


@pytest.mark.parametrize(("release", "name", "record"), RECORDED)
def test_an_invocation_gives_what_it_gave(today, release, name, record):
    assert INVOCATIONS[name].command == record["command"], "A recorded invocation may not be changed."
    outcome = today(release, name)
    if change := REFUSED_NOW.get((release.name, name)):
        exit_code, announcement = change
        assert announcement in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
        assert (outcome.exit_code, "error" in outcome.printed) == (exit_code, True)
        return
    assert outcome.exit_code == record["exit_code"], outcome.printed
    assert shape_breaks(record["json"], outcome.printed) == []
    assert lost(record.get("values", {}), outcome.printed) == []
    assert [file for file in record.get("files", []) if file not in outcome.files] == []
    assert outcome.removed == record.get("removed", [])


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_the_same_runs_give_the_board_that_was_stored(today, release):
    stored = json.loads((release / "board.json").read_bytes())
    board = json.loads(json.dumps(today(release, "board").printed).replace(str(Path.home()), "~"))
    del stored["report_file"], stored["notes"]  # The first holds the time, and the wording of the second is private.
    assert lost(stored, board) == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_every_released_command_and_exit_code_has_a_record(release):
    recorded = records(release)
    commands = [record.get("command", name) for name, record in recorded.items() if record["exit_code"] == 0]
    released = json.loads((release / "commands.json").read_bytes())
    assert [name for name in released if not any(command.startswith(name) for command in commands)] == []
    assert {record["exit_code"] for record in recorded.values()} == {0, 1, 2, 3, 130}


def test_every_record_from_a_gateway_is_checked_by_an_end_to_end_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/end_to_end/test_*.py"))
    names = [name for release in RELEASES for name, record in records(release).items() if "command" not in record]
    assert [name for name in names if f'breaks("{name}"' not in tests] == []


THEN = {"score": 1, "grade": "A", "cause": None, "tasks": {"a": {"score": 1}}, "runs": [{"rank": 1}, {"rank": 2}]}


@pytest.mark.parametrize(
    ("changes", "on_the_same_input", "on_a_gateway"),
    [
        ({"score": 1.5, "grade": None, "cause": "prep", "new": 1}, [], []),
        ({"score": "1"}, ["score was number and is string"], ["score was number and is string"]),
        ({"runs": {"rank": 1}}, ["runs was array and is object"], ["runs was array and is object"]),
        ({"runs": [{"rank": 1}, {"place": 2}]}, ["runs[].rank is missing"], ["runs[].rank is missing"]),
        ({"runs": []}, ["runs is empty"], []),
        ({"tasks": {"b": {"score": 1}}}, ["tasks.a is missing"], []),
        ({"tasks": {"a": {"points": 1}}}, ["tasks.a.score is missing"], ["tasks.*.score is missing"]),
    ],
)
def test_a_break_is_told_from_an_addition(changes, on_the_same_input, on_a_gateway):
    assert shape_breaks(shape_of(THEN), THEN | changes) == on_the_same_input
    assert shape_breaks(shape_of(THEN, on_gateway=True), THEN | changes, on_gateway=True) == on_a_gateway


def test_nulls_cannot_leave_nothing_to_compare():
    then = shape_of({"metrics": {"a": 1, "b": 2}})
    assert shape_breaks(then, {"metrics": None}, on_gateway=True) == ["only 1 of 3 keys are there to compare"]


def test_a_lost_key_exit_code_and_file_are_each_named(tmp_path):
    result = json.loads((RELEASES[0] / "experiments" / "ab" / "result.json").read_bytes())
    del result["score"]["after"]
    for name in ("a.json", "b.json", "result.json"):
        (tmp_path / name).touch()
    assert [found for found in breaks("ab, result.json", result, 3, tmp_path) if found.startswith("1.0.0")] == [
        "1.0.0: score.after is missing",
        "1.0.0: the exit code was 0 and is 3",
        "1.0.0: report.html is not written",
    ]
