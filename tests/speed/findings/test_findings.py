"""Real runs with one fault each, recorded by benchmarks/faults.py, and variations on the healthy one."""

import json
import shlex

import pytest

from profiler.openclaw.config.suggested_settings import SUGGESTED_SETTINGS, SettingSuggester
from profiler.openclaw.releases import Release
from profiler.render.text import Translator
from profiler.speed.findings.diagnose import diagnose
from profiler.speed.findings.timing import Timing
from profiler.speed.report.advice import Advisor, format_command
from profiler.speed.results.schema import Result
from profiler.speed.scoring.comparison import compare
from tests.support.planted_faults import FAULTS
from tests.support.samples import HAND_WRITTEN, MEASURED, REAL_MODEL, fault_run, write


def run(name="none"):
    return Result.model_validate(fault_run(name))


def ids(result):
    return [finding.id for finding in diagnose(result).findings]


def words(result):
    return Advisor(diagnose(result), Translator("en"))


def calls(result, *tests):
    return [call for sample in result.samples if not tests or sample.test in tests for call in sample.turn.calls]


@pytest.mark.parametrize("name", FAULTS)
def test_each_planted_fault_is_the_top_finding_and_gets_a_right_cause(name):
    cause = compare(run("baseline"), run(name)).cause
    assert next(iter(ids(run(name))), None) == FAULTS[name].finding
    assert (cause and cause.name) in FAULTS[name].causes


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", FAULTS)
def test_each_is_worded_in_every_format(clawprof, name, language):
    path, before = write("after.json", fault_run(name)), write("before.json", fault_run("baseline"))
    arguments = ("score", path, "--compare", before, "--lang", language)
    result = clawprof(*arguments, "--json").json
    shown = [clawprof(*arguments).out, clawprof(*arguments, "--format", "markdown").out]
    assert all(finding["title"] in text for finding in result["findings"] for text in shown)
    assert sum(result["comparison"]["shares"].values()) == pytest.approx(result["comparison"]["score_delta"], abs=0.15)
    assert sum(part["tokens"] for part in result["context"]["parts"]) == result["metrics"]["initial_ctx_tokens"]
    tests_ms = sum(s["turn"]["end_ms"] for s in result["metrics"]["samples"] if s["test"].isdigit())
    assert sum(result["time"]["round_ms"].values()) == pytest.approx(tests_ms, abs=1)


def test_a_healthy_set_up_gets_no_advice_and_its_suspects_are_cleared(clawprof):
    result = clawprof("score", MEASURED, "--json").json
    assert result["findings"] == []
    assert {"skills", "files", "cache", "prep", "hooks", "decode", "search"} <= {c["id"] for c in result["cleared"]}


def test_a_hand_written_file_gets_none_either(clawprof):
    result = clawprof("score", HAND_WRITTEN, "--json").json
    assert (result["findings"], result["cleared"], result["context"], result["time"]) == ([], [], None, None)


def test_a_model_that_fails_the_tests_is_told_so_first(clawprof):
    assert clawprof("score", REAL_MODEL, "--json").json["findings"][0]["id"] == "failures"


def test_doubts_come_first_then_seconds_then_tokens():
    result = run("large SOUL.md")
    result.host.busy, result.decode_tok_s, result.tool_exec_ms = True, 5, 2500
    assert ids(result) == ["busy_host", "slow_decode", "slow_search", "large_file"]


def test_a_large_file_is_named_with_its_truncation():
    (found,) = words(run("large SOUL.md")).findings
    assert "SOUL.md" in found.evidence
    assert "of the 25,999 characters" in found.evidence


def test_the_log_names_the_slow_stage():
    found = words(run("slow-starting MCP server")).findings[0]
    assert "bundle-tools" in found.evidence
    assert found.commands == ["openclaw config set mcp.servers.tracker.enabled false"]


def test_without_the_log_a_quick_second_message_points_to_the_mcp_server():
    result = run("slow-starting MCP server")
    for sample in result.samples:
        sample.turn.slowest_stage = None
    assert ids(result) == ["slow_mcp_start"]
    result.setup.mcp_servers = []
    assert ids(result) == ["slow_prep"]


def test_one_slow_turn_of_the_agents_chat_is_not_blamed_on_a_hook():
    result = run()
    result.samples = [sample for sample in result.samples if sample.round and sample.test in "123456"]
    result.chat_prep_ms = 2500
    assert (ids(result), compare(run("baseline"), result).cause) == ([], None)
    result.chat_prep_ms = 8000
    assert ids(result) == ["slow_chat_prep"]


def test_two_slow_chats_of_three_are_not_blamed_on_a_hook():
    result = run("memory hook")
    assert "slow_chat_prep" in ids(result)
    calls(result, "chat")[0].start_ms = 160
    assert "slow_chat_prep" not in ids(result)


@pytest.mark.parametrize(("reasoning_passes", "is_valid"), [(0, False), (1, True)])
def test_a_model_without_tools_needs_more_than_test_1_for_a_grade(reasoning_passes, is_valid):
    result = run()
    result.tests[1].passed = reasoning_passes
    for test in result.tests[2:]:
        test.status, test.passed, test.runs = "skipped", 0, 0
    assert result.is_valid == is_valid


def test_hidden_reasoning_is_not_blamed_on_the_provider():
    assert ids(run("hidden reasoning")) == ["hidden_reasoning"]
    assert "although thinking is off" in words(run("hidden reasoning")).findings[0].remedy


def test_a_provider_that_reports_no_cache_is_not_accused_unless_it_sells_one():
    result = run()
    for call in calls(result):
        call.input_tokens, call.cache_read_tokens = call.prompt_tokens, 0
    assert (ids(result), "hit rate is unknown" in " ".join(words(result).cleared)) == ([], True)
    result.model.usd_per_million_cached = 0.3
    assert ids(result) == ["cache_misses"]


def test_a_cache_that_seldom_hits():
    result = run()
    for call in calls(result, "3", "4", "6"):
        call.input_tokens, call.cache_read_tokens = call.prompt_tokens, 0
    assert ids(result) == ["cache_misses"]


def test_a_slow_first_turn_of_a_local_model_with_a_large_window():
    result = run()
    result.model.provider = "ollama"
    first = result.samples[0].turn
    first.end_ms += 20_000
    for key in ("first_token_ms", "first_text_ms", "last_token_ms", "end_ms"):
        setattr(first.calls[0], key, getattr(first.calls[0], key) + 20_000)
    assert ids(result) == ["cold_start"]
    assert "200,000" in words(result).findings[0].remedy


@pytest.mark.parametrize(
    "state", [{"gateway_rss_mb": 9300}, {"gateway_lifetime_cpu_pct": 98}, {"event_loop_delay_ms": 4000}], ids=str
)
def test_a_gateway_that_swells_spins_or_stalls(state):
    result = run()
    result.host = result.host.model_copy(update=state | {"gateway_uptime_s": 86_400})
    assert ids(result) == ["gateway_strain"]


def test_a_gateway_that_has_just_started_may_be_busy():
    result = run()
    result.host = result.host.model_copy(update={"gateway_lifetime_cpu_pct": 98, "event_loop_delay_ms": 4000})
    assert ids(result) == []


def test_a_key_is_named_only_for_a_release_that_knows_it():
    result = run()
    result.setup.compaction = "off"
    assert words(result).findings[0].commands == ["openclaw config set agents.defaults.compaction.enabled true"]
    result.system.openclaw_version = "2027.1.1"
    assert words(result).findings[0].commands == []
    result.setup.confirmed_settings = ["compaction_on"]
    assert len(words(result).findings[0].commands) == 1
    assert SettingSuggester(Release("2026.7.1-2")).suggest("compaction_on") == []


def test_a_name_in_a_command_stays_one_word():
    name = "a.b'; rm -rf $(x) \"y"
    assert shlex.split(format_command(SUGGESTED_SETTINGS["mcp_off"].to_setting(name)))[3:] == [
        f"mcp.servers[{json.dumps(name)}].enabled",
        "false",
    ]


def test_the_lowest_upper_bound_stands_for_the_model_alone():
    result = run()
    for turn, ms in zip(result.select_turns("bare"), (500, 2300, 1500), strict=True):
        turn.answered_calls[0].end_ms = turn.answered_calls[0].start_ms + ms
    assert (Timing(result).is_bare_upper_bound, Timing(result).bare_ms) == (True, 500)
