"""What is shown and stored, from recorded runs."""

import json
import re
import shlex
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import pytest

from profiler.cli import skill_protocol
from profiler.cli.experiments import lifecycle
from profiler.core.cost_estimate import CostEstimate
from profiler.core.errors import ModelAccountFailed
from profiler.experiments.ab import MockExperiment, RealExperiment
from profiler.experiments.candidates import Candidate
from profiler.experiments.change import SetupChange
from profiler.experiments.prediction import Prediction
from profiler.experiments.stopping_rule import StoppingRule
from profiler.experiments.trial import Trial
from profiler.experiments.tune import CandidateResult, Tuning
from profiler.openclaw.clone.config_validation import Rejection
from profiler.openclaw.config.setting import Setting
from profiler.openclaw.errors import GatewayStartFailed
from profiler.render.terminal import print_report
from profiler.render.text import Translator
from profiler.speed.findings.finding import text_ref
from profiler.speed.results.schema import Result
from profiler.speed.token_budget import TokenBudget
from tests.support.mock_turns import comparison, snapshot
from tests.support.samples import fault_run, write
from tests.support.trials import LIMITS, TERMS, trial

HOSTILE = "<script>document.title='x'</script>\x1b[2J{{7*7}}" + "长W" * 60


def store(work, say):
    return lifecycle.ExperimentStore(say).store(work)


@pytest.fixture
def ab(original):
    def make(measured, change=None, **more):
        made = original()
        budget = TokenBudget(10**7, 10**6)
        return RealExperiment(change or SetupChange(), TERMS, made, made, [], LIMITS, budget, measured, **more)

    return make


@pytest.fixture
def tuning(original):
    names = (HOSTILE, *(f"skill-{number}" for number in range(99)))
    off = Setting(("agents", "defaults", "thinkingDefault"), "off")
    attempts = [
        CandidateResult(Candidate("skills", names), "kept", 3000),
        CandidateResult(Candidate("mcp", (HOSTILE,)), "no_gain", 0),
        CandidateResult(Candidate("thinking", ("high", "off"), (off,), is_about_model=True), "needs_model"),
    ]
    patch, undo = ({"skills": {"entries": {name: {"enabled": on} for name in names}}} for on in (False, True))
    proof = comparison(b=snapshot({("builtin", ""): 10_000, ("skill", HOSTILE): 2000}))
    prediction = Prediction(-0.4, True, -12.5, -3, (800, 1000), datetime(2026, 12, 1, 12, tzinfo=timezone.utc), 90)
    notes = [text_ref("usage_none", days=30)]
    return Tuning(TERMS, original(), notes, proof, attempts, [], [], True, prediction, patch, undo)


def test_a_slow_release_is_blamed_on_preparation_and_the_model_is_cleared(ab):
    a, b = (Result.model_validate(fault_run(name)) for name in ("baseline", "2026.5.22"))
    content = store(ab(Trial(StoppingRule(1), a, b, "max_rounds")), Translator("en")).view.as_json()
    assert content["comparison"]["cause"] == "prep"
    assert content["comparison"]["cause_text"].endswith("; the release changed; the model is as fast as before.")
    assert (content["verdict"], content["score"]["interval_pct"]) == ("inconclusive", None)
    assert "limit of 10 rounds" in content["notes"][0]


def test_both_sides_can_be_scored_again_and_stay_out_of_the_trend(ab, clawprof, tmp_path):
    change = SetupChange(typed=["models.providers.p.apiKey=sk-planted"])
    content = store(ab(trial(scores=(2, 2, 2)), change), Translator("en")).view.as_json()
    files = content["metrics_files"]
    assert not list(tmp_path.glob("bench/results/*"))
    assert clawprof("score", files["b"], "--compare", files["a"], "--json").json["score"] == content["score"]["after"]
    assert content["score"]["change_pct"] == 100
    stored = "".join(path.read_text() for path in Path(files["a"]).parent.iterdir())
    assert ("sk-planted" in stored, str(tmp_path) in stored) == (False, False)


def test_a_release_that_cannot_run_the_config_is_a_finding_and_no_error(ab, capsys):
    failed = replace(
        Trial(StoppingRule(10)),
        stopped="failed",
        failed_side="b",
        error=GatewayStartFailed("private_gateway", version="1", output=""),
    )
    stored = store(
        ab(failed, rejected=[Rejection(("models", "x.y"), True)], cost=CostEstimate(1, 2, None)),
        Translator("en"),
    )
    print_report(stored.view.build_report(), stored.view.say)
    assert (stored.problem, stored.view.verdict) == (None, "rejected")
    assert 'models["x.y"] is not one of its keys' in capsys.readouterr().out


def test_a_model_that_is_down_is_not_blamed_on_the_release(ab):
    failed = replace(
        Trial(StoppingRule(10)), stopped="failed", failed_side="b", error=ModelAccountFailed("model_auth", status="")
    )
    stored = store(ab(failed, rejected=[Rejection(("x",), True)], cost=CostEstimate(1, 2, None)), Translator("en"))
    assert (stored.problem.key, stored.view.verdict) == ("model_auth", "inconclusive")


def test_a_higher_score_does_not_make_up_for_a_test_that_keeps_failing(ab):
    view = lifecycle.build_view(ab(trial(scores=(2, 2, 2), passed=0)), Translator("en"))
    assert (view.verdict, view.headline) == ("worse", "The change is worse, since it passes fewer tests")


def test_a_list_that_a_patch_must_hold_whole_stays_out_of_the_page_and_the_result(tuning):
    tuning.patch = tuning.undo = {"agents": {"list": [{"heartbeat": {"to": "+15551234567"}}]}}
    view = store(tuning, Translator("en")).view
    holders = {
        path.name: path.stat().st_mode & 0o777 for path in view.folder.iterdir() if "5551234" in path.read_text()
    }
    assert (holders, view.as_json()["patch"]) == ({"patch.json": 0o600, "undo.json": 0o600}, tuning.patch)


def test_a_result_that_cannot_be_written_is_still_shown(ab, tmp_path):
    write(tmp_path / "bench", "in the way")
    stored = store(ab(trial()), Translator("en"))
    assert (stored.problem.key, stored.view.as_json()["rounds"], stored.view.files) == ("unwritable", 3, [])


def test_tune_gives_the_gain_the_price_and_both_commands(tuning, capsys, tmp_path):
    view = store(tuning, Translator("en")).view
    print_report(view.build_report(), view.say)
    out = capsys.readouterr().out
    expected = ("99% interval", "You give up these skills", "3,000 tokens off", "Predicted: $12.50 a month less")
    assert [words for words in expected if words not in " ".join(out.split())] == []
    assert """clawprof ab '--set=agents.defaults.thinkingDefault="off"'""" in out
    assert "\x1b" not in out
    for name, expected in (("apply", tuning.patch), ("undo", tuning.undo)):
        *command, path = shlex.split(view.commands[name])
        assert command == ["openclaw", "config", "patch", "--file"]
        assert json.loads(Path(path).expanduser().read_bytes()) == expected
    done = skill_protocol.experiment_done(view.chat_lines(), view.verdict, "r.html")
    assert len(skill_protocol.line(done)) < 4000
    assert view.commands["undo"] in done["summary"]


def test_an_unsettled_candidate_is_not_called_nothing_to_gain(tuning):
    tuning.patch, tuning.outcome = None, comparison(noise_ms=2000)
    assert tuning.verdict == "inconclusive"
    tuning.outcome = comparison()
    assert tuning.verdict == "nothing_to_gain"
    tuning.attempts[1].outcome = "failed"
    assert tuning.verdict == "inconclusive"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_predicted_figure_is_labelled_in_every_output(tuning, language, capsys):
    view = store(tuning, Translator(language)).view
    print_report(view.build_report(), view.say)
    page = re.sub("<[^>]*>", "\n", Path(view.path("report.html")).read_text())
    for text in (capsys.readouterr().out, page, "\n".join(view.chat_lines())):
        lines = [line.strip() for line in text.splitlines() if re.search(r"12\.50|400 ms|1,000\.0", line)]
        assert [line.startswith(("Predicted:", "预测：")) for line in lines] == [True] * 3
    content = view.as_json()
    assert (content["prediction"]["source"], content["score"]["after"], content["tokens"]) == ("predicted", None, 0)


def test_a_change_to_a_plugin_that_could_not_be_measured_is_not_called_the_same(original):
    blind, made = snapshot(unmeasured={("plugin", "recall"): "service"}), original()

    def judge(typed, b):
        work = MockExperiment(SetupChange(typed=[typed]), TERMS, made, made, [], comparison(a=blind, b=b))
        view = lifecycle.build_view(work, Translator("en"))
        assert "Not measured, since they need a service" in view.notes[0]
        return view.verdict

    assert judge("plugins.entries.recall.config.limit=3", blind) == "inconclusive"
    assert judge("plugins.allow=['other']", snapshot()) == "inconclusive"
    assert judge("messages.responsePrefix=x", blind) == "same"


def test_lost_tools_are_named_and_the_model_is_said_to_be_untested(original):
    made, measured = original(), comparison(a=snapshot(tools={"exec", "read"}), b=snapshot(tools={"read"}))
    view = lifecycle.build_view(MockExperiment(SetupChange(), TERMS, made, made, [], measured), Translator("en"))
    assert view.as_json()["measured"]["tools"] == {"gained": [], "lost": ["exec"]}
    assert "- Tools lost: exec." in view.chat_lines()
    assert any("may answer or use its tools differently" in line for line in view.chat_lines())


@pytest.mark.browser
@pytest.mark.parametrize(("language", "width"), [("en", 320), ("zh", 1200)])
def test_the_page_of_tune_keeps_foreign_text_as_text(tuning, open_page, language, width):
    page = open_page(Path(store(tuning, Translator(language)).view.path("report.html")), width)
    assert (page.locator("script").count(), "<script>" in page.inner_text("body")) == (0, True)


@pytest.mark.browser
@pytest.mark.parametrize(("language", "width"), [("en", 320), ("zh", 1200)])
def test_the_page_has_both_waterfalls(ab, open_page, language, width):
    view = store(ab(trial()), Translator(language)).view
    page = open_page(Path(view.path("report.html")), width)
    assert (page.locator(".pair .timeline").count(), page.locator("script").count()) == (14, 0)
    a, b = (page.locator(".pair .timeline").nth(number).bounding_box() for number in (0, 1))
    assert (a["y"] == b["y"]) == (width > 640)
    assert a["width"] == b["width"]


@pytest.mark.browser
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_phone_shows_each_change_without_scrolling(ab, open_page, language):
    page = open_page(Path(store(ab(trial()), Translator(language)).view.path("report.html")), 360)
    for section in (".compared", ".phases"):
        frame, change = (page.locator(f"{section} {part}").bounding_box() for part in (".scroll", "th:nth-child(4)"))
        assert change["x"] + change["width"] <= frame["x"] + frame["width"] + 1


@pytest.mark.parametrize(
    ("config", "arguments", "words"),
    [
        (None, ["tune"], "no set-up to copy"),
        ({"gateway": {"mode": "remote"}}, ["ab"], "remote gateway"),
        ({}, ["ab", "--agent", "x"], "no agent 'x'"),
        ({}, ["ab", "--set", "tools"], "KEY=VALUE"),
        ({}, ["ab", "--yes", "0a0a0a0a"], "--detach"),
        ({}, ["ab", "--patch", "absent.json"], "absent.json"),
        ({}, ["ab", "--detach", "--yes"], "Only the user"),
        ({}, ["doctor", "--detach"], "go with --deep"),
        (None, ["doctor", "--deep"], "no set-up to copy"),
        ({}, ["tune", "--detach", "--yes", "0a0a0a0a"], "No run is waiting"),
    ],
)
def test_a_mistake_is_named_before_any_download(clawprof, tmp_path, config, arguments, words):
    if config is not None:
        write(tmp_path / ".openclaw/openclaw.json", config)
    done = clawprof(*arguments, "--json")
    assert (done.code, words in done.json["error"]) == (2, True)
