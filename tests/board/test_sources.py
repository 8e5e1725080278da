import json

import pytest

from tests.support.board_inputs import LEVEL, column, rows, run, shifted, upstream
from tests.support.samples import hand_written, measured, write


def speed(path, model, day, **changes):
    content = measured(**changes)
    content["run"]["started_at"] = f"2026-03-{day:02}T12:00:00Z"
    content["model"] |= {"name": model, "simulated": False}
    return write(path, content)


def test_with_no_path_it_reads_the_home(clawprof):
    assert (clawprof("board").code, "clawprof suite run" in clawprof("board").err) == (2, True)
    run("bench/suites/a"), run("elsewhere"), speed("bench/results/bench_1.json", "p/other", 1)
    done = clawprof("board", "--json")
    assert (list(rows(done)), [each["model"] for each in done.json["speed"]]) == (["p/a"], ["p/other"])


def test_a_run_counts_once_however_it_is_named(clawprof, tmp_path):
    run("r/a"), (tmp_path / "link").symlink_to("r/a"), write("r/prices.json", {"currency": "USD"})
    done = clawprof("board", "r/a/report.html", "r/a", "r", "link", "r/a/../a", "--json")
    assert (list(rows(done)), done.json["skipped"]) == (["p/a"], [])


def test_a_damaged_run_is_refused_if_named_and_noted_if_found(clawprof, tmp_path):
    run("r/a"), run("r/b"), write("r/b/tasks.jsonl", "nonsense\n")
    assert clawprof("board", "r/a", "r/b").code == 2
    assert clawprof("board", "r", "--json").json["skipped"] == [str(tmp_path / "r" / "b")]
    assert "cannot be read: b." in (text := clawprof("board", "r", "--format", "markdown").out)
    assert str(tmp_path) not in text.replace("\\", "")


@pytest.mark.parametrize(
    ("path", "said"), [("nothing", "does not exist"), ("f/other.json", "is neither"), ("f", "holds no suite run")]
)
def test_what_is_no_result_is_refused(clawprof, path, said):
    run("a"), write("f/other.json", {"model": "p/m", "tasks": {}})
    done = clawprof("board", "a", path)
    assert (done.code, said in done.err) == (2, True)


def test_an_upstream_file_pairs_by_id_and_says_what_is_unknown(clawprof):
    run("a", suite="pinchbench", judge="j/1"), upstream("u.json", shifted(-0.1), runs=3, cost=0.25)
    done = clawprof("board", "a", "u.json", "--json")
    row = rows(done)["up/stream"]
    assert (row["score"], row["rank"], row["versus"]["paired"], row["graded"], row["planned"]) == (50, 2, 8, 24, 24)
    assert (row["time_per_attempt_s"], row["price_per_attempt"], row["judge"]) == (30.5, 0.25, None)
    assert column(done, "marks") == {"p/a": [], "up/stream": ["upstream"]}
    assert "pair by id alone" in done.json["notes"][0]


def test_upstream_zeros_are_unknown(clawprof):
    upstream("u.json"), upstream("v.json", tokens=0, model="up/none")
    write("p.yaml", "currency: USD\nup/none: {input: 1, output: 1}")
    done = clawprof("board", "u.json", "v.json", "--prices", "p.yaml", "--json")
    assert column(done, "price_per_attempt") == {"up/stream": None, "up/none": None}
    assert column(done, "tokens_per_attempt") == {"up/stream": 1100, "up/none": None}


def test_an_unfinished_upstream_file_is_partial(clawprof):
    upstream("u.json", [*LEVEL, None], in_progress=True, total_tasks=20)
    row = rows(clawprof("board", "u.json", "--json"))["up/stream"]
    assert (row["score"], row["graded"], row["planned"], row["marks"]) == (60, 8, 20, ["partial", "upstream"])


@pytest.mark.parametrize(
    "change", [{"grading": {"mean": 90}}, {"grading": {"mean": 0.1}}, {"execution_time": -1}, {"task_id": "../x"}]
)
def test_a_damaged_upstream_file_is_refused_at_its_place(clawprof, change):
    content = json.loads(upstream("u.json", runs=2).read_bytes())
    content["tasks"][1] |= change
    done = clawprof("board", write("u.json", content))
    assert (done.code, "at tasks.1" in done.err) == (2, True)


def test_the_latest_speed_result_stands_beside_its_model(clawprof):
    run("r/a"), run("r/b"), speed("r/2.json", "p/a", 1), speed("r/1.json", "p/a", 2, gen_tok_s=20, partial=True)
    write("r/h.json", hand_written(model={"name": "b", "provider": "p"})), write("r/s.json", measured())
    done = clawprof("board", "r", "--json")
    first, second = column(done, "speed").values()
    assert (first["score"], first["marks"]) == (clawprof("score", "r/1.json", "--json").json["score"], ["partial"])
    assert (second["score"], second["grade"], second["marks"]) == (256.4, "B", ["supplied"])
    assert [(each["model"], each["marks"]) for each in done.json["speed"]] == [("simulated/paced", ["simulated"])]
    assert "256.4 B [hand-written]" in clawprof("board", "r").out


@pytest.mark.parametrize("form", ["text", "markdown", "csv"])
def test_speed_results_alone_make_a_board(clawprof, form):
    assert "256.4" in clawprof("board", write("h.json", hand_written()), "--format", form).out


@pytest.mark.parametrize(
    "name", ["a/report.html", "a/tasks.jsonl", "h.json", "h.html", "link.html", "p.html", "a", "b.csv"]
)
def test_no_input_is_overwritten(clawprof, tmp_path, name):
    run("a"), write("h.json", hand_written()), (tmp_path / "link.html").symlink_to("a/run.json")
    write("p.html", "currency: USD\np/a: {input: 1, output: 1}")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert clawprof("board", "a", "h.json", "--prices", "p.html", "--out", name).code == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
