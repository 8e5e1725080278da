import re

import pytest

from profiler.openclaw.releases import PINNED, TESTED
from profiler.speed import prompts
from profiler.speed.checks import gives_right_answer, sample_of
from tests.samples import observed, question, recording


def verdict(test, change=lambda seen: None, version=PINNED):
    scene = recording(version, f"test-{test}")
    seen = observed(scene)
    seen.tools = [tool for tool in seen.tools if tool.name != "tool_call"]
    change(seen)
    sample = sample_of(seen, question(scene))
    return sample.status, sample.reason


def tool(index, **changes):
    return lambda seen: vars(seen.tools[index]).update(changes)


def reply(text):
    return lambda seen: setattr(seen, "reply", text)


def only_claims(seen):
    seen.tools, seen.reply = [], "All steps succeeded."


def at_once(seen):
    seen.tools[1].started = seen.tools[0].started


@pytest.mark.parametrize("version", TESTED)
@pytest.mark.parametrize("test", "123456")
def test_a_model_that_does_the_work_passes(version, test):
    assert verdict(test, version=version) == ("ok", None)


@pytest.mark.parametrize(
    ("test", "change", "reason"),
    [
        ("1", reply("字" * 99), "too_short"),
        ("1", lambda seen: seen.tools.append(object()), "used_tool"),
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
    "text",
    [
        "24/5",
        "It takes 24 / 5 hours.",
        "２４／５小时",
        "需要4.8小时。",
        "4.80 h",
        "about 4.8.",
        r"$\frac{24}{5}$",
        r"\boxed{\dfrac{24}{5}\text{ 小时}}",
        r"\frac{24}5",
        r"4\frac{4}{5}",
        "4小时48分钟",
        "4 hours and 48 minutes",
        "4又4/5小时",
        "4⅘",
        "五分之二十四",
        "288 minutes",
        "**最终答案：** 24/5 小时\n\n希望这个答案对你有帮助！",
        "答案是 24/5 小时。验证答案：24/5 × 5/24 = 1",
        "The answer is 24/5 hours. To check the answer: 0.8 + 0.6 - 0.4 = 1.",
    ],
)
def test_right_answers(text):
    assert gives_right_answer(text)


@pytest.mark.parametrize(
    "text",
    [
        "5/24",
        "124/5",
        "24/55",
        "14.8",
        "4.85",
        "24/7 hours",
        "4小时8分",
        "1/24/5",
        "1 ÷ 5/24 = 24/5，最终答案：5 小时",
        "",
    ],
)
def test_wrong_answers(text):
    assert not gives_right_answer(text)


def ask(test, language, round_number=1, run_id="1234abcd"):
    return prompts.question(
        test, round_number, run_id=run_id, language=language, error_url="http://x/500", folder="/tmp/"
    )


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("test", "123456")
def test_a_prompt_names_its_tools_and_no_others(language, test):
    named = set(re.findall(r"web_search|web_fetch|exec|read|write", ask(test, language).prompt))
    assert named == prompts.TOOLS.get(test, set())


def test_queries_differ_between_rounds_and_files_between_runs():
    assert len({ask("3", "zh", number).prompt for number in range(1, 101)}) == 100
    assert ask("4", "zh").file != ask("4", "zh", run_id="ffff0000").file
    assert re.fullmatch(r"[\w/.]+", ask("4", "zh").file, re.ASCII)
