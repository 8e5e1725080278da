import csv
import io
import itertools
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.board_inputs import CHINESE, LEVEL, field, run, screens, shifted, upstream
from tests.support.samples import hand_written, write

BOXES = """svg => Object.fromEntries(['text', 'circle', '.label'].map(kind =>
    [kind, [...svg.querySelectorAll(kind)].map(each => each.getBoundingClientRect().toJSON())]))"""


def table(done):
    assert done.out.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(done.out[1:], newline="")))


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_a_name_that_a_spreadsheet_would_evaluate_stays_text(clawprof, name):
    run("a", model=name)
    (row,) = table(clawprof("board", "a", "--format", "csv"))
    assert row["model"] == row["label"] == "'" + name.replace("\t", " ").replace("\r", " ")


def test_the_csv_has_plain_numbers_and_nothing_for_the_unknown(clawprof):
    run("a", model='通义,"千问"'), write("h.json", hand_written())
    row, speed = table(clawprof("board", "a", "h.json", "--format", "csv"))
    keys = ("model", "rank", "score", "interval_low", "price_per_attempt", "categories.coding")
    assert [row[key] for key in keys] == ['通义,"千问"', "1", "60.0", "43.28", "", "70.0"]
    assert (speed["score"], speed["speed_score"], speed["speed_marks"]) == ("", "256.4", "supplied")
    assert clawprof("board", "a", "--format", "csv", "--json").code == 2


def test_names_stay_text(clawprof, tmp_path):
    name = "<b>[red]x|*y*\x1b[2J"
    run("r/a", model=name, suite=name, sandbox=False), run("r/b", suite=name)
    text = clawprof("board", "r", "--tag", f"{name}=*", "--out", "b.html").out
    assert ("<b>[red]x|*y*" in text, "\x1b" in text) == (True, False)
    assert "<b>[red]" not in (tmp_path / "b.html").read_text()
    markdown = clawprof("board", "r", "--format", "markdown").out
    assert (r"| 1 | \<b\>\[red\]x\|\*y\*" in markdown, "<b>" in markdown) == (True, False)


def overlap(one, other):
    return all(one[a] < other[b] and other[a] < one[b] for a, b in (("left", "right"), ("top", "bottom")))


@pytest.mark.browser
@pytest.mark.parametrize(("width", "language"), [(360, "zh"), (1100, "en")])
@pytest.mark.parametrize(
    ("count", "name", "spread"),
    [
        (2, "p/model-{}", 1),
        (2, CHINESE, 1),
        (2, "p/通义千问旗舰版{}", 0),
        (9, "p/WWW-mmm-{}", 1),
        (20, CHINESE, 1),
        (20, CHINESE, 0),
    ],
)
def test_no_label_overlaps_another_or_a_point(clawprof, open_page, tmp_path, count, name, spread, width, language):
    field(count, name, spread=spread)
    clawprof("board", "runs", "--out", "b.html", "--lang", language)
    page = open_page(tmp_path / "b.html", width)
    charts = page.locator("svg.quadrants").all()
    assert len(charts) == 2
    for chart in charts:
        boxes, frame = chart.evaluate(BOXES), chart.bounding_box()
        assert len(boxes[".label"]) == len(boxes["circle"]) == count
        pairs = [*itertools.combinations(boxes["text"], 2), *itertools.product(boxes["text"], boxes["circle"])]
        assert [pair for pair in pairs if overlap(*pair)] == []
        assert all(frame["x"] <= box["left"] and box["right"] <= frame["x"] + frame["width"] for box in boxes["text"])
    numbered = any(text.isdigit() for text in page.locator(".label").all_text_contents())
    assert page.locator(".legend li").count() == count * numbered


@pytest.mark.browser
def test_the_better_and_faster_run_is_up_and_left_and_an_unknown_price_is_not_drawn(clawprof, open_page, tmp_path):
    run("r/good", seconds=1, usage={"requests": 1, "cost_usd": 1}), run("r/poor", shifted(-0.25), seconds=9)
    clawprof("board", "r", "--out", "b.html")
    page = open_page(tmp_path / "b.html", 1100, "dark")
    good, poor = (page.locator("circle", has_text=name).bounding_box() for name in ("p/good", "p/poor"))
    assert (good["x"] < poor["x"], good["y"] < poor["y"], page.locator("circle.on-front").count()) == (True, True, 1)
    assert "token count is unknown: p/poor" in page.locator("figure").last.inner_text()


@pytest.mark.browser
def test_the_grid_links_to_the_attempts(clawprof, open_page, tmp_path):
    folder = run('r/跑 #1?"%20', [0.999, 0.001, None, *LEVEL[3:]], suite="pinchbench")
    upstream("r/u.json", [0.1] * 9), screens("r/c", 0.5), write("r/h.json", hand_written())
    clawprof("board", "r", "--out", "out/b.html", "--tag", "all=*")
    grid = open_page(tmp_path / "out" / "b.html").locator(".grid").first
    assert [
        grid.locator("tr", has_text=task).locator("td").all_inner_texts()
        for task in ("任务 0", "任务 1", "任务 2", "任务 8")
    ] == [
        ["99", "10"],
        ["1", "10"],
        ["–", "10"],
        ["", "10"],
    ]
    link = urlsplit(grid.locator("a").first.evaluate("link => link.href"))
    assert (unquote(link.path), link.fragment, grid.locator("a").count()) == (str(folder.page_file), "t0", 8)
    assert grid.locator("a").first.get_attribute("href").startswith("../r/")


@pytest.mark.browser
def test_many_runs_are_all_there_but_not_all_laid_out(clawprof, open_page, tmp_path):
    field(60)
    clawprof("board", "runs", "--out", "b.html")
    page = open_page(tmp_path / "b.html")
    assert [page.locator(kind).count() for kind in (".grid", "details[open] .grid", ".grid a", "circle")] == [
        3,
        1,
        1440,
        120,
    ]
    unlabelled = 60 - page.locator("svg").first.locator(".label").count()
    assert f"Points without a label: {unlabelled}." in page.locator("figure").first.inner_text()


def test_free_and_equal_prices_can_be_drawn(clawprof, tmp_path):
    run("r/a", [1] * 4), run("r/b", [1] * 4)
    write("p.yaml", "currency: USD\np/a: {input: 0, output: 0}\np/b: {input: 0, output: 0}")
    assert "$0 " in clawprof("board", "r", "--prices", "p.yaml", "--out", "b.html").out
    assert (tmp_path / "b.html").read_text().count("<circle") == 4


def test_the_best_model_the_best_value_and_the_noise_are_said_in_words(clawprof):
    def priced(name, change, usd):
        run(f"r/{name}", shifted(change), usage={"requests": 1, "cost_usd": usd})

    priced("top", 0.05, 1), priced("near", 0, 0.2), priced("poor", -0.25, 0.001), priced("poor-too", -0.25, 0.002)
    out = " ".join(clawprof("board", "r").out.split())
    assert "The best model is p/top, with 65.0. Its lead is more than noise." in out
    assert (
        "The best value is p/near, the cheapest with at least 90% of the best score. It scores 60.0 for $0.200" in out
    )
    assert "within the noise too: p/poor, p/poor-too." in out
    assert clawprof("board", "r", "--json").json["rankings"][0]["best_value"] == "p/near"
