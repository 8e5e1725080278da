"""What each release stored. Nothing in `tests/released/` is ever edited: a later version has to open it as it is."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.json_schemas import faults, faults_of_run
from tests.support.released import RELEASES
from tests.support.samples import HAND_WRITTEN, MEASURED, hand_written, write

METRICS = [path for release in RELEASES for path in sorted(release.glob("metrics/*.json"))]
RUNS = [path for release in RELEASES for path in sorted(release.glob("runs/*"))]


def name(path):
    return f"{path.parents[1].name}-{path.stem}"


def read(path):
    return json.loads(Path(path).read_bytes())


def lost(then, now, path=()):
    """The places at which `now` lacks or contradicts something of `then`. It may have more."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [place for key in then for place in lost(then[key], now.get(key, ...), (*path, key))]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [place for at, pair in enumerate(zip(then, now, strict=True)) for place in lost(*pair, (*path, at))]
    return [] if then == now or path[-1] in ("clawprof", "schema_version") else [path]


def test_there_are_real_files_of_each_kind():
    assert {read(path)["run"]["driver"] for path in METRICS} == {"terminal", "agent"}
    assert {read(path / "run.json")["suite"] for path in RUNS} == {"pinchbench", "qwenclaw", "zh", "cua", "mine"}


@pytest.mark.parametrize("path", METRICS, ids=name)
def test_a_metrics_file_keeps_its_score_and_all_that_it_holds(clawprof, path):
    done = clawprof("score", path, "--compare", path, "--save", "kept", "--json").json
    assert done["score"] == read(path.parents[1] / "scores.json")[path.stem]
    assert lost(read(path), done["metrics"]) == []
    assert faults("metrics", done["metrics"]) == faults("metrics", read(done["saved_baseline"])) == []


@pytest.mark.parametrize("path", RUNS, ids=name)
def test_a_run_gives_its_report_again_and_stands_on_a_board(clawprof, path):
    run, then = Path(shutil.copytree(path, path.name)), read(path / "bench-report.json")
    assert lost(then, clawprof("suite", "report", run / "bench-report.json", "--json").json) == []
    assert (run / "tasks.jsonl").read_bytes() == (path / "tasks.jsonl").read_bytes()
    assert clawprof("board", run, "--json").json["rankings"][0]["runs"][0]["score"] == then["score"]
    assert clawprof("suite", "report", run, "--compare", path, "--json").json["comparison"]["score_delta"] == 0
    assert faults_of_run(run) == []


@pytest.mark.parametrize("file", ["run.json", "tasks.jsonl", "bench-report.json", "items.json"])
def test_a_newer_file_is_refused_by_name_and_left_alone(clawprof, file):
    run = Path(shutil.copytree(next(path for path in RUNS if (path / "items.json").exists()), "run"))
    newer = (run / file).read_bytes().replace(b'"schema_version": 1', b'"schema_version": 99', 1)
    (run / file).write_bytes(newer)
    for command in (("suite", "report"), ("suite", "grade", "cua")):
        done = clawprof(*command, run)
        assert (done.code, file in done.err, "schema_version 99" in done.err) == (2, True, True)
    assert (run / file).read_bytes() == newer


def test_a_newer_metrics_file_is_refused_whatever_else_has_changed(clawprof):
    done = clawprof("score", write("newer.json", {"schema_version": 2, "gen_tok_s": {"median": 50}}))
    assert (done.code, "Update clawprof" in done.err) == (2, True)


def test_the_metrics_schema_takes_a_hand_written_file_and_refuses_what_score_refuses(clawprof):
    assert faults("metrics", read(HAND_WRITTEN), strict=False) == faults("metrics", read(MEASURED)) == []
    without_ratio = {key: value for key, value in hand_written().items() if key != "context_ratio"}
    for wrong in (hand_written(ttft_ms=0), hand_written(recovery_rate=2), hand_written(gen_tok_s=-1), without_ratio):
        assert faults("metrics", wrong, strict=False)
        assert clawprof("score", write("wrong.json", wrong)).code == 2
