import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from profiler.simulator.chat import Reply
from tests.suites.cua.conftest import configured_model
from tests.support.cua_datasets import CLICK, act, dataset, grounding, question, right, trajectory
from tests.support.rig import CLAWPROF
from tests.support.suite_rig import inherited

pytestmark = pytest.mark.browser
HOSTILE = '</style></pre><img src=x onerror="alert(1)"><style>/* pictures */'


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    drag = right("drag", boxes=CLICK["boxes"], to=[[150, 80, 250, 130]])
    items = grounding("hit"), grounding("miss"), question(instruction=HOSTILE), trajectory("t", CLICK, drag, CLICK)
    said = iter(["(500,250)", "(750,500)", HOSTILE, act("click", [500, 250]), act("drag", [[500, 250], [9, 9]]), "?"])
    options = "--dataset", dataset(home / "set", *items), "--parallel", "1", "--output", home, "--run-name", "r"
    with configured_model(home) as model:
        model.behaviour.script = lambda _: Reply(next(said))
        # In a process of its own, since Playwright has this one's event loop.
        subprocess.run([*CLAWPROF, "suite", "run", "cua", *options], env=inherited() | {"HOME": str(home)}, check=True)
    return home / "r"


@pytest.fixture
def report(made, tmp_path):
    return shutil.copytree(made, tmp_path / "r") / "report.html"


def place(page, selector, within):
    """Its centre, in thousandths of the screenshot."""
    page.locator(within).first.scroll_into_view_if_needed()
    screen, mark = (page.locator(each).first.bounding_box() for each in (within, f"{within} {selector}"))
    return [(mark[a] + mark[b] / 2 - screen[a]) / screen[b] * 1000 for a, b in (("x", "width"), ("y", "height"))]


@pytest.mark.parametrize("width", [360, 1100])
def test_the_target_and_the_point_are_drawn_where_they_are(report, open_page, width):
    page = open_page(report, width)
    assert place(page, ".target", "#miss .screen") == pytest.approx([500, 250], abs=3)
    assert place(page, ".point", "#miss .screen") == pytest.approx([750, 500], abs=3)
    assert place(page, ".target", "#miss .close") == pytest.approx([500, 500], abs=10)
    assert (
        page.locator("#miss .screen")
        .first.evaluate("e => getComputedStyle(e).backgroundImage")
        .startswith('url("data:')
    )


def test_a_trajectory_opens_at_its_first_miss_and_is_stepped_through(report, open_page):
    page = open_page(report)
    page.locator(".scenario:has(#t) summary").click()
    assert place(page, ".point.end", "#t .pane:visible .screen") == pytest.approx([9, 9], abs=3)
    assert page.locator("#t .pane:visible .drag").count() == 2
    page.locator("#t label").nth(2).click()
    assert page.locator("#t .pane:visible .said").all_inner_texts() == ["unreadable"]


def test_the_filter_leaves_the_misses(report, open_page):
    page = open_page(report)
    page.get_by_text("Show only misses").click()
    assert (page.locator("#hit").is_visible(), page.locator("#miss").is_visible()) == (False, True)


def list_shown(page):
    return [card.get_attribute("id") for card in page.locator(".item:visible").all()]


def test_the_filter_opens_every_group_with_a_miss_and_closes_it_again(report, open_page):
    page = open_page(report, 390)
    assert list_shown(page) == ["hit", "miss"]
    page.get_by_text("Show only misses").click()
    assert list_shown(page) == ["miss", "q", "t"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_text("Show only misses").click()
    assert list_shown(page) == ["hit", "miss"]


@pytest.mark.parametrize("task", ["hit", "q", "t"])
def test_a_link_shows_its_task_even_in_a_closed_group_and_under_the_filter(report, tab, task):
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto(f"{report.as_uri()}#{task}")
    expect(tab.locator(f"#{task} h4")).to_be_in_viewport()
    expect(tab.locator(f"#{task} .pane:visible .screen").first).to_be_in_viewport()
    tab.get_by_text("Show only misses").click()
    assert task in list_shown(tab)


def test_each_miss_says_what_was_expected_and_what_was_found(report, open_page):
    page = open_page(report, 390)
    page.get_by_text("Show only misses").click()
    panes = {task: page.locator(f"#{task} .pane:visible") for task in ("miss", "q", "t")}
    assert all(pane.locator("dt").all_text_contents() == ["Expected", "Found", "Reply"] for pane in panes.values())
    assert {task: pane.locator("dd").all_text_contents()[:2] for task, pane in panes.items()} == {
        "miss": ["click inside (940, 250)–(980, 290)", "click (1440, 540)"],
        "q": ["42", HOSTILE],
        "t": ["drag inside (940, 250)–(980, 290) → inside (150, 80)–(250, 130)", "drag (960, 270) → (17.3, 9.7)"],
    }


def test_an_instruction_and_a_reply_stay_text(report, open_page):
    page = open_page(report)
    assert [page.locator(f"#q {part}").text_content() for part in ("h4", "pre")] == [HOSTILE] * 2
    assert page.locator("img").count() == 0


def test_stored_replies_are_drawn_on_the_datasets_own_images(grade, tab, tmp_path):
    folder = dataset(tmp_path / 'a "set" #1', grounding())
    grade(folder, {"g": "(1,1)"})
    with tab.expect_response(lambda response: response.url.endswith("a.png")) as loaded:
        tab.goto((tmp_path / "r" / "report.html").as_uri())
        tab.locator("#g").scroll_into_view_if_needed()
    assert loaded.value.body() == (folder / "a.png").read_bytes()


def test_a_run_from_someone_else_cannot_put_a_private_file_into_its_report(report, clawprof, tmp_path):
    (tmp_path / "private").write_text("secret")
    (kept,) = report.with_name("screens").iterdir()
    kept.unlink()
    kept.symlink_to(tmp_path / "private")
    rows = report.with_name("tasks.jsonl")
    rows.write_text(rows.read_text().replace(json.dumps(f"screens/{kept.name}"), '"../private"', 1))
    assert clawprof("suite", "report", report.parent).code == 0
    assert "base64" not in report.read_text()
