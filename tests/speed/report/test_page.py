import re

import pytest

from tests.support.samples import HAND_WRITTEN, MEASURED, REAL_MODEL, fault_run, hand_written, measured, write

pytestmark = pytest.mark.browser
HOSTILE = '<img src="http://127.0.0.1:9/x" onerror=alert(1)><script>document.title="x"</script>{{7*7}}' + "长W" * 80


@pytest.fixture
def report(clawprof, tmp_path):
    def make(*arguments):
        clawprof("score", *arguments, "--out", "report.html")
        return tmp_path / "report.html"

    return make


@pytest.mark.parametrize("width", [320, 1200])
@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("metrics", [MEASURED, REAL_MODEL, HAND_WRITTEN], ids=lambda path: path.stem)
def test_a_report_shows_its_score_alone_and_fits(report, open_page, clawprof, metrics, language, width):
    page = open_page(report(metrics, "--compare", MEASURED, "--lang", language), width)
    assert page.inner_text(".score") == f"{clawprof('score', metrics, '--json').json['score']:,.1f}"
    assert page.locator(".versus").count() == 1


def test_a_measured_run_has_a_waterfall_for_each_test_and_the_control(report, open_page):
    page = open_page(report(MEASURED))
    assert page.locator(".tests .timeline").count() == 7
    assert page.inner_text(".badge") == "simulated model"
    assert all(page.locator(f".timeline .track i.{phase}").count() for phase in ("prep", "wait", "text", "tool"))


@pytest.mark.parametrize("metrics", [MEASURED, REAL_MODEL], ids=lambda path: path.stem)
def test_the_tests_and_the_phases_both_add_up_to_the_one_total(report, open_page, metrics):
    def add_up(selector):
        times = re.findall(r"([\d.]+) (m?s)", " ".join(page.locator(selector).all_inner_texts()))
        return sum(float(number) / (1000 if unit == "ms" else 1) for number, unit in times)

    page = open_page(report(metrics))
    total, control = add_up("section:has(.stack):not(.prompt) > h2"), add_up(".tests .test:last-child .title > b")
    assert add_up("section:not(.prompt) > .stack .keys b") == pytest.approx(total, abs=0.1)
    assert add_up(".tests .title > b") - control == pytest.approx(total, abs=0.1)
    assert total > 5


@pytest.mark.parametrize(
    ("now", "before", "verdict"), [(MEASURED, REAL_MODEL, "🟢 better"), (REAL_MODEL, MEASURED, "🔴 worse")]
)
def test_where_the_tests_decide_the_first_screen_has_no_score_change_and_names_the_simulated_side(
    report, open_page, now, before, verdict
):
    first, second, *rest = open_page(report(now, "--compare", before), 390).locator(".versus p").all_inner_texts()
    assert (verdict in first, "simulated model" in second) == (True, True)
    assert re.findall(r"[-+][\d,.]+|→", " ".join([first, *rest])) == []


def test_a_change_that_points_against_the_verdict_is_not_in_the_header(report, open_page):
    before, now = fault_run("baseline"), fault_run("baseline")
    now |= {"gen_tok_s": 2 * now["gen_tok_s"], "prep_ms": 10 * now["prep_ms"]}
    page = open_page(report(write("now.json", now), "--compare", write("before.json", before)))
    assert ("better" in page.inner_text(".versus"), "preparation" in page.inner_text(".versus")) == (True, False)
    assert "OpenClaw's preparation rose" in page.inner_text("main")


def test_dark_and_light_differ(report, open_page):
    path = report(MEASURED)
    colours = {
        open_page(path, scheme=scheme).evaluate("getComputedStyle(document.body).color") for scheme in ("light", "dark")
    }
    assert len(colours) == 2


def test_a_run_without_a_score_still_has_a_report(report, open_page):
    assert open_page(report(write("m.json", measured(gen_tok_s=None)))).inner_text(".score") == "No score"


def test_foreign_text_stays_text(report, open_page):
    test = {"id": HOSTILE, "name": HOSTILE, "status": HOSTILE, "reason": HOSTILE, "duration_s": HOSTILE}
    content = hand_written(model={"name": HOSTILE}, system={"os": HOSTILE}, tests=[test], notes=[HOSTILE])
    page = open_page(report(write("m.json", content)))
    assert page.locator("img, script").count() == 0
    assert "<script>" in page.inner_text(".subject")
    assert "{{7*7}}" in page.inner_text(".reason")
