"""What every kind of page owes its reader, whichever feature made it."""

import re
import shutil
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import pytest

from profiler.cli.experiments import lifecycle
from profiler.experiments.ab import MockExperiment, RealExperiment
from profiler.experiments.candidates import Candidate
from profiler.experiments.change import SetupChange
from profiler.experiments.deep_look import DeepLook
from profiler.experiments.mock.cache import CacheBreak
from profiler.experiments.prediction import Prediction
from profiler.experiments.tune import CandidateResult, Tuning
from profiler.openclaw.config.setting import Setting
from profiler.render import html
from profiler.render.text import Translator, catalogue
from profiler.speed.token_budget import TokenBudget
from profiler.usage.report import history_report, turn_report
from tests.experiments.conftest import home, original  # noqa: F401
from tests.support.board_inputs import field
from tests.support.browser import find_violations
from tests.support.mock_turns import comparison, hook, snapshot
from tests.support.samples import MEASURED, REAL_MODEL, TESTS, measured, write
from tests.support.trials import LIMITS, TERMS, trial
from tests.support.usage_samples import asking, chat, indexed, reply, result, user

pytestmark = pytest.mark.browser
RUNS = TESTS / "released" / "1.0.0" / "runs"
KINDS = (
    "score",
    "invalid",
    "trend",
    "history",
    "turn",
    "ab",
    "mock",
    "tune",
    "deep",
    "pinchbench",
    "zh",
    "cua",
    "board",
)


class Pages:
    def __init__(self, clawprof, source, language):
        self._clawprof, self._source, self._say = clawprof, source, Translator(language)

    def _run(self, *arguments):
        return Path(self._clawprof(*arguments, "--json", "--lang", self._say.language).json["report_file"])

    def _render(self, report):
        return write("page.html", b"".join(html.render_page(report, self._say)).decode())

    def _store(self, work):
        return Path(lifecycle.ExperimentStore(self._say).store(work).view.path("report.html"))

    def _report_suite(self, name):
        folder = shutil.copytree(RUNS / name, Path(name).absolute())
        rows = folder / "tasks.jsonl"  # A reason is stored in words, and those of 1.0.0 have changed since.
        reason = Translator("en")("problem.task_needs", programs="no-such-program")
        write(rows, re.sub('It needs no-such-program[^"]*', reason, rows.read_text(encoding="utf-8")))
        self._clawprof("suite", "report", folder, "--compare", RUNS / name, "--lang", self._say.language)
        return folder / "report.html"

    def score(self):
        earlier = measured(gen_tok_s=60, model=measured()["model"] | {"thinking": "high", "simulated": False})
        return self._run("score", MEASURED, "--compare", write("before.json", earlier), "--budget", "score=900")

    def invalid(self):
        return self._run("score", REAL_MODEL, "--compare", MEASURED)

    def trend(self):
        for day, speed in enumerate((38, 41, 22, 25), 1):
            content = measured(gen_tok_s=speed)
            content["run"]["started_at"] = f"2026-03-0{day}T12:00:00Z"
            content["model"]["thinking"] = "off" if day < 3 else "high"
            write(f"bench/results/bench_2026030{day}_120000_000.json", content)
        return self._run("trend")

    def _use(self):
        slow = [user(400_000), asking(400_100, 400_600, "exec"), result(420_000, toolCallId="exec")]
        return [*chat(prompt=120_000, usd=0.1), *slow, reply(420_100, 421_000)]

    def history(self):
        with indexed() as use:
            use.add(self._use())
            return self._render(history_report.build_report(use.view(self._say.language)))

    def turn(self):
        with indexed() as use:
            use.add(self._use())
            return self._render(turn_report.build_report(use.turn(self._say.language)))

    def ab(self):
        sides, budget = (self._source, self._source), TokenBudget(10**7, 10**6)
        return self._store(RealExperiment(SetupChange(), TERMS, *sides, [], LIMITS, budget, trial(time=2)))

    def mock(self):
        work = MockExperiment(SetupChange(), TERMS, self._source, self._source, [])
        return self._store(replace(work, outcome=comparison(400)))

    def tune(self):
        off = Setting(("agents", "defaults", "thinkingDefault"), "off")
        tried = [
            CandidateResult(Candidate("skills", ("weather",)), "kept", 3000),
            CandidateResult(Candidate("thinking", ("high", "off"), (off,), is_about_model=True), "needs_model"),
        ]
        patch, proof = {"skills": {}}, comparison(b=snapshot({("builtin", ""): 10_000}))
        gain = Prediction(-0.4, True, -12.5, -3, (800, 1000), datetime(2026, 12, 1, 12, tzinfo=timezone.utc), 90)
        return self._store(Tuning(TERMS, self._source, [], proof, tried, [], [], True, gain, patch, patch))

    def deep(self):
        whole = snapshot(cache_break=CacheBreak(("plugin", "p2"), 400, 100, ()))
        return self._store(DeepLook(TERMS, self._source, [], comparison(a=whole, traced=[hook("p8", ms=700)])))

    def pinchbench(self):
        return self._report_suite("pinchbench")

    def zh(self):
        return self._report_suite("zh")

    def cua(self):
        return self._report_suite("cua")

    def board(self):
        field(4)
        return self._run("board", "runs", RUNS, MEASURED, "--tag", "all=*")


@pytest.fixture
def make_page(clawprof, original):  # noqa: F811
    return lambda kind, language: getattr(Pages(clawprof, original(), language), kind)()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("kind", KINDS)
def test_axe_finds_nothing_against_wcag_aa(make_page, open_page, kind, scheme):
    page = open_page(make_page(kind, "en"), 390 if scheme == "light" else 1100, scheme)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert find_violations(page) == []


def test_axe_would_find_pale_text(make_page, open_page):
    page = open_page(make_page("turn", "en"))
    page.evaluate("document.querySelector('footer').style.color = '#999'")
    page.evaluate("document.querySelector('.lead').style.color = '#555'")
    assert [found.split()[0] for found in find_violations(page)] == ["color-contrast"] * 2


# Commands, replies and transcripts are not ours to translate.
VISIBLE_TEXT = """() => {
    document.querySelectorAll('code, pre, blockquote, style').forEach(part => part.remove());
    document.querySelectorAll('details').forEach(part => part.open = true);
    const hints = [...document.querySelectorAll('[title], [aria-label]')].map(part => part.title || part.ariaLabel);
    return [document.title, document.body.innerText, ...hints].join('\\n');
}"""
# Units, and the names in the test data.
NAMES = {"ms", "min", "ctrl", "before", "main", "notes", "all", "zh", "ollama", "skills", "general", "task"}
NAMES |= {"held", "quality", "replied", *(part["name"] for part in measured()["context"]["parts"])}


def find_english(text):
    """Words in lower case that no Chinese line of the catalogue has. An id has a digit or a mark within it."""
    ours = " ".join(re.sub(r"{\w+}|`.*?`|--[a-z-]+", "", chinese) for _, chinese in catalogue().values())
    word = r"(?<![\w./:`-])(?:bytes/4|[a-z]{2,})(?![\w./:=-])"
    return sorted(
        set(re.findall(word, re.sub("`.*?`", "", text), re.ASCII)) - set(re.findall(word, ours, re.ASCII)) - NAMES
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_chinese_page_has_no_english(make_page, open_page, kind):
    assert find_english(open_page(make_page(kind, "zh"), 390).evaluate(VISIBLE_TEXT)) == []


def test_a_reason_that_was_stored_in_english_is_shown_in_chinese(make_page, open_page):
    assert "需要 no-such-program" in open_page(make_page("pinchbench", "zh")).inner_text("aside")


def test_the_english_of_release_1_0_0_would_be_found():
    assert find_english("思考级别 off，按 bytes/4 计数，either") == ["bytes/4", "either", "off"]


def test_the_focused_row_of_the_board_is_not_under_the_sticky_header(make_page, open_page):
    page = open_page(make_page("board", "en"), 390)
    sheet = page.locator(".sheet:has(.grid)").filter(has=page.locator("a")).first
    sheet.evaluate("sheet => { sheet.style.maxHeight = '200px'; sheet.scrollTop = sheet.scrollHeight; }")
    links = sheet.locator("a")
    links.last.focus()
    for _ in range(links.count() - 1):
        page.keyboard.press("Shift+Tab")
        is_on_top = """() => { const link = document.activeElement, box = link.getBoundingClientRect();
            return [box.top + 1, box.bottom - 1].every(y => document.elementFromPoint(box.right - 2, y) === link); }"""
        assert page.evaluate(is_on_top)
