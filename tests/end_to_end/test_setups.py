"""Onboarded gateways, each in a namespace with only loopback: every wire, and the real Codex and Claude Code."""

import pytest

from profiler.openclaw.releases import PINNED_VERSION
from profiler.speed.results.schema import Result
from tests.support import conformance, mixed_day, onboarding, policies
from tests.support.conformance_cases import CASES, EVERY_SETUP
from tests.support.namespace import isolated

pytestmark = [pytest.mark.gateway, pytest.mark.usefixtures("runtimes")]


@pytest.fixture(scope="session")
def runtimes():
    onboarding.fetch()


# Claude 5 is on the Anthropic wire, which is run anyway.
@pytest.mark.parametrize(
    "setup", [pytest.param(s, marks=pytest.mark.long) if s == "claude-5" else s for s in EVERY_SETUP]
)
def test_run_benchmark_ends_in_a_right_result(setup):
    run = isolated(conformance.ask_for_benchmark, setup)
    result = Result.model_validate(run.metrics)
    assert [
        figure for figure in conformance.counts(result, run.served, CASES["plain"], setup) if not figure.right
    ] == []
    assert "Score" in run.reply
    assert result.chat_prep_ms is None  # A gateway's first turn says nothing of its hooks.
    assert run.runtime_processes == 0
    assert (run.history["total"]["tokens"], run.history["benchmark"]["tokens"] > 100_000) == (0, True)
    assert "which an agent's exec may not do" in run.refusal


@pytest.mark.parametrize(
    ("setup", "version"),
    [
        ("completions", PINNED_VERSION),
        pytest.param("codex", PINNED_VERSION, marks=pytest.mark.long),
        pytest.param("claude-code", PINNED_VERSION, marks=pytest.mark.long),
        pytest.param("completions", "2026.7.1-2", marks=pytest.mark.long),
    ],
)
def test_history_is_the_bill_of_a_mixed_day(setup, version):
    day = isolated(mixed_day.live_a_day, setup, version)
    history, billed = day.history, sum(day.billed.values())
    if version != PINNED_VERSION:  # A deleted session has lost its key there, and only its prompt says whose it was.
        assert history["benchmark"]["tokens"] == day.billed["a deleted chat that quoted a test"]
        billed -= history["benchmark"]["tokens"]
    assert history["total"]["tokens"] == pytest.approx(billed, rel=0.01), day.billed
    assert history["sources"]["cron"]["tokens"] == day.billed["three runs of a job"]
    assert [(job["name"], job["tokens"]) for job in history["jobs"]] == [("news", day.billed["three runs of a job"])]
    assert (history["failed_turns"], history["failures"], history["remainder_tokens"]) == (1, {"bad_request": 1}, 0)
    assert history["split_ms"]["retry"] >= 0.9 * day.retry_ms
    if setup == "completions":
        assert history["compactions"]["estimated_tokens"] == pytest.approx(day.billed["its compaction"], rel=0.25)
    afar = day.history_by_rpc
    # The gateway's RPC has no usage for a turn that was stopped on another runtime.
    out_of_reach = 0 if setup == "completions" else day.billed["a stopped turn"]
    assert 0.75 * (billed - out_of_reach) < afar["total"]["tokens"] <= 1.01 * billed
    assert (history["total_is_lower_bound"], afar["total_is_lower_bound"]) == (False, out_of_reach > 0)
    assert "not on this machine" in " ".join(afar["notes"])


def test_we_read_each_kind_of_policy_as_the_gateway_does():
    compared = isolated(policies.ours_and_the_gateways)
    assert {name: (ours, theirs) for name, (ours, theirs) in compared.items() if ours != theirs or not ours} == {}


@pytest.mark.long
@pytest.mark.parametrize("setup", ["claude-code", "codex"])
def test_at_most_one_request_of_a_looping_test_goes_over_its_limit(setup):
    metrics, bills = isolated(conformance.run_with_a_looping_test, setup)
    assert [test["reason"] for test in metrics["tests"] if test["status"] == "failed"] == ["token_limit"]
    assert 5 * bills[0] < sum(bills[:-1]) <= 14 * bills[0]


def size_up_claude_code():
    with onboarding.onboarded("claude-code") as rig:
        rig.chat("hello")
        real_tokens, before = rig.model.served[0].prompt_tokens, rig.json("doctor")
        rig.ask_agent()
        return real_tokens, before, rig.json("doctor"), rig.json("history"), rig.json("tune", "--dry-run")


@pytest.mark.long
def test_claude_codes_own_prompt_is_counted_once_and_a_dry_run_does_not_guess_its_tools():
    real_tokens, before, after, past, dry_run = isolated(size_up_claude_code)
    assert before["context"]["total_tokens"] == pytest.approx(real_tokens, rel=0.05)
    assert after["context"]["total_tokens"] == pytest.approx(real_tokens, rel=0.02)
    assert "openclaw-benchmark" not in past["skills_never_read"]
    assert dry_run["verdict"] != "nothing_to_gain"
