"""Stored messages in the shapes that the three releases give. The end-to-end tests read real ones."""

import pytest

from profiler.llm.usage import TokenUsage
from profiler.openclaw.events.past_turns import TurnAttempt, build_past_turns, detect_origin
from profiler.openclaw.events.stream import Lifecycle
from profiler.openclaw.events.turn_builder import Transcript
from profiler.openclaw.heartbeat_record import Heartbeat
from profiler.openclaw.releases import PINNED_VERSION, Release
from profiler.render import html
from profiler.render.terminal import print_report
from profiler.speed.findings.diagnose import diagnose
from profiler.speed.results.schema import GatewaySetup, Result, System
from profiler.usage.report.history_report import build_report
from tests.support.samples import write
from tests.support.usage_samples import T, chat, indexed, reply, result, stored, user


def view_of(messages, language="en", heartbeat=None, **options):
    with indexed(heartbeat=heartbeat) as use:
        use.add(messages, **options)
        return use.view(language)


def profile(messages, **options):
    return view_of(messages, **options).profile


def found(messages, **options):
    return [advice.finding.id for advice in view_of(messages, **options).advisor.findings]


def split(made):
    return {part: ms for part, ms in made.ms_by_part.items() if ms}


def test_a_turn_is_split_and_adds_up():
    (turn,) = view_of([user(0), reply(300, 1000), result(3000), reply(3100, 4000)]).as_json()["slow_turns"]
    parts = {part: ms for part, ms in turn["split"].items() if ms}
    assert (turn["ms"], parts) == (4000, {"prep": 300, "model": 1600, "tool": 2000, "other": 100})


def test_a_slow_turn_is_labelled_with_its_cause_and_not_with_its_longest_tool():
    view = view_of([user(0), reply(30_000, 31_000), result(33_000), reply(33_000, 34_000)])
    (turn,) = view.as_json()["slow_turns"]
    assert (turn["cause"], turn["slowest_tool"], view.slowest_turns[0].short_cause) == ("prep", "exec", "Preparation")


def test_one_tool_is_not_given_the_time_of_several():
    def cause(name):
        second = result(15_000, name, toolCallId="d")
        turn = [user(0), reply(0, 100), result(10_000), reply(10_000, 10_100), second, reply(15_000, 15_100)]
        return view_of(turn).slowest_turns[0].short_cause

    assert (cause("exec"), cause("read")) == ("Tool exec", "Tools")


def test_a_wrapped_tool_goes_by_its_own_name():
    details = {"parentToolCallId": "c", "toolName": "web_search", "isError": True}
    details |= {"startedAt": T + 1100, "timestamp": T + 1900}
    nested = {"role": "custom", "customType": "openclaw.nested-tool.v1", "details": details, "timestamp": T + 1100}
    waited = result(2000, "wait", toolCallId="d", details={"telemetry": {"callCount": 1}})
    messages = [user(0), reply(300, 1000), nested, result(2000, "tool_call"), waited, reply(2000, 2500)]
    (row,) = profile(messages).summarise_tools()
    assert (row.name, row.calls, row.failures, row.total_ms) == ("web_search", 1, 1, 800)


@pytest.mark.parametrize(
    ("name", "arguments", "details", "rows"),
    [
        ("tool_call", {"id": "mcp:git:git__log"}, {"result": {"details": {}}}, [("git__log", 0, 1000)]),
        ("tool_call", {"id": "exec"}, {"result": {"details": {"exitCode": 1}}}, [("exec", 1, 1000)]),
        ("tool_search_code", {"code": "..."}, {"telemetry": {"callCount": 2}}, [("(script)", 0, 1000)]),
        ("exec", {"code": "..."}, {"telemetry": {"callCount": 2}}, [("(script)", 0, 1000)]),
        ("tool_search_code", {"code": "return 1"}, {"telemetry": {"callCount": 0}}, []),
    ],
)
def test_a_wrapped_tool_counts_on_a_release_that_keeps_no_record_of_it(name, arguments, details, rows):
    asking = reply(300, 1000, content=[{"type": "toolCall", "id": "c", "name": name, "arguments": arguments}])
    made = profile([user(0), asking, result(2000, name, details=details), reply(2000, 2500)], version="2026.7.1-2")
    assert [(row.name, row.failures, row.total_ms) for row in made.summarise_tools()] == rows


def test_a_command_that_exits_with_an_error_has_failed():
    assert profile([user(0), reply(1, 2), result(3, details={"exitCode": 1})]).summarise_tools()[0].failures == 1


def test_ollamas_time_is_not_put_down_to_openclaw():
    made = profile([user(0), reply(9000, 9010, api="ollama")])
    assert (made.ms_by_part["model"], made.ms_by_part["prep"], list(made.prep_ms)) == (9000, 0, [])


def test_a_call_without_an_end_counts_in_tokens_and_in_no_timing():
    view = view_of([user(0), reply(5, None)], version="2026.5.22")
    assert (view.bill.total.tokens, view.slowest_turns, view.profile.timed_turns) == (10_010, [], 0)


def test_a_delivery_mirror_is_no_model_call():
    assert profile([user(0), reply(1, 2, provider="openclaw")]).sessions == 0


@pytest.mark.parametrize(
    ("key", "opening", "origin"),
    [
        ("agent:main:main", "[OpenClaw heartbeat poll]", "heartbeat"),
        ("agent:main:main:heartbeat", "", "heartbeat"),
        ("agent:main:cron:job:run:1", "", "cron"),
        ("agent:main:abc", "[Fri 2026-12-25 08:27 UTC] [cron:1 news] Go", "cron"),
        ("agent:main:subagent:1", "", "subagent"),
        ("agent:cron:main", "what does [OpenClaw heartbeat poll] mean?", "chat"),
    ],
)
def test_the_source_of_a_turn(key, opening, origin):
    assert detect_origin(key, opening) == origin


def test_an_unknown_price_is_not_zero():
    assert view_of([user(0), reply(1, 2)]).bill.total.usd is None
    total = view_of([user(0), reply(1, 2), user(3), reply(4, 5, usd=0.5)]).bill.total
    assert (total.usd, total.unpriced_tokens) == (0.5, 10_010)


def test_the_findings():
    assert found(chat(cached=9000)) == []
    assert found(chat(cached=9000, prep_ms=4000)) == ["slow_prep"]
    assert found(chat(cached=100)) == ["cache_misses"]
    assert found(chat(cached=100, gap_ms=600_000)) == []  # No cache lasts that long.
    assert found(chat(prompt=120_000)) == ["long_chats"]
    assert found([user(0), reply(1, 2), *(result(3 + n, isError=True) for n in range(6))]) == ["failing_tool"]
    compaction = {"role": "system", "timestamp": T + 180_000, "__openclaw": {"kind": "compaction"}}
    assert found([user(0), reply(1, 2), compaction]) == ["slow_compaction"]


def failed_attempt(began, ended, model="p/m", **usage):
    return TurnAttempt(
        T + began, Lifecycle(T + ended, "finishing", error="error", model=model, usage=TokenUsage(**usage))
    )


def test_retries_are_no_preparation_and_a_billed_failure_is_in_the_bill():
    messages = [stored(user(0), 3000), reply(31_000, 32_000)]
    attempts = [failed_attempt(2990, 3100), failed_attempt(9000, 9900, input=15_000, output=3)]
    view = view_of(messages, attempts=[*attempts, TurnAttempt(T + 30_990, Lifecycle(T + 32_010, "finishing"))])
    assert split(view.profile) == {"prep": 2990, "retry": 28_010, "model": 1000}
    assert (view.bill.total.tokens, view.bill.count_tokens_for("failed_call")) == (25_013, 15_003)


def test_a_slow_hook_is_not_taken_for_retries_where_the_message_was_stored_before_it():
    messages = [stored(user(0), 300, transport={}), reply(31_000, 32_000)]
    assert (split(profile(messages)), found(messages)) == ({"unaccounted": 31_000, "model": 1000}, [])


def test_a_queue_and_a_compaction_are_no_preparation():
    compaction = {"role": "system", "timestamp": T + 29_000, "__openclaw": {"kind": "compaction"}}
    messages = [user(0), reply(100, 9000), compaction, stored(user(1000), 29_050), reply(29_100, 30_000)]
    assert split(profile(messages)) == {"queue": 8000, "compaction": 20_000, "prep": 200, "model": 9800}


def test_without_the_trajectory_the_stamps_still_show_the_retries():
    messages = [stored(user(0), 3000), reply(31_000, 32_000)]
    assert (profile(messages).ms_by_part["prep"], profile(messages).ms_by_part["retry"]) == (3000, 28_000)
    assert found(messages) == ["retries"]
    assert profile([stored(user(0), 3000), reply(3050, 4000)]).ms_by_part["retry"] == 0


def test_a_failing_primary_is_named():
    attempts = [failed_attempt(90, 200, "first/down"), TurnAttempt(T + 4990, Lifecycle(T + 6010, "finishing"))]
    (finding,) = view_of([stored(user(0), 100), reply(5000, 6000)], attempts=attempts).as_json()["findings"]
    assert (finding["id"], "first/down failed and p/m answered" in finding["text"]) == ("failing_primary", True)


def test_failed_turns_are_counted_by_kind_and_a_stopped_one_is_none():
    def failure(at, said, stop="error"):
        return [user(at), reply(at + 1, at + 2, prompt=0, stopReason=stop, errorMessage=said)]

    ended_early = {"role": "custom", "customType": "run-failed-before-reply", "timestamp": T + 40}
    messages = [*failure(0, "400 at most 512 characters"), *failure(10, "429 insufficient_quota")]
    messages += [*failure(20, "stopped", "aborted"), user(30), ended_early | {"details": {"error": "API Error: 529"}}]
    shown = view_of(messages).as_json()
    assert (shown["failed_turns"], shown["failures"]) == (3, {"bad_request": 1, "billing": 1, "server": 1})


def test_a_cache_that_misses_only_from_turn_to_turn_is_not_cleared():
    def turn(at):
        later = [
            m for n in (1, 2, 3) for m in (result(at + 100 * n), reply(at + 100 * n, at + 100 * n + 50, cached=9900))
        ]
        return [user(at), reply(at + 10, at + 50, cached=1100), *later]

    assert found([message for n in range(5) for message in turn(n * 10_000)]) == ["cache_misses"]


def test_reasoning_beside_the_output_count_is_in_the_bill():
    usage = {"input": 1000, "output": 10, "reasoningTokens": 300}
    assert view_of([user(0), reply(1, 2, content="Hello.") | {"usage": usage}]).bill.total.tokens == 1310


@pytest.mark.parametrize(
    ("beat", "blamed"),
    [({}, True), ({"running": False}, False), ({"observed_every_s": 40_000}, False), ({"turns": 1}, False)],
)
def test_history_and_doctor_judge_a_heartbeat_alike(beat, blamed):
    heartbeat = Heartbeat(**{"every_s": 120, "isolated": False, "light": False, "turns": 2, "tokens": 20_020} | beat)
    doctor = diagnose(Result(system=System(openclaw_version=PINNED_VERSION), setup=GatewaySetup(heartbeat=heartbeat)))
    history = found(chat(opening="[OpenClaw heartbeat poll]")[:4], heartbeat=heartbeat)
    assert [finding.id for finding in doctor.findings] == history == ["heartbeat"] * blamed


@pytest.mark.parametrize("junk", [None, "x", -1, 1e300, [], {"a": []}])
def test_damaged_fields_do_not_stop_it(junk):
    whole = [user(0), reply(1, 2, content=[{"type": "toolCall"}]), result(3)]
    for key in ("timestamp", "usage", "content", "__openclaw", "toolName", "details", "role"):
        view = view_of([*(message | {key: junk} for message in whole), user(10), reply(11, 12)])
        assert view.as_json()["turns"] >= 1


@pytest.mark.browser
@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_page_and_the_terminal(open_page, capsys, language):
    reads = [{"type": "toolCall", "name": "read", "arguments": {"path": "~/skills/weather/SKILL.md"}}]
    messages = [
        *chat(prompt=120_000, usd=0.1),
        user(400_000),
        reply(400_001, 400_002, content=reads),
        result(400_003, isError=True),
    ]
    view = view_of(messages, language)
    print_report(report := build_report(view), view.say)
    opened = open_page(write("h.html", b"".join(html.render_page(report, view.say)).decode()), 320)
    opened.locator("a[href^='#turn-']").first.click()
    assert view.slowest_turns[0].sentence in opened.inner_text("section:target")
    assert view.unread_skills == ["<b>notes</b>"]
    assert all(
        "<b>notes</b>" in text and "≥$3.00" in text for text in (opened.inner_text("main"), capsys.readouterr().out)
    )


@pytest.mark.parametrize(
    "arguments",
    [{"path": "~/skills/my notes/SKILL.md"}, {"command": "cat my notes/SKILL.md"}, {"code": 'skills.read("my notes")'}],
)
def test_a_skill_counts_as_read_whatever_its_name_and_the_way(arguments):
    asked = reply(10, 20, content=[{"type": "toolCall", "id": "c", "name": "read", "arguments": arguments}])
    (past,) = build_past_turns("agent:main:main", Transcript([user(0), asked], Release(PINNED_VERSION)))
    assert "my notes" in past.skills_read


@pytest.mark.parametrize(
    ("said", "command"),
    [
        ("Hi.", "cd ~/w/skills/report && cat SKILL.md"),
        ("Hi.", "sh ~/w/skills/work/report/run.sh"),
        ("/report now", "ls"),
        ("/skill report now", "ls"),
        ("Please use $report now", "ls"),
        ('Use the "report" skill for this request.', "ls"),
        ("Use the following explicitly referenced skills for this request. Read them:\n- a\n- report\n\nGo.", "ls"),
    ],
)
def test_a_skill_is_in_use_when_it_is_named_or_its_folder_is_touched(said, command):
    asked = reply(10, 20, content=[{"type": "toolCall", "id": "c", "name": "exec", "arguments": {"command": command}}])
    rows = [user(0) | {"content": said}, asked]
    (past,) = build_past_turns("agent:main:main", Transcript(rows, Release(PINNED_VERSION)))
    assert "report" in past.skills_read


def running(command, at):
    call = {"type": "toolCall", "id": "c", "name": "exec", "arguments": {"command": command}}
    return [user(at), reply(at, at + 100, content=[call]), result(at + 60_000), reply(at + 60_000, at + 60_100)]


@pytest.mark.parametrize(
    "command",
    [
        "python3 '/my skills/openclaw-benchmark/bench.py' next 0a1b2c3d",
        r"& 'C:\python.exe' 'C:\skills\openclaw-benchmark\bench.py' 'next' '0a1b2c3d'",
        "clawprof next 0a1b2c3d",
    ],
)
def test_a_chat_turn_that_drives_a_benchmark_is_counted_apart(command):
    announced = [user(200_000, "A subagent finished: clawprof-0a1b2c3d-r1-1"), reply(200_000, 200_100)]
    with indexed() as use:
        use.add([*chat(turns=2), *running(command, 100_000), *announced])
        shown = use.view().as_json()
        assert (shown["turns"], shown["total"]["tokens"], shown["benchmark"]["tokens"]) == (2, 20_020, 30_030)
        assert shown["month"] == view_of(chat(turns=2)).as_json()["month"]
        assert [turn["ms"] for turn in shown["slow_turns"]] == [600, 600]
        assert [use.turn(**choice).as_json()["total_ms"] for choice in ({"slowest": True}, {"at": T + 110_000})] == [
            600,
            60_100,
        ]


@pytest.mark.parametrize(
    ("key", "command"),
    [("agent:main:cron:weekly", "clawprof next 0a1b2c3d"), ("agent:main:main", "clawprof history --brief")],
)
def test_a_job_that_runs_a_benchmark_and_a_chat_that_only_asks_keep_their_cost(key, command):
    shown = view_of(running(command, 0), key=key).as_json()
    assert (shown["total"]["tokens"], shown["benchmark"]["tokens"]) == (20_020, 0)


@pytest.mark.parametrize(("second_usage", "shown"), [({}, "≥10,010"), ({"input": 5}, "10,015")])
def test_a_total_that_lacks_a_call_is_shown_as_a_lower_bound(capsys, second_usage, shown):
    messages = [user(0), reply(1, 2), user(3), reply(4, 5) | {"usage": second_usage}]
    view = view_of(messages)
    print_report(build_report(view), view.say)
    assert ["Tokens", shown] in [line.split() for line in capsys.readouterr().out.splitlines()]
    assert view.as_json()["total_is_lower_bound"] == (not second_usage)


def test_a_skill_that_is_asked_for_by_name_is_read_whatever_its_folder():
    call = {"type": "toolCall", "id": "c", "name": "Skill", "arguments": {"skill": "openclaw-skills:<b>notes</b>"}}
    assert view_of([user(0), reply(10, 20, content=[call])]).unread_skills == ["weather"]
