"""Experiments and hand-written metrics files of each release open whole. test_formats.py has the measured ones."""

import shutil
from pathlib import Path

import pytest

from tests.released.test_formats import lost, read
from tests.support.json_schemas import faults
from tests.support.released import RELEASES

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def test_the_two_sides_of_an_experiment_give_its_result_again(clawprof, release):
    folder = Path(shutil.copytree(release / "experiments" / "ab", "ab"))
    result = read(folder / "result.json")
    done = clawprof("score", folder / "b.json", "--compare", folder / "a.json", "--save", "kept", "--json").json
    comparison = done["comparison"]
    assert [comparison["score"][side] for side in ("before", "after")] == [
        result["score"][side] for side in ("before", "after")
    ]
    assert lost(result["comparison"]["shares"], comparison["shares"]) == []
    # Both experiments changed the tools, which their own comparisons did not list.
    assert [one["what"] for one in comparison["differences"]] == ["tools"]
    assert lost(read(folder / "b.json"), done["metrics"]) == []


def test_stored_experiments_and_boards_stay_out_of_the_trend_and_the_board(clawprof, release):
    shutil.copytree(release / "experiments", "bench/experiments")
    shutil.copytree(release / "runs", "bench/suites")
    shutil.copy(release / "board.json", "bench")
    Path("bench/results").mkdir()
    shutil.copy(release / "metrics" / "run.json", "bench/results/bench_20200101_000000.json")
    trend, board = clawprof("trend", "--json").json, clawprof("board", "--json").json
    assert (len(trend["results"]), trend["skipped"]) == (1, [])
    assert (len(board["rankings"]), board["skipped"]) == (len(list(release.glob("runs/*"))), [])


@pytest.mark.parametrize("name", ["fast", "slow", "least"])
def test_a_hand_written_file_copied_among_the_baselines_is_kept_whole(clawprof, release, name):
    path = release / "inputs" / "hand-written" / f"{name}.json"
    Path("bench/baselines").mkdir(parents=True)
    shutil.copy(path, "bench/baselines/copied.json")
    done = clawprof("score", path, "--compare", "copied", "--save", "kept", "--json").json
    assert done["comparison"]["score_delta"] == 0
    assert lost(read(path), done["metrics"]) == lost(read(path), read(done["saved_baseline"])) == []
    assert faults("metrics", read(path), strict=False) == []
