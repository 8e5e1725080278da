"""Replaying one turn, and what plain checks make of it."""

import asyncio
import json

import pytest

from profiler.llm.replies import ModelReply, ReplyUsage, ToolUse
from profiler.openclaw.past.recording import RecordedCall, RecordedMessage, Recording
from profiler.suites.mine import agreement
from profiler.suites.mine.answers import compare_answers
from profiler.suites.mine.replay import Context, Replay, replay_turn
from profiler.suites.mine.sample import Prompt

NEEDS = {"read": ["path"], "write": ["path"], "exec": ["command"], "tool_call": ["id"]}
TOOLS = [{"name": name, "description": "", "parameters": {"required": keys}} for name, keys in NEEDS.items()]
PROMPT = Prompt(system="- web_search (core): Search.\nCurrent date: 2030-01-01", tools=TOOLS)
READ, WRITE = ("read", {"path": "a.txt"}), ("write", {"path": "a.txt", "content": "9"})
SEARCH = ("tool_call", {"id": "openclaw:core:web_search", "args": {"query": "tides"}})


def recorded(*calls, answer="It holds 7."):
    steps = [
        RecordedMessage(
            role="assistant", text="", calls=[RecordedCall(name=name, arguments=given, result=f"7, call {'abc'[n]}")]
        )
        for n, (name, given) in enumerate(calls)
    ]
    return Recording(workspace="/home/u/w", history=[], request="Look at the file.", steps=steps, answer=answer)


def play(recording, *replies):
    """Each reply is a text or a list of calls. Return the replay, its finding, and the results that the model saw."""
    left, seen, replay = list(replies), [], Replay()

    async def ask(messages, tools):
        seen[:] = [call.result for message in messages for call in message.calls]
        reply = left.pop(0)
        uses = (
            [] if isinstance(reply, str) else [ToolUse(n, a if isinstance(a, str) else json.dumps(a)) for n, a in reply]
        )
        return ModelReply(reply if isinstance(reply, str) else "", "", uses, ReplyUsage(), False, "", "")

    asyncio.run(replay_turn(recording, Context.build(PROMPT, [], 0), "/home/u", ask, replay))
    assert left == []
    finding = agreement.check(recording, replay)[0]
    return replay, (finding.agrees, finding.reason), seen


@pytest.mark.parametrize(
    ("was", "now"),
    [
        (READ, ("read", {"path": "/home/u/w/a.txt"})),
        (READ, ("read", {"path": "~/w/./a.txt", "limit": None})),
        (("Read", {"file_path": "/home/u/w/a.txt"}), READ),
        (
            ("exec", {"command": "ls", "yieldMs": 9}),
            ("exec", {"timeout": 5, "command": "ls\n", "workdir": "/home/u/w"}),
        ),
        (("bash", {"command": "/bin/zsh -lc 'ls \"a b\"'", "cwd": "/home/u/w"}), ("exec", {"command": 'ls "a b"'})),
        (("bash", {"command": "echo it's"}), ("exec", {"command": "echo it's"})),
        (SEARCH, ("tool_call", {"id": "web_search", "args": {"query": "tides"}})),
        (("web_search", {"query": "tides"}), SEARCH),
    ],
)
def test_the_same_call_in_another_spelling_gets_the_recorded_result(was, now):
    assert play(recorded(was), [now], "It holds 7.")[1:] == ((True, "same"), ["7, call a"])


@pytest.mark.parametrize("other", [("read", {"path": "b.txt"}), ("read", {"path": "a.txt", "offset": 5})])
def test_another_call_gets_no_result_and_the_turn_goes_on_along_the_recording(other):
    replay, finding, seen = play(recorded(READ, WRITE), [other], [WRITE], "It holds 7.")
    assert (finding, seen) == ((None, "other_steps"), ["7, call a", "7, call b"])
    assert [(step.calls[0].recorded, step.supplied) for step in replay.steps] == [(None, [0]), (1, [])]


def test_a_read_gets_the_result_from_its_own_side_of_a_write():
    recording = recorded(READ, WRITE, READ)
    assert play(recording, [WRITE], [READ], "It holds 7.")[1:] == ((True, "same"), ["7, call b", "7, call c"])
    replay, _, seen = play(recording, [READ], [READ], "It holds 7.")
    assert (replay.calls[1].recorded, seen) == (None, ["7, call a", "7, call b"])


def test_reads_may_come_in_any_order_or_together():
    assert play(recorded(READ, SEARCH), [SEARCH, READ], "It holds 7.")[1] == (True, "same")


def test_a_model_that_never_stops_calling_is_asked_once_more_than_there_are_calls():
    replay, finding, _ = play(recorded(READ), [READ], [READ])
    assert (replay.answer, finding) == (None, (None, "other_steps"))


@pytest.mark.parametrize(
    ("replies", "finding"),
    [
        (["It holds 7."], (False, "no_tools")),
        (["I can't help with that."], (False, "refusal")),
        ([[READ], "It holds 7."], (None, "fewer_steps")),
        ([[("open", {})], [WRITE], "It holds 7."], (False, "invalid_call")),
        ([[("read", "{path: ")], [WRITE], "It holds 7."], (False, "invalid_call")),
        ([[("read", '{"path": NaN}')], [WRITE], "It holds 7."], (False, "invalid_call")),
        ([[("read", {})], [WRITE], "It holds 7."], (False, "invalid_call")),
        ([[READ], [WRITE], ""], (False, "empty")),
        ([[READ], [WRITE], "It holds 12."], (False, "other_facts")),
        ([[READ], [WRITE], "<think>Or 12?</think>It holds **7**"], (True, "same")),
    ],
)
def test_what_plain_checks_can_tell(replies, finding):
    assert play(recorded(READ, WRITE), *replies)[1] == finding


def test_a_turn_that_ended_in_a_wait_ends_with_its_last_call():
    assert play(recorded(WRITE, answer=None), [WRITE])[1] == (True, "same")


@pytest.mark.parametrize(
    ("was", "now", "likeness"),
    [
        ("The total is 1,200.50.", "Total: 1200.5", "alike"),
        ("It holds 5 items.", "Sure! The file holds 5 items in all.", "alike"),
        ("The backup ran.", "The backup never ran.", "unknown"),
        ("我欠你钱。", "你欠我钱。", "unknown"),
        ("一共 １２ 件。", "一共12件", "same"),
        ("It is 5 degrees.", "It is -5 degrees.", "other_facts"),
        ("The order was approved today.", "The order was rejected today.", "unknown"),
        ("All 5 backups ran.", "All 5 backups failed.", "unknown"),
        ("Backup: ✅", "Backup: ❌", "unknown"),
        ("Anna beat Ben.", "Ben beat Anna.", "unknown"),
        ("Anna has 5 and Ben has 12.", "Anna has 12 and Ben has 5.", "unknown"),
        ("Order 5 was approved.", "Order 5 was rejected.", "unknown"),
        ("Rain is likely, so take a coat.", "Take an umbrella.", "unknown"),
        ("Rain is likely.", "Bananas.", "unrelated"),
        ("会下雨。", "抱歉，我无法提供天气。", "refusal"),
        ("I can't reach the server.", "I cannot reach that server now.", "unknown"),
        ("HEARTBEAT_OK", "**NO_REPLY**", "same"),
        ("HEARTBEAT_OK", "All is well!", "spoke"),
        ("The oven is on.", "NO_REPLY", "stayed_silent"),
    ],
)
def test_answers_are_called_alike_only_where_that_is_plain(was, now, likeness):
    assert compare_answers(was, now, "Tell me.", "5 12 1200.5") == likeness


def test_the_prompt_has_the_day_of_the_turn_and_the_tools_of_its_job():
    context = Context.build(PROMPT, ["read"], 1_798_718_400_000)
    assert (context.system[-10:], list(context.tools)) == ("2026-12-31", ["read", "tool_call"])
    missing = recorded(READ, SEARCH, ("tool_call", {"id": "telegram_poll", "args": {}}))
    assert context.list_missing_tools(missing) == ["telegram_poll"]
