import re

import pytest

from profiler.openclaw.events.trace import ToolUse
from profiler.openclaw.releases import PINNED_VERSION, TESTED_VERSIONS
from profiler.speed import prompts
from profiler.speed.checks import ToolLimits, build_sample
from tests.support.samples import observed, question, recording


def verdict(test, change=lambda seen: None, version=PINNED_VERSION, limits=None):
    scene = recording(version, f"test-{test}")
    seen = observed(scene)
    seen.tools = [tool for tool in seen.tools if tool.name != "tool_call"]
    change(seen)
    sample = build_sample(seen, question(scene), limits or ToolLimits())
    return (sample.status, sample.reason, *filter(None, [sample.policy]))


def tool(index, **changes):
    return lambda seen: vars(seen.tools[index]).update(changes)


def reply(text):
    return lambda seen: setattr(seen, "reply", text)


def only_claims(seen):
    seen.tools, seen.reply = [], "All steps succeeded."


def at_once(seen):
    seen.tools[1].started = seen.tools[0].started


@pytest.mark.parametrize("version", TESTED_VERSIONS)
@pytest.mark.parametrize("test", "123456")
def test_a_model_that_does_the_work_passes(version, test):
    assert verdict(test, version=version) == ("ok", None)


@pytest.mark.parametrize(
    ("test", "change", "reason"),
    [
        ("1", reply("字" * 99), "too_short"),
        ("1", reply("很抱歉，我现在没有办法回答这个问题，请稍后再试。" * 6), "off_topic"),
        ("1", lambda seen: seen.tools.append(ToolUse("exec")), "used_tool"),
        ("2", reply("需要 5 小时"), "wrong_answer"),
        ("3", only_claims, "no_search"),
        ("3", tool(0, ok=False), "search_failed"),
        ("3", reply("NO_REPLY"), "no_reply"),
        ("4", only_claims, "not_written"),
        ("4", at_once, "not_read"),
        ("4", tool(1, output="something else"), "read_mismatch"),
        ("4", tool(2, ok=False), "not_removed"),
        ("5", only_claims, "command_missing"),
        ("5", tool(1, ok=False), "command_failed"),
        ("5", at_once, "out_of_order"),
        ("6", only_claims, "no_fetch"),
        ("6", tool(0, ok=True), "fetch_succeeded"),
        ("6", tool(1, ok=False), "search_failed"),
    ],
)
def test_one_that_does_not_fails_with_the_reason(test, change, reason):
    assert verdict(test, change) == ("failed", reason)


def test_a_search_with_no_provider_is_skipped_not_failed():
    missing = tool(0, ok=False, output='{"error": "web_search is disabled or no provider is available."}')
    assert verdict("3", missing) == ("skipped", "lacks_web_search")


@pytest.mark.parametrize(
    ("test", "output", "limits", "reason", "policy"),
    [
        ("5", "exec denied: allowlist miss", ToolLimits(approval="tools.exec.mode"), "lacks_exec", "tools.exec.mode"),
        ("4", "exec denied: Headless runs cannot wait for interactive exec approval.", None, "lacks_exec", "refused"),
        (
            "3",
            '{"status": "blocked", "reason": "Tool call blocked by plugin hook"}',
            None,
            "lacks_web_search",
            "refused",
        ),
        ("5", "sh: 1: node: not found", ToolLimits(sandbox="a.sandbox.mode"), "lacks_program", "a.sandbox.mode"),
    ],
)
def test_a_call_that_policy_refuses_is_no_failure_of_the_models(test, output, limits, reason, policy):
    assert verdict(test, tool(0, ok=False, output=output), limits=limits) == ("skipped", reason, policy)


def test_a_missing_program_outside_a_sandbox_still_fails():
    assert verdict("5", tool(0, ok=False, output="sh: 1: node: not found")) == ("failed", "command_failed")


def ask(test, language, round_number=1, run_id="1234abcd"):
    return prompts.build_question(
        test, round_number, run_id=run_id, language=language, error_url="http://x/500", folder="/tmp/"
    )


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("test", "123456")
def test_a_prompt_names_its_tools_and_no_others(language, test):
    named = set(re.findall(r"web_search|web_fetch|exec|read|write", ask(test, language).prompt))
    assert named == prompts.REQUIRED_TOOLS.get(test, set())


def test_queries_differ_between_rounds_and_files_between_runs():
    assert len({ask("3", "zh", number).prompt for number in range(1, 101)}) == 100
    assert ask("4", "zh").file != ask("4", "zh", run_id="ffff0000").file
    assert re.fullmatch(r"[\w/.]+", ask("4", "zh").file, re.ASCII)
