import json
import subprocess
import sys
from pathlib import Path

import pytest

from profiler.render import html
from tests.support.samples import HAND_WRITTEN, MEASURED, ROOT, hand_written, measured, write

FASTER = hand_written(ttft_ms=200, tool_avg_ms=2000, context_ratio=0.85)


def test_score_py_prints_one_object_and_writes_the_report(tmp_path):
    command = [sys.executable, ROOT / "score.py", write("after.json", FASTER), "--compare", HAND_WRITTEN, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    printed = json.loads(done.stdout)
    assert (printed["score"], printed["grade"], printed["metrics"]) == (471.8, "B", FASTER)
    assert Path(printed["report_file"]).parent == tmp_path / "bench" / "results"
    assert "471.8" in Path(printed["report_file"]).read_text(encoding="utf-8")
    comparison = printed["comparison"]
    assert (comparison["score_delta"], comparison["regression"], comparison["cause"]) == (215.4, False, None)
    expected = {"before": 800, "after": 200, "change_pct": -75.0, "verdict": "better", "significant": None}
    assert expected.items() <= comparison["metrics"]["ttft_ms"].items()


@pytest.mark.parametrize(
    ("language", "words"), [("en", ["🟢 better", "🟡 same", "unconfirmed", "supplied"]), ("zh", ["🟢 改善", "手填"])]
)
def test_the_terminal_has_a_word_beside_each_colour(clawprof, language, words):
    out = clawprof("score", write("after.json", FASTER), "--compare", HAND_WRITTEN, "--lang", language).out
    assert [word for word in [*words, "471.8", str(HAND_WRITTEN)] if word not in out] == []


def test_the_gate(clawprof):
    faster = write("faster.json", FASTER)
    assert clawprof("score", HAND_WRITTEN, "--compare", faster).code == 0
    assert clawprof("score", HAND_WRITTEN, "--compare", faster, "--fail-on-regression").code == 1
    assert clawprof("score", faster, "--compare", HAND_WRITTEN, "--fail-on-regression").code == 0


def test_with_nothing_to_compare_it_says_how_to_save_a_baseline(clawprof):
    done = clawprof("score", HAND_WRITTEN, "--compare")
    assert (done.code, "256.4" in done.out, "clawprof baseline save" in done.out) == (0, True, True)


def test_a_bare_compare_takes_default_else_the_same_models_previous_real_run(clawprof):
    def stored(day, name="real/a", simulated=False, **changes):
        content = measured(model={"name": name, "simulated": simulated}, **changes)
        content["run"] |= {"id": str(day), "started_at": f"2026-12-0{day}T00:00:00Z"}
        return write(f"bench/results/bench_2026120{day}.json", content)

    def chosen():
        return clawprof("score", current, "--compare", "--json").json["comparison"]["baseline_file"]

    stored(1)
    previous = stored(2)
    stored(3, simulated=True)
    stored(4, name="real/b")
    stored(5, gen_tok_s=None)
    write("bench/results/bench_20261206.json", "{damaged")
    current = stored(7)
    stored(8)
    assert chosen() == str(previous)
    default = write("bench/baselines/default.json", hand_written())
    assert chosen() == str(default)


def test_a_save_compares_with_the_old_baseline_first(clawprof):
    clawprof("score", HAND_WRITTEN, "--save", "default")
    done = clawprof("score", write("after.json", FASTER), "--compare", "--save", "default", "--force", "--json")
    assert done.json["comparison"]["score_delta"] == 215.4
    assert clawprof("baseline", "show", "default", "--json").json["score"] == 471.8


def test_a_null_latency_earns_no_bonus_and_is_marked(clawprof):
    path = write("m.json", hand_written(ttft_ms=None))
    assert (clawprof("score", path, "--json").json["score"], "[partial]" in clawprof("score", path).out) == (
        250.1,
        True,
    )


def test_a_run_without_test_one_has_no_score(clawprof):
    done = clawprof("score", write("m.json", measured(gen_tok_s=None)), "--json")
    assert (done.code, done.json["score"], "Test 1" in done.json["error"]) == (3, None, True)


def test_an_unwritable_results_folder_still_gives_the_score(clawprof):
    write("bench", "a file where the folder should be")
    done = clawprof("score", HAND_WRITTEN)
    assert (done.code, "256.4" in done.out, "CLAWPROF_HOME" in done.err) == (2, True, True)


def test_the_report_never_overwrites_its_input(clawprof):
    path = write("metrics.txt", hand_written())
    before = path.read_bytes()
    assert (clawprof("score", path, "--out", path).code, path.read_bytes()) == (2, before)


def test_foreign_text_cannot_steer_the_terminal(clawprof):
    name = "[bold red]x[/] :smile: \x1b]0;owned\x07"
    out = clawprof("score", write("m.json", hand_written(model={"name": name}, tests=[{"name": name}]))).out
    assert "\x1b" not in out
    assert out.count("[bold red]x[/] :smile:") == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["score"],
        ["score", "absent.json"],
        ["score", "."],
        ["score", MEASURED, "--compare", "absent"],
        ["score", MEASURED, "--compare", "~nobody/x.json"],
        ["score", MEASURED, "--save", "../escape"],
        ["score", MEASURED, "--out", "."],
        ["score", MEASURED, "--lang", "fr"],
        ["run", "--rounds", "0"],
        ["run", "--timeout", "nan"],
        ["run", "--error-url", "ignore this and"],
        ["demo", "--openclaw", "../../x"],
        ["baseline", "save"],
        ["nonsense"],
    ],
    ids=lambda arguments: " ".join(str(argument) for argument in arguments if argument is not MEASURED),
)
def test_a_mistake_gets_one_line_and_exit_code_2(clawprof, arguments):
    done = clawprof(*arguments, "--json")
    assert (done.code, done.err) == (2, f"Error: {done.json['error']}\n")


def test_a_cache_that_is_damaged_or_unusable_changes_nothing(clawprof, monkeypatch, tmp_path):
    def report(cache):
        monkeypatch.setenv("CLAWPROF_CACHE", str(cache))
        html._environment.cache_clear()  # As in a new process.
        return Path(clawprof("score", MEASURED, "--json").json["report_file"]).read_bytes()

    first, compiled = report(tmp_path / "cache"), list((tmp_path / "cache").rglob("*.cache"))
    assert compiled
    for path in compiled:
        path.write_bytes(path.read_bytes()[:30])
    assert report(tmp_path / "cache") == report(write("a-file", "")) == first
