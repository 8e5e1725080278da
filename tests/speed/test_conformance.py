"""Every cell of the conformance matrix, replayed from what a real gateway and runtime gave."""

import pytest

from profiler.render.text import Translator
from profiler.speed.findings.diagnose import diagnose
from profiler.speed.report.advice import Advisor
from profiler.speed.scoring.formula import compute_score
from tests.support import conformance, recorded_run
from tests.support.conformance_cases import CASES


def result(case, setup):
    return recorded_run.replay(recorded_run.load(case, setup))[0]


def said(case, setup):
    return " ".join(finding.text for finding in Advisor(diagnose(result(case, setup)), Translator("en")).findings)


@pytest.mark.parametrize(("case", "setup"), [(name, setup) for name, case in CASES.items() for setup in case.setups])
def test_our_figures_are_the_simulators(case, setup):
    assert [figure for figure in conformance.replayed(case, setup) if not figure.right] == []
    assert bool(Advisor(diagnose(result(case, setup)), Translator("zh")).cleared)


def test_a_cut_prompt_gains_no_points_and_gets_no_advice_to_shrink_the_window():
    cut, whole = result("prompt cut", "ollama"), result("plain", "ollama")
    assert cut.initial_ctx_tokens == pytest.approx(whole.initial_ctx_tokens, rel=0.05)
    assert compute_score(cut).value < 1.15 * compute_score(whole).value
    assert ("2,050" in said("prompt cut", "ollama"), "smaller" in said("prompt cut", "ollama")) == (True, False)


def test_a_reply_that_openclaw_holds_back_is_put_down_to_openclaw():
    held = result("reasoning hidden", "claude-5")
    assert (held.unknown, "held_back" in held.notes) == ({"decode_tok_s": "held_back"}, True)
    assert "OpenClaw holds this model's replies back" in said("reasoning hidden", "claude-5")
    assert "VPN" not in said("reasoning hidden", "claude-5")


def test_a_failing_primary_is_named_with_its_error():
    assert all(
        word in said("primary fails", "completions") for word in ("second/other", "relay/steady", "Server errors")
    )


def test_built_in_models_have_a_price_and_a_custom_one_has_none():
    prices = {setup: result("plain", setup).model.usd_per_million_input for setup in CASES["plain"].setups}
    assert {setup for setup, price in prices.items() if price} == {"gemini", "claude-5", "codex", "claude-code"}


def test_a_runtimes_own_prompt_is_not_put_down_to_the_users_files():
    here, there = (result("plain", setup).context for setup in ("anthropic", "claude-code"))
    assert there.sum_tokens("file") == pytest.approx(here.sum_tokens("file"), rel=0.05)
    assert there.sum_tokens("other") > 10_000


def without(recording, change):
    for turn in recording["turns"]:
        change(turn)
    return recorded_run.replay(recording)[0]


def test_without_claude_codes_log_there_is_a_score_and_no_guess_at_preparation():
    afar = without(recorded_run.load("plain", "claude-code"), lambda turn: turn.update(log=[]))
    assert (afar.prep_ms, afar.unknown["prep_ms"], afar.sources["gen_tok_s"]) == (None, "request_unknown", "estimated")
    assert afar.gen_tok_s == pytest.approx(result("plain", "claude-code").gen_tok_s, rel=0.4)
    assert (afar.recovery_rate, diagnose(afar).findings) == (1, [])


def test_a_runtime_that_we_do_not_know_is_named_and_gets_only_what_holds_for_any():
    def renamed(turn):
        turn["log"] = []
        turn["rows"] = [row | {"provider": "new-cli"} if row.get("api") == "cli" else row for row in turn["rows"]]

    unknown = without(recorded_run.load("plain", "claude-code"), renamed)
    assert (unknown.model.runtime, "other_runtime" in unknown.notes) == ("new-cli", True)
    assert (unknown.prep_ms, unknown.model_wait_ms, unknown.recovery_rate) == (None, None, 1)
    assert unknown.ttft_ms == result("plain", "claude-code").ttft_ms
    assert (compute_score(unknown) is not None, {f.id for f in diagnose(unknown).findings} - {"wrong_counts"}) == (
        True,
        set(),
    )


def test_a_model_that_takes_over_in_mid_run_is_not_given_the_first_ones_speed():
    def take_over(turn):
        if turn["question"]["test"] in ("2", "3", "4", "5", "6"):
            turn["rows"] = [
                row | {"provider": "second", "model": "other"} if "model" in row else row for row in turn["rows"]
            ]

    mixed, plain = without(recorded_run.load("plain", "completions"), take_over), result("plain", "completions")
    assert (mixed.model.name, "other_model" in mixed.notes) == (plain.model.name, True)
    assert [mixed.sources[key] for key in ("decode_tok_s", "ttft_ms")] == ["measured", "estimated"]
    assert {line.key for line in diagnose(mixed).ruled_out} < {line.key for line in diagnose(plain).ruled_out}


def test_a_fallbacks_own_retries_are_not_put_down_to_the_primary(monkeypatch):
    monkeypatch.setattr("profiler.speed.findings.provider_faults.RETRY_MS", 1)
    run = result("primary fails", "completions")
    for call in (call for sample in run.samples if sample.turn for call in sample.turn.calls if call.failed):
        call.model, call.error = "relay/steady", "rate_limit"
    found = {finding.id: finding for finding in diagnose(run).findings}
    assert (found["failing_primary"].seconds, found["retries"].evidence[0].values["model"]) == (None, "relay/steady")
    assert [line.key for line in found["retries"].advice] == ["fix_rate_limit"]
