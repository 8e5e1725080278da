"""One turn's cause and waterfall. The end-to-end tests plant the same causes on real gateways."""

import json
from datetime import datetime
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from profiler.core.errors import BadInput
from profiler.llm.errors import Failure
from profiler.llm.usage import TokenUsage
from profiler.openclaw.events.past_turns import TurnAttempt
from profiler.openclaw.events.runtime import RuntimeCall, RuntimeLog
from profiler.openclaw.events.stream import Lifecycle
from profiler.openclaw.events.trace import ToolUse
from profiler.openclaw.rpc.logged_retries import parse_retried_calls
from profiler.openclaw.rpc.queue_waits import parse_queue_waits
from profiler.render import html
from profiler.render.terminal import print_report
from profiler.usage import selection, timeline
from profiler.usage.index import links
from profiler.usage.index.queries import Period
from profiler.usage.report.chrome_trace import build_trace
from profiler.usage.report.turn_report import build_report
from tests.support.samples import write
from tests.support.usage_samples import T, asking, reply, result, stored, user

CHILD = "agent:main:subagent:1"


def ended(at, name, **more):
    return result(at, name, toolCallId=name, **more)


def compaction(at):
    return {"role": "system", "content": "A summary.", "timestamp": T + at, "__openclaw": {"kind": "compaction"}}


def attempt(began, end, error=""):
    return TurnAttempt(T + began, Lifecycle(T + end, "finishing", error=error, model="p/m"))


def verdict(view):
    shown = view.as_json()
    return shown["cause"], shown["cause_ms"], shown["total_ms"]


def delegate(use, child_end=21_000, key=CHILD, provenance=None):
    spawned = ended(1200, "sessions_spawn", content=json.dumps({"childSessionKey": CHILD}))
    parent = [user(0), asking(100, 1000, "sessions_spawn"), spawned, asking(1200, 1500, "sessions_yield")]
    announced = user(21_500, "Done.", provenance=provenance or {"sourceTool": "subagent_settle"})
    use.add([user(1100, "[Subagent Task] Count."), reply(1300, child_end, prompt=5000)], key)
    use.add([*parent, ended(1510, "sessions_yield"), announced, reply(21_600, 22_000)])


@pytest.mark.parametrize(
    ("messages", "attempts", "expected"),
    [
        (
            [user(0), asking(100, 600, "exec"), ended(20_600, "exec"), reply(20_700, 21_000)],
            [],
            ("tool", 20_000, 21_000),
        ),
        ([user(0), reply(100, 20_100)], [], ("model", 20_000, 20_100)),
        ([user(0), reply(20_000, 20_500)], [], ("prep", 20_000, 20_500)),
        (
            [user(0), reply(20_100, 21_000)],
            [attempt(100, 200, "429"), attempt(9000, 9100, "429"), attempt(20_090, 21_010)],
            ("retry", 20_000, 21_000),
        ),
        (
            [user(0), compaction(20_200), reply(20_400, 21_000)],
            [attempt(100, 200, "maximum context length"), attempt(20_390, 21_010)],
            ("compaction", 20_000, 21_000),
        ),
        ([user(0), reply(100, 500), compaction(20_500)], [attempt(90, 20_600)], ("compaction", 20_000, 20_500)),
        ([user(0), reply(100, 500), compaction(20_500)], [attempt(90, 510)], ("model", 400, 500)),
        (
            [user(0), reply(100, 21_000), stored(user(1000), 21_100), reply(21_200, 22_000)],
            [],
            ("queue", 20_000, 21_000),
        ),
        ([user(0), reply(20_000, 20_010, api="ollama")], [], ("unknown", None, 20_000)),
        ([user(0), reply(100, 200), reply(20_000, 20_100)], [], ("unknown", None, 20_100)),
    ],
)
def test_the_cause_and_its_time(use, messages, attempts, expected):
    use.add(messages, attempts=attempts)
    view = use.turn()
    assert verdict(view) == expected
    spans = view.as_json()["spans"]
    assert (spans[0]["start_ms"], [a for a, b in pairwise(spans) if a["end_ms"] != b["start_ms"]]) == (0, [])


@pytest.mark.parametrize("key", [CHILD, ""], ids=["kept", "cleaned up"])
def test_a_turn_that_waited_for_a_subagent_lasts_until_the_reply_and_pays_for_it(use, key):
    delegate(use, key=key)
    view = use.turn()
    assert (verdict(view), view.as_json()["tokens"]) == (("subagent", 19_900, 22_000), 3 * 10_010 + 5010)
    assert verdict(use.turn(id=view.waterfall.cause_name)) == ("model", 19_700, 19_900)
    assert [(turn["cause"], turn["ms"]) for turn in use.view().as_json()["slow_turns"]][:1] == [("subagent", 22_000)]


@pytest.mark.parametrize(
    ("child_end", "expected"), [(21_000, ("subagent", 19_900, 22_000)), (90_000, ("model", 400, 500))]
)
def test_an_event_is_a_subagents_result_only_if_one_has_just_ended(use, child_end, expected):
    delegate(use, child_end, provenance={"kind": "internal_system"})
    assert verdict(use.turn()) == expected


def test_a_subagent_that_outlives_the_turn_is_not_its_cause(use):
    delegate(use, child_end=90_000)
    shown = use.turn().as_json()
    assert (shown["split_ms"]["subagent"], [s["background"] for s in shown["spans"] if s["kind"] == "subagent"]) == (
        0,
        [True],
    )


def test_a_steered_turn_goes_on_to_the_reply_and_the_steering_message_is_queued(use):
    steering = stored(user(5000), 20_610, steerTargetRunId="1")
    use.add([user(0), asking(100, 600, "exec"), ended(20_600, "exec"), steering, reply(20_700, 21_000)])
    assert (verdict(use.turn(slowest=True)), verdict(use.turn())) == (
        ("tool", 20_000, 21_000),
        ("queue", 15_600, 16_000),
    )


def test_of_two_tools_in_one_batch_the_slow_one_is_blamed(use):
    batch = [user(0), asking(100, 600, "exec", "read"), ended(9600, "exec"), ended(9601, "read"), reply(9700, 9900)]
    runs = [ToolUse("", started=T + 610, ended=T + end, call_id=name) for name, end in (("exec", 700), ("read", 9590))]
    use.add(batch, tool_runs=runs)
    assert use.turn().waterfall.cause_name == "read"


def test_a_turn_that_was_stopped_in_a_tool_blames_the_tool(use):
    stopped = TurnAttempt(T + 90, Lifecycle(T + 9000, "finishing", aborted=True))
    use.add([user(0), asking(100, 1000, "exec")], attempts=[stopped])
    shown, history = use.turn().as_json(), use.view().as_json()
    assert (verdict(use.turn()), shown["outcome"], shown["error"]) == (("tool", 8000, 9000), "error", "aborted")
    assert (history["failed_turns"], history["tools"][0]["failures"], history["total_is_lower_bound"]) == (0, 0, False)


def test_a_call_that_was_stopped_makes_the_total_a_lower_bound(use):
    use.add([user(0), reply(100, 9000, prompt=0, output=0, stopReason="aborted")])
    assert use.view().as_json()["total_is_lower_bound"]


def test_a_background_command_has_not_failed_and_a_made_up_tool_has_no_name(use):
    running = ended(900, "exec", details={"status": "running"})
    unknown = ended(910, "call_15550100", isError=True, content="Tool call_15550100 not found")
    use.add([user(0), asking(100, 600, "exec", "call_15550100"), running, unknown, reply(1000, 2000)])
    assert {tool["name"]: tool["failures"] for tool in use.view().as_json()["tools"]} == {"exec": 0, "?": 1}


def test_a_turn_runs_through_a_restart_of_the_gateway(use):
    resumed = user(90_000, provenance={"kind": "internal_system", "sourceTool": "main_session_restart_recovery"})
    use.add([user(0), asking(100, 1000, "exec"), resumed, reply(90_500, 91_000)])
    assert (verdict(use.turn()), "restarted" in use.turn().ending) == (("unknown", None, 91_000), True)
    assert use.view().as_json()["slow_turns"][0]["ms"] == 91_000


def test_codex_is_billed_for_the_calls_before_a_restart(use):
    codex = {"__openclaw": {"mirrorOrigin": "codex-app-server"}}
    resumed = user(90_000, provenance={"sourceTool": "main_session_restart_recovery"})
    log = RuntimeLog(calls=[RuntimeCall(T + 100, T + 900, usage=TokenUsage(700))], runtime="codex")
    messages = [user(0), asking(1000, 0, "exec", prompt=0, output=0, **codex), resumed]
    use.add([*messages, reply(91_000, 0, content="Done.", **codex)], transcript={"log": log})
    assert use.turn().as_json()["tokens"] == 700 + 10_010


def test_a_turn_that_waits_for_its_subagent_has_not_ended(use):
    use.add([user(-9000), reply(-8900, -8000)], "agent:main:earlier")
    spawned = ended(1200, "sessions_spawn", content=json.dumps({"childSessionKey": CHILD}))
    use.add([user(1100, "[Subagent Task] Count."), asking(1300, 9000, "exec")], CHILD)
    parent = [user(0), asking(100, 1000, "sessions_spawn"), spawned, asking(1200, 1500, "sessions_yield")]
    use.add([*parent, ended(1510, "sessions_yield")])
    assert verdict(use.turn(running=[CHILD])) == ("model", 900, 1000)
    assert (verdict(use.turn()), use.turn().as_json()["outcome"]) == (("subagent", 7900, 9000), "unfinished")


def crowd(use):
    for number in (1, 2):
        use.add([user(number), reply(100 + number, 20_000 + number * 1000)], f"agent:main:busy-{number}")
    use.add([user(1000), reply(21_500, 22_000)])


def test_a_logged_wait_goes_to_the_turn_that_it_fits_and_only_once(use):
    crowd(use)
    use.add([user(900), reply(40_000, 41_000)], "agent:main:slow-hook")
    at = datetime.fromtimestamp((T + 21_100) / 1000).astimezone().isoformat()
    line = json.dumps({"time": at, "message": "lane wait exceeded: lane=main waitedMs=19900 queueAhead=0"})
    for _ in range(2):
        links.link_queue_waits(use.index, list(parse_queue_waits([line, "lane wait exceeded: lane=main waitedMs=5"])))
    assert (verdict(use.turn()), use.turn().notes) == (("queue", 19_900, 21_000), [])
    assert use.turn(session="slow-hook").waterfall.cause == "prep"


def fetch_line(ms, span, event, status=""):
    at = datetime.fromtimestamp((T + ms) / 1000).astimezone().isoformat()
    message = f"[model-fetch] {event} provider=p api=openai-completions model=m {status and f'status={status}'}"
    return json.dumps({"time": at, "spanId": span, "message": message})


def test_retries_that_only_the_log_has_go_to_their_call_and_only_once(use):
    use.add([user(0), reply(500, 18_000)], "agent:main:retried", "2026.7.1-2")
    use.add([user(100), reply(450, 19_000)], "agent:main:slow", "2026.7.1-2")
    events = [
        (9, "a", "start"),
        (460, "b", "start"),
        (512, "a", "start"),
        (530, "a", "response", 429),
        (8530, "a", "start"),
    ]
    events += [
        (8600, "a", "error"),
        (16_500, "a", "start"),
        (16_520, "a", "response", 200),
        (18_900, "b", "response", 200),
    ]
    for _ in range(2):
        links.add_retries(
            use.index, parse_retried_calls([*(fetch_line(*event) for event in events), "[model-fetch] x"])
        )
    retried = use.turn(session="retried")
    assert (verdict(retried), verdict(use.turn(session="slow"))) == (
        ("retry", 16_000, 18_000),
        ("model", 18_550, 18_900),
    )
    assert [(span["kind"], span["error"], span["tokens"]) for span in retried.as_json()["spans"]] == [
        ("prep", None, None),
        ("retry", "rate_limit", None),
        ("retry", "connection", None),
        ("model", None, 10_010),
    ]


@pytest.mark.parametrize(("slots", "expected"), [(2, ("queue", 20_000, 21_000)), (3, ("prep", 20_500, 21_000))])
def test_without_the_log_a_wait_is_inferred_only_if_every_slot_was_taken(use, slots, expected):
    use.set_inventory(max_concurrent=slots)
    crowd(use)
    assert (verdict(use.turn()), len(use.turn().notes)) == (expected, slots == 2)


def test_on_codex_each_call_and_retry_comes_from_its_own_log(use):
    codex = {"__openclaw": {"mirrorOrigin": "codex-app-server"}, "model": "cheap"}
    no_usage = {"usage": {}}
    messages = [user(0), asking(1000, 0, "bash") | codex | no_usage, ended(1500, "bash")]
    messages.append(reply(22_000, 0, prompt=21_000, output=20, content="Done.") | codex)
    calls = [
        RuntimeCall(T + 300, T + 990, "inferred", usage=TokenUsage(10_000, output=10)),
        RuntimeCall(T + 1510, T + 1600, "inferred", failure=Failure("server", 500)),
        RuntimeCall(T + 21_510, T + 21_990, "inferred", usage=TokenUsage(11_000, output=10)),
    ]
    use.add(messages, transcript={"log": RuntimeLog(calls=calls, runtime="codex")})
    shown = use.turn().as_json()
    assert (shown["cause"], shown["cause_ms"], shown["tokens"]) == ("retry", 20_000, 21_020)
    assert [(s["tokens"], s["usd"]) for s in shown["spans"] if s["kind"] == "model"] == [
        (10_010, 0.01005),
        (11_010, 0.01105),
    ]


def test_the_last_turn_is_the_persons_and_has_ended(use):
    use.add([user(0), reply(100, 700), user(5000, "[OpenClaw heartbeat poll]"), reply(5100, 5200)])
    use.add([user(9000), asking(9100, 9200, "exec")], "agent:main:other")
    assert [use.turn(running=running).waterfall.end_ms for running in (["agent:main:other"], None, [])] == [
        700,
        700,
        200,
    ]


def test_in_a_chat_that_is_the_turn_before_the_question(use):
    use.add([user(0), reply(100, 700), user(9000, "why was that slow?"), asking(9100, 9200, "exec")])
    use.add([user(5000), reply(5100, 5200)], "agent:main:other")
    before = selection.choose_turn_before(use.index, "agent:main:main", Period(0, float("inf")))
    assert use.turn(id=before).waterfall.end_ms == 700


def test_a_turn_is_found_by_its_time_its_session_and_its_id(use):
    use.add(
        [user(0), reply(100, 700), user(3_600_000), reply(3_600_100, 3_600_800)], "agent:main:wa:+1555", session="u-1"
    )
    use.add([user(7_200_000), reply(7_200_100, 7_200_900)])
    shown = use.turn(at=T + 3_500_000).as_json()
    names = ("agent:main:wa:+1555", "wa:+1555", "u-1", shown["session"])
    assert {use.turn(session=name).waterfall.end_ms for name in names} == {shown["total_ms"]} == {800}
    assert (use.turn(id=shown["id"]).waterfall.end_ms, use.turn(at=T + 1_800_000)) == (800, None)
    for choice in ({"id": "ffffffff"}, {"session": "nobody"}):
        with pytest.raises(BadInput):
            use.turn(**choice)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("9:05", datetime(2027, 1, 2, 9, 5)),
        ("14:05:30", datetime(2027, 1, 1, 14, 5, 30)),
        ("12-24 14:05", datetime(2026, 12, 24, 14, 5)),
        ("2026-12-24 14:05", datetime(2026, 12, 24, 14, 5)),
        *((text, None) for text in ("25:00", "yesterday", "2026-12-24", "", "02-30 10:00", "00-00 10:00")),
    ],
)
def test_a_time_is_the_latest_that_has_passed(text, expected):
    now = datetime(2027, 1, 2, 10, 0)
    if expected:
        assert selection.parse_time(text, now) == expected.timestamp() * 1000
    else:
        with pytest.raises(BadInput):
            selection.parse_time(text, now)


@given(st.lists(st.tuples(st.sampled_from(timeline.KINDS), st.integers(-5, 120), st.integers(0, 60)), max_size=12))
def test_the_parts_always_add_up_to_the_turn(spans):
    made = [timeline.Span(kind, start, start + length) for kind, start, length in spans]
    totals = timeline.sum_by_kind(made, 100)
    covered = {
        ms for span in made if span.kind != "unaccounted" for ms in range(100) if span.start_ms <= ms < span.end_ms
    }
    assert (sum(totals.values()), totals["unaccounted"]) == (100, 100 - len(covered))


def test_the_trace_has_every_span_and_no_overlap_on_a_track(use):
    delegate(use)
    slices = [event for event in build_trace(use.turn())["traceEvents"] if event["ph"] == "X"]
    assert [(e["cat"], e["ts"] / 1000) for e in slices] == [
        (s["kind"], s["start_ms"]) for s in use.turn().as_json()["spans"]
    ]
    by_track = sorted((event["tid"], event["ts"], event["ts"] + event["dur"]) for event in slices)
    assert [(a, b) for a, b in pairwise(by_track) if a[0] == b[0] and a[2] > b[1]] == []


def test_a_long_turn_shows_its_longest_steps(use, capsys):
    steps = [m for n in range(200) for m in (asking(n * 1000, n * 1000 + 500, "exec"), ended(n * 1000 + 1000, "exec"))]
    use.add([user(0), *steps, reply(200_000, 260_000)])
    print_report(build_report(use.turn()), use.turn().say)
    printed = capsys.readouterr().out
    assert (len(printed.splitlines()) < 50, "60.0 s" in printed, "not shown: 371" in printed) == (True, True, True)


@pytest.mark.browser
@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_page_leads_with_the_cause_and_fits_a_phone(open_page, use, language):
    delegate(use)
    view = use.turn(language)
    opened = open_page(write("t.html", b"".join(html.render_page(build_report(view), view.say)).decode()), 320)
    assert (opened.inner_text(".lead"), opened.locator(".span-row i.subagent-span").count()) == (view.sentence, 1)
