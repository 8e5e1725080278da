import json

import pytest

from profiler.cli.board import publish
from profiler.render.text import Translator
from profiler.suites.report.suite_view import SuiteView
from profiler.suites.summary import Summary
from tests.support.board_inputs import LEVEL, column, planned, rows, run, screens, shifted


def test_a_rank_ends_only_where_a_run_is_told_from_its_first(clawprof):
    run("r/a"), run("r/b", shifted(-0.02, 0.1)), run("r/c", shifted(-0.1)), run("r/d", shifted(-0.11, 0.1))
    run("r/e", [None] * 8)
    done = clawprof("board", "r", "--json")
    assert column(done, "rank") == {"p/a": 1, "p/b": 1, "p/c": 3, "p/d": 3, "p/e": None}
    assert list(column(done, "score").values()) == [60, 58, 50, 49, None]
    assert [versus and versus["label"] for versus in column(done, "versus").values()] == [
        None,
        "p/a",
        "p/a",
        "p/c",
        None,
    ]
    assert rows(done)["p/a"]["interval"] == [43.28, 76.72]  # 60 ± 2.365 × 20 / √8


@pytest.mark.parametrize("suite", ["zh", "cua"])
def test_every_figure_is_that_of_the_run_s_own_report(clawprof, suite):
    upper, lower = (screens("a", 0.9), screens("b", 0.4)) if suite == "cua" else (run("a"), run("b", shifted(-0.1)))
    report = json.loads(json.dumps(SuiteView(Summary(lower), Summary(upper), Translator("en")).content))
    row = rows(clawprof("board", "a", "b", "--json"))["p/b"]
    assert (row["score"], row["interval"], row["parts"]) == (
        report["score"],
        report["interval"],
        report.get("parts", {}),
    )
    for dimension in ("categories", "kinds", "difficulties"):
        assert row[dimension] == {name: part["score"] for name, part in report.get(dimension, {}).items()}
    keys = ("paired", "score_delta", "interval", "significant")
    assert row["versus"] == {"label": "p/a"} | {key: report["comparison"][key] for key in keys}


def test_each_suite_and_dataset_has_its_own_ranking(clawprof):
    run("r/a"), screens("r/b", 0.5), screens("r/c", 0.5), screens("r/d", 0.5, dataset="ScreenSpot")
    found = [(r["suite"], r["dataset"], len(r["runs"])) for r in clawprof("board", "r", "--json").json["rankings"]]
    assert found == [("cua", "clawprof", 2), ("cua", "ScreenSpot", 1), ("zh", None, 1)]


def test_changed_tasks_are_not_paired_and_too_few_part_nobody(clawprof):
    run("r/a"), run("r/b"), run("r/c", shifted(-0.25), tasks=planned(2) + planned(8, digest="new")[2:])
    row = rows(clawprof("board", "r", "--json"))["p/c"]
    assert (row["rank"], row["marks"], row["versus"]["paired"]) == (1, ["tasks", "untested"], 2)
    assert "p/c (6 changed)" in clawprof("board", "r").out


def test_a_short_run_at_the_top_does_not_join_the_others_in_one_rank(clawprof):
    run("r/short", [1.0]), run("r/a"), run("r/b", shifted(-0.25))
    assert [row["rank"] for row in rows(clawprof("board", "r", "--json")).values()] == [1, 1, 3]


def test_a_run_that_wins_on_the_shared_tasks_is_not_ranked_below(clawprof):
    run("r/a"), run("r/b", shifted(0.05) + [0] * 8)
    row = rows(clawprof("board", "r", "--json"))["p/b"]
    assert (row["rank"], row["marks"], row["versus"]["score_delta"]) == (1, ["ahead"], 5)


@pytest.mark.parametrize(
    ("change", "marks", "said"),
    [
        ({"judge": "j/other"}, ["judge"], "j/other (p/odd)"),
        ({"openclaw": "2026.5.22"}, ["openclaw"], "2026.5.22 (p/odd)"),
        ({"seed": 0}, ["seed"], "0 (p/odd)"),
        ({"skills": ["pdf"]}, ["skills"], "none (p/a, p/b); pdf (p/odd)"),
        ({"sandbox": False}, ["unconfined"], "without a sandbox"),
        ({"imported": True}, ["imported"], "came from a file"),
        ({"model": "simulated/paced"}, ["simulated"], "not by a real model"),
        ({"scores": [*LEVEL[:7], None]}, ["partial", "tasks"], "p/odd (1 missing)"),
        ({"scores": [*LEVEL, 0.6]}, ["tasks"], "p/odd (1 extra)"),
    ],
)
def test_what_differs_is_marked_and_explained_in_every_format(clawprof, tmp_path, change, marks, said):
    usual = {"judge": "j/usual", "seed": 1}
    run("r/a", **usual), run("r/b", **usual), run("r/odd", **usual | change)
    done = clawprof("board", "r", "--json", "--out", "b.html")
    assert {row["run_name"]: row["marks"] for row in rows(done).values()} == {"a": [], "b": [], "odd": marks}
    for text in (
        (tmp_path / "b.html").read_text(),
        *(clawprof("board", "r", "--format", f).out for f in ("text", "markdown")),
    ):
        assert text.index(said) < text.index("95% interval")
    assert said in clawprof("board", "r", "--format", "csv").out
    assert said in " ".join(done.json["notes"])
    assert said in " ".join(publish([tmp_path / "r"], Translator("en"))[0].chat_lines())
    assert clawprof("board", "r", "--lang", "zh").code == 0


def test_where_no_judge_is_the_usual_one_all_are_marked(clawprof):
    run("r/a", judge="j/1"), run("r/b", judge="j/2")
    assert column(clawprof("board", "r", "--json"), "marks") == {"p/a": ["judge"], "p/b": ["judge"]}


def test_runs_of_one_model_are_told_apart(clawprof):
    run("r/1", model="a", thinking="high"), run("r/2", model="a", thinking="off")
    run("r/3", model="b"), run("r/4", model="b"), run("r/x/5", model="c"), run("r/y/5", model="c")
    labels = ["a (thinking=high)", "a (thinking=off)", "b (3)", "b (4)", "c (x/5)", "c (y/5)"]
    assert list(rows(clawprof("board", "r", "--json"))) == labels


def test_the_pareto_front_keeps_equals_and_drops_the_beaten(clawprof):
    run("r/best", seconds=9), run("r/twin", seconds=9), run("r/slower", seconds=10)
    run("r/quick", shifted(-0.2), seconds=1), run("r/worse", shifted(-0.25), seconds=1), run("r/untimed", imported=True)
    fronts = column(clawprof("board", "r", "--json"), "fronts")
    assert {label: front for label, front in fronts.items() if front} == {
        f"p/{n}": ["time"] for n in ("best", "twin", "quick")
    }


def test_a_tag_counts_each_model_once_and_leaves_out_what_is_unknown(clawprof):
    priced = {"requests": 1, "cost_usd": 0.5}
    run("r/1", [1] * 4, model="cn/a", usage=priced), run("r/2", [0.6] * 4, model="cn/a", usage=priced)
    run("r/3", [0.2] * 4, model="CN/b", seconds=4), run("r/4", model="us/c[1m]")
    tags = ("--tag", "国产=cn/*", "--tag", "far=us/c[1m]", "--tag", "国产=cn/a，cn/b")
    home, far = clawprof("board", "r", "--json", *tags).json["rankings"][0]["tags"]
    assert (home["score"], home["time_per_attempt_s"], home["categories"]) == (50, 3, {"coding": 50, "memory": 50})
    assert (home["price_per_attempt"], home["priced_models"], far["price_per_attempt"]) == (0.5, 1, None)
    assert "$0.500 (1/2)" in clawprof("board", "r", *tags).out


@pytest.mark.parametrize(("tag", "said"), [("x=p/a,typo", "typo, in --tag x"), ("x=", "lacks"), ("=p/a", "lacks")])
def test_a_wrong_tag_is_refused(clawprof, tag, said):
    run("a")
    done = clawprof("board", "a", "--tag", tag)
    assert (done.code, said in done.err) == (2, True)


def test_the_chat_lines_lead_with_the_ranking(tmp_path):
    run("a", usage={"requests": 1, "cost_usd": 0.0123}), run("b", shifted(-0.1, 0), imported=True)
    view, _ = publish([tmp_path / "b", tmp_path / "a"], Translator("en"))
    assert view.chat_lines()[3:5] == [
        "1. p/a 60.0 (43.3 … 76.7) · 2.00 s · $0.0123 (run's record)",
        "2. p/b 50.0 (33.3 … 66.7) · time unknown · price unknown [imported]",
    ]
    assert (view.page_file.parent, view.page_file.exists()) == (tmp_path / "bench" / "boards", True)
