"""Whatever a model or a server sends, and whatever a file holds, gives a value that can be stored or a clear error."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from profiler.core import reading
from profiler.core.errors import BadInput
from profiler.llm.replies import parse_anthropic, parse_openai
from profiler.speed.pool_answer import has_right_answer
from profiler.suites.agent import judge_replies
from profiler.suites.cua.replies import parsing
from profiler.suites.run_format import AttemptUsage
from tests.support.cua_datasets import CLICK, graded, grounding, question, trajectory


def soup(*words):
    marks = [*"{}[](),:=\"' \n-.\\", "0", "1", "0.5", "500", "1e999", "9" * 400, "NaN", "null", "true", "，", "\ud83d"]
    return st.lists(st.sampled_from([*words, *marks]) | st.text(max_size=3), max_size=40).map("".join)


ACTIONS = soup(
    *("<point>", "</point>", "<action>", "</action>", "<think>", "</think>", "<tool_call>", "Action:", "```"),
    *('{"action_type": "click", ', '"action_position": ', '"action_info": ', '"arguments": ', '"keys": ', '"path": '),
    *("click(", "pyautogui.scroll(", "hotkey(", "press(", "drag(", "type(content='", "start_box=", "presses="),
)
VERDICTS = soup('{"total": ', '{"scores": ', '"notes": ', '"score": ', '{"name": ', "Final score: ", "</think>", "/")
WIRE_KEYS = "choices message delta content text tool_calls function name arguments index usage error finish_reason"
WIRE_KEYS += " prompt_tokens completion_tokens total_tokens cost input input_tokens output_tokens code stop_reason"
WIRE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WIRE_KEYS.split()), inner, max_size=4),
    max_leaves=10,
)
PROSE = st.text("The button is near, so I look again. 按钮在上面", max_size=60)


def storable(record):
    return type(record).model_validate(json.loads(json.dumps(record.model_dump(), allow_nan=False)))


@given(ACTIONS)
def test_any_reply_to_a_screenshot_gets_a_score(reply):
    for item in (grounding(), question(), trajectory("t", CLICK)):
        assert 0 <= storable(graded(item, reply, space="either")).score <= 1


@given(st.integers(0, 1000), st.integers(0, 1000), ACTIONS.filter(lambda text: "think>" not in text), PROSE)
def test_no_reasoning_changes_the_point_that_follows_it(x, y, thought, prose):
    assert parsing.parse_point(f"<think>{thought}</think>{prose}\n<point>[{x}, {y}]</point>") == (x, y)


@given(VERDICTS)
def test_any_verdict_is_a_share_or_names_its_problem(reply):
    verdict = storable(judge_replies.read(reply))
    assert verdict.problem if verdict.score is None else 0 <= verdict.score <= 1


@given(st.floats(0, 1), PROSE, PROSE, st.sampled_from(["{}", "```json\n{}\n```"]))
def test_a_verdict_is_found_amid_prose(total, before, after, frame):
    assert judge_replies.read(before + frame.format(json.dumps({"total": total})) + after).score == total


@example([{"usage": {"prompt_tokens": 10**400}}], False)
@given(st.lists(WIRE, min_size=1, max_size=3), st.booleans())
def test_any_body_from_a_server_gives_text_and_counts(frames, streamed):
    body = "".join(f"data: {json.dumps(frame)}\n\n" for frame in frames) if streamed else json.dumps(frames[0])
    for reply in (parse_openai(body), parse_anthropic(body)):
        usage = storable(AttemptUsage(requests=1, **asdict(reply.usage)))
        assert (type(reply.text_with_tool_uses), type(reply.error), usage.requests) == (str, str, 1)


@given(st.integers(1, 99), st.integers(1, 99), PROSE)
def test_of_all_fractions_only_the_pools_answer_is_right(top, bottom, prose):
    assert has_right_answer(f"{prose} Answer: {top}/{bottom} hours") == ((top, bottom) == (24, 5))


@example("!!timestamp ")
@example("!!int ")
@given(soup("a: ", "- ", "&x ", "*x", "!!int ", "!!binary ", "!!timestamp ", "? ", "2026-13-45", "```", "//", "\t"))
def test_any_text_is_read_or_refused_by_name(text):
    for parse in (reading.parse_json, reading.parse_yaml):
        with suppress(BadInput):
            assert repr(parse(text, Path("file"))) == repr(parse(text, Path("file")))
