"""What is shown and stored, from recorded runs."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from profiler.cli import skill_protocol
from profiler.cli.experiments import lifecycle
from profiler.core.cost_estimate import CostEstimate
from profiler.core.errors import ModelAccountFailed
from profiler.experiments.ab import Experiment
from profiler.experiments.candidates import Candidate
from profiler.experiments.change import SetupChange
from profiler.experiments.stopping_rule import StoppingRule
from profiler.experiments.trial import Trial
from profiler.experiments.tune import CandidateResult, Tuning
from profiler.openclaw.clone.config_validation import Rejection
from profiler.openclaw.errors import GatewayStartFailed
from profiler.render.terminal import print_report
from profiler.render.text import Translator
from profiler.speed.findings.finding import text_ref
from profiler.speed.results.schema import Result
from profiler.speed.token_budget import TokenBudget
from tests.support.samples import fault_run, write
from tests.support.trials import TERMS, trial

HOSTILE = "<script>document.title='x'</script>\x1b[2J{{7*7}}" + "长W" * 60


def store(work, say):
    return lifecycle.ExperimentStore(say).store(work)


@pytest.fixture
def ab(original):
    def make(measured, change=None, **more):
        made = original()
        return Experiment(change or SetupChange(), TERMS, made, made, [], TokenBudget(10**7, 10**6), measured, **more)

    return make


@pytest.fixture
def tuning(original):
    names = (HOSTILE, *(f"skill-{number}" for number in range(99)))
    attempts = [
        CandidateResult(Candidate("skills", names), "kept", 0.3, trial(scores=(1.5, 1.5, 1.6))),
        CandidateResult(Candidate("mcp", (HOSTILE,)), "no_gain", None, trial()),
        CandidateResult(Candidate("tools", ("tts",)), "too_small", 0.02),
    ]
    patch, undo = ({"skills": {"entries": {name: {"enabled": on} for name in names}}} for on in (False, True))
    final = trial(scores=(1.4, 1.5, 1.5))
    return Tuning(
        TERMS,
        original(),
        [text_ref("usage_stopped")],
        TokenBudget(10**7, 10**6),
        final,
        attempts,
        patch=patch,
        undo=undo,
    )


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
    assert all(words in out for words in ("99.4% interval", "You give up these skills", "usage is unknown", "about 2%"))
    assert "\x1b" not in out
    for name, expected in (("apply", tuning.patch), ("undo", tuning.undo)):
        *command, path = shlex.split(view.commands[name])
        assert command == ["openclaw", "config", "patch", "--file"]
        assert json.loads(Path(path).expanduser().read_bytes()) == expected
    done = skill_protocol.experiment_done(view.chat_lines(), view.verdict, "r.html")
    assert len(skill_protocol.line(done)) < 4000
    assert view.commands["undo"] in done["summary"]


def test_an_unsettled_candidate_is_not_called_nothing_to_gain(tuning):
    tuning.patch = None
    assert tuning.verdict == "inconclusive"
    tuning.attempts[0].outcome = "failed"
    assert tuning.verdict == "inconclusive"
    del tuning.attempts[0]
    assert tuning.verdict == "nothing_to_gain"


@pytest.mark.browser
@pytest.mark.parametrize(("language", "width"), [("en", 320), ("zh", 1200)])
def test_the_page_has_both_waterfalls_and_keeps_foreign_text_as_text(tuning, open_page, language, width):
    view = store(tuning, Translator(language)).view
    page = open_page(Path(view.path("report.html")), width)
    assert (page.locator(".pair .timeline").count(), page.locator("script").count()) == (14, 0)
    a, b = (page.locator(".pair .timeline").nth(number).bounding_box() for number in (0, 1))
    assert (a["y"] == b["y"]) == (width > 640)
    assert a["width"] == b["width"]


@pytest.mark.browser
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_phone_shows_each_change_without_scrolling(tuning, open_page, language):
    page = open_page(Path(store(tuning, Translator(language)).view.path("report.html")), 360)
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
        ({}, ["tune", "--detach", "--yes", "0a0a0a0a"], "No run is waiting"),
    ],
)
def test_a_mistake_is_named_before_any_download(clawprof, tmp_path, config, arguments, words):
    if config is not None:
        write(tmp_path / ".openclaw/openclaw.json", config)
    done = clawprof(*arguments, "--json")
    assert (done.code, words in done.json["error"]) == (2, True)


def test_each_round_of_tune_is_stored_in_one_folder_without_a_patch(tuning, tmp_path):
    experiment_store, under_way = (
        lifecycle.ExperimentStore(Translator("en")),
        replace(tuning, trial=Trial(StoppingRule(10)), patch=None, undo=None),
    )
    under_way._store = experiment_store.store
    under_way._store_progress(under_way.attempts[1], trial())
    (stored,) = tmp_path.glob("bench/experiments/*/result.json")
    left = json.loads(stored.read_bytes())
    assert (left["stopped"], left["verdict"], left["changes"][1]["outcome"]) == ("killed", "inconclusive", "unclear")
    assert not stored.with_name("patch.json").exists()
    assert experiment_store.store(tuning).view.folder == stored.parent
    assert (json.loads(stored.read_bytes())["stopped"], stored.with_name("patch.json").exists()) == (None, True)
