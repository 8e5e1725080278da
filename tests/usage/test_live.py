"""What `top` makes of a running turn. The end-to-end tests watch real ones."""

import pytest

from profiler.llm.usage import TokenUsage
from profiler.openclaw.events import stream
from profiler.openclaw.events.messages import decode_messages
from profiler.openclaw.events.runtime import RuntimeCall, RuntimeLog
from profiler.openclaw.events.trace import ToolUse
from profiler.openclaw.live.running_turn import RunningTurn, SeenToolCall, find_open_turn
from profiler.render.terminal import print_report
from profiler.render.text import Translator
from profiler.usage import live
from profiler.usage.report.top_report import build_report
from profiler.usage.stall import ProcessReading, Stall
from tests.support.usage_samples import T, asking, reply, result, user

NOW = T + 100_000
ANSWERED = [user(-9000), reply(-8900, -8000, content="Hello.")]
STARTED = {"startedAt": T + 500}


def describe(messages, row=STARTED, events=(), log=None, handed_over_at=None):
    turn = RunningTurn({"key": "agent:main:whatsapp:direct:+15550100", "sessionId": "a", **row}, NOW - 1000)
    turn.set_records(find_open_turn(decode_messages(messages), row.get("endedAt", 0)), log, handed_over_at)
    for event in events:
        turn.add_event(event)
    return live.describe_turn(turn, NOW, None, live.STUCK_S)


@pytest.mark.parametrize(
    ("messages", "row", "expected"),
    [
        ([*ANSWERED, user(0)], {"startedAt": T - 8950}, ("prep", "", 100_000, 0)),
        ([*ANSWERED, user(0)], {"status": "queued"}, ("queue", "", 100_000, 0)),
        (ANSWERED, {"endedAt": T - 7900, "updatedAt": T}, ("prep", "", 100_000, 0)),
        ([*ANSWERED, user(0)], STARTED, ("model", "", 99_500, 0)),
        ([*ANSWERED, user(0), asking(600, 1000, "exec")], STARTED, ("tool", "exec", 99_000, 10_010)),
        ([user(0), asking(600, 1000, "exec"), result(9000, toolCallId="exec")], STARTED, ("model", "", 91_000, 10_010)),
        ([user(0), reply(600, 700, prompt=0, stopReason="error")], STARTED, ("retry", "", 99_300, 10)),
    ],
)
def test_a_turn_that_began_earlier_has_its_phase_its_age_and_its_own_tokens(messages, row, expected):
    turn = describe(messages, row)
    assert ((turn.phase, turn.detail, turn.phase_ms, turn.spent.tokens), turn.age_ms) == (expected, 100_000)
    assert turn.is_stuck == (turn.phase != "queue")


def test_of_tools_that_were_called_together_those_that_may_still_run_are_named():
    messages = [user(0), asking(600, 1000, "exec", "read")]
    events = [stream.ToolStarted(T + 1001, name, name, False, {}) for name in ("exec", "read")]
    events.append(stream.ToolEnded(T + 1060, "read", "read", False, True, "", ""))
    assert (describe(messages).detail, describe(messages, events=events).detail) == ("exec, read", "exec")


def test_a_long_reply_that_streams_is_not_stuck():
    turn = describe([user(0)], events=[stream.Chunk(T + at, False, 5) for at in (30_000, 99_900)])
    assert (turn.detail, turn.phase_ms, turn.is_stuck) == ("writing", 70_000, False)


def test_claude_code_is_read_from_its_log_and_is_unknown_without_it():
    row = STARTED | {"agentRuntime": {"id": "claude-cli"}}
    log = RuntimeLog(
        calls=[RuntimeCall(T + 900, T + 1000, usage=TokenUsage(500))], tools=[ToolUse("exec", started=T + 1000)]
    )
    turns = [
        describe([user(0)], row, log=RuntimeLog()),
        describe([user(0)], row, log=log, handed_over_at=T + 800),
        describe([user(0)], row),
    ]
    assert [(turn.phase, turn.spent and turn.spent.tokens, turn.is_stuck) for turn in turns] == [
        ("prep", 0, True),
        ("tool", 500, True),
        ("unknown", None, False),
    ]


def calls(*arguments, name="exec", ok=True):
    return [SeenToolCall(name, argument, ok) for argument in arguments]


@pytest.mark.parametrize(
    ("made", "repeats"),
    [
        (calls(*"xyaaaaa"), 5),
        (calls(*"aaaa"), None),
        (calls(*"abc" * 6), 6),
        (calls(*"aaaaaab"), None),
        (calls(*(f"cat part{n}" for n in range(12))), None),
        (calls(*(f"echo {n}" for n in range(25))), 25),
        (calls(*(text for letter in "abcdefghij" for text in (f"edit {letter}", "test"))), None),
        (calls(*"abcdefgh", ok=False), 8),
        (calls(*"a" * 9, name="process"), None),
        ([], None),
    ],
)
def test_a_loop_repeats_itself_or_keeps_failing(made, repeats):
    loop = live.detect_loop(made)
    assert (loop and loop.repeats) == repeats


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_marked_turn_keeps_its_place_on_a_small_screen(capsys, language):
    steps = [
        m for at in range(90_000, 96_000, 1000) for m in (asking(at, at + 1, "exec"), result(at + 2, toolCallId="exec"))
    ]
    turns = [describe([user(99_000)]), describe([user(0), *steps])]
    report = build_report(live.Snapshot("here", turns), say := Translator(language), max_rows=1)
    print_report(report, say)
    printed = capsys.readouterr().out
    assert (say("top.mark_looping") in printed, "60,060" in printed, "15550100" in printed) == (True, True, False)
    assert [(turn["looping"], turn["stuck"]) for turn in report.data["turns"]] == [(False, False), (True, False)]


@pytest.mark.parametrize(
    ("status", "cpu_pct", "state"),
    [("stopped", 0, "suspended"), ("running", 99, "busy"), ("running", 9, "starved"), ("sleeping", 1, "blocked")],
)
def test_a_stall_is_read_from_the_process(capsys, status, cpu_pct, state):
    stall = Stall("here", 3, ProcessReading(7, status, cpu_pct, 900, 4000), 0.5, 8000)
    report = build_report(live.snapshot_stall(stall), say := Translator("en"))
    print_report(report, say)
    assert (report.data["gateway"]["state"], report.data["turns"]) == (state, None)
    assert capsys.readouterr().out.startswith("The gateway is stalled.")
