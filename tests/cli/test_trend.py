import os
from pathlib import Path

import pytest

from profiler.speed.results.loading import load_result
from profiler.speed.results.store import save_as_latest
from tests.support.samples import hand_written, measured, write


def store(day, simulated=False, **changes):
    content = measured(**changes)
    content["run"]["started_at"] = f"2026-03-{day:02}T12:00:00Z"
    content["model"] |= {"simulated": simulated, "name": changes.get("name", "a/b")}
    return write(f"bench/results/bench_202603{day:02}_120000_000.json", content)


def test_with_no_result_it_says_how_to_get_one(clawprof):
    done = clawprof("trend")
    assert (done.code, "clawprof run" in done.out, clawprof("trend", "--json").json["results"]) == (0, True, [])


def test_runs_are_in_order_and_a_change_of_set_up_is_marked(clawprof):
    store(3, name="c/d", gen_tok_s=20), store(1), store(2)
    results = clawprof("trend", "--json").json["results"]
    assert [[d["what"] for d in result["differences"]] for result in results] == [[], [], ["model"]]
    assert results[2]["score"] < results[1]["score"] == clawprof("score", results[1]["file"], "--json").json["score"]
    assert "Model a/b → c/d" in clawprof("trend").out
    assert len(clawprof("trend", "--json", "--model", "a/b").json["results"]) == 2
    assert clawprof("trend", "--json", "--days", "1").json["results"] == []
    assert "matches --model" in " ".join(clawprof("trend", "--model", "e/f").out.split())


def test_a_damaged_file_is_skipped_by_name(clawprof):
    store(1)
    broken = store(2)
    broken.write_bytes(broken.read_bytes()[:900])
    done = clawprof("trend")
    assert (done.code, f"Skipped: {broken.name}" in done.out, "Runs: 1," in done.out) == (0, True, True)


def test_demos_are_shown_only_where_there_is_nothing_else(clawprof):
    store(1, simulated=True)
    assert "[simulated model]" in clawprof("trend").out
    store(2)
    assert [result["simulated"] for result in clawprof("trend", "--json").json["results"]] == [False]


@pytest.mark.browser
@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_chart(clawprof, open_page, language):
    store(1), store(2, gen_tok_s=None), store(3, name="<img src=x>")
    write("bench/results/bench_20260304_120000.json", hand_written())
    page = open_page(Path(clawprof("trend", "--json", "--lang", language).json["report_file"]), 320)
    assert [page.locator(f".graph.large {part}").count() for part in ("i", "i.doubtful", ".mark")] == [3, 1, 2]
    assert page.locator("img").count() == 0


@pytest.mark.browser
def test_values_show_without_hovering_and_each_tooltip_has_its_own_metric(clawprof, open_page):
    store(1), store(2, gen_tok_s=20, decode_tok_s=None)
    page = open_page(Path(clawprof("trend", "--json").json["report_file"]), 390)
    assert page.locator(".reading").all_inner_texts() == ["541.9", "291.3"]
    assert page.locator("tr td:nth-child(2)").all_inner_texts() == ["291.3", "541.9"]
    speed, decode = (page.locator(".card", has_text=name) for name in ("Generation speed", "Decode speed"))
    assert "Generation speed 20.0 tok/s" in speed.locator("i").last.get_attribute("title")
    assert "50.0 tok/s → –" in decode.inner_text()


def test_a_hand_written_file_that_a_run_displaces_does_not_become_the_latest(clawprof):
    os.utime(write("bench/metrics.json", hand_written()), (1.7e9, 1.7e9))
    save_as_latest(load_result(store(1)))
    assert [result["score"] for result in clawprof("trend", "--json").json["results"]] == [256.4, 541.9]
