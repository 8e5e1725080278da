"""Which turns are replayed, and with what conversation."""

import re

import pytest

from profiler.suites.mine.sampling import allocate
from tests.support.mine_runs import chat, verdicts
from tests.support.samples import write


@pytest.mark.parametrize(("version", "replayed"), [("2026.5.22", 1), ("2026.7.1-2", 0)])
def test_a_heartbeat_is_replayed_with_its_prompt_and_never_with_the_placeholder(sessions, run, version, replayed):
    sessions.version = version
    context = {"type": "custom_message", "customType": "openclaw.runtime-context", "content": "Read HEARTBEAT.md."}
    sessions.add(
        "main", {"role": "user", "content": "[OpenClaw heartbeat poll]"}, context, sessions.reply("HEARTBEAT_OK")
    )
    sessions.count("chat", "order", 1)
    report = run("twin")
    asked = [call.request.get_texts("user")[-1] for call in sessions.model.served]
    assert (report["score"], report["planned"]) == (100, 1 + replayed)
    assert sum("Read HEARTBEAT.md." in text for text in asked) == replayed


def test_a_turn_whose_result_was_stored_in_part_is_not_replayed(sessions, run):
    chat(sessions, 1)
    text = "1\n...(OpenClaw truncated Codex native tool output: original 168893 chars, showing 10000.)"
    result = {"role": "toolResult", "toolCallId": "c", "toolName": "exec", "content": text}
    request, call = {"role": "user", "content": "Count."}, sessions.reply(call={"command": "seq 30000"})
    sessions.add("long", request, call, result, sessions.reply("30000"))
    report = run("twin")
    assert (report["planned"], report["left_out"]) == (1, {"unrecorded": 1})


@pytest.mark.parametrize("category", ["cron", "parcels", "Scheduled jobs", "定时任务"])
def test_a_category_may_be_named_as_a_report_shows_it(sessions, run, category):
    chat(sessions, 1), sessions.run_job("parcels", 1)
    assert list(verdicts(run("twin", "--category", category))) == ["parcels"]


def test_failed_turns_and_our_own_are_never_sent(sessions, run):
    chat(sessions, 1)
    failed = sessions.reply(stopReason="error", errorMessage="500")
    sessions.add("a", {"role": "user", "content": "left out"}, failed)
    ours = sessions.reply(call={"command": 'python3 "/skill/bench.py" start'})
    sessions.add("b", {"role": "user", "content": "left out"}, ours, sessions.reply("Score 9"))
    sessions.add(
        "c",
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "left out"}]},
        sessions.reply("A cat."),
    )
    sessions.count("subagent:1", "order", 2, "left out ")
    sessions.count("cron:gone", "parcel", 2, "[cron:gone old] left out ")
    report = run("twin")
    assert report["left_out"] == dict.fromkeys(("failed", "benchmark", "image", "subagent", "job_gone"), 1)
    assert (report["planned"], any("left out" in call.request.prompt for call in sessions.model.served)) == (1, False)


def test_the_conversation_is_the_one_that_the_model_had(sessions, run):
    for text in ("forgotten", "kept"):
        sessions.add("a", {"role": "user", "content": text}, sessions.reply(f"{text} too", model="old"))
    sessions.add("a", {"type": "compaction", "summary": "In short.", "firstKeptEntryId": "m3"})
    sessions.count("a", "order", 1), chat(sessions, 2)
    write(sessions.workspace / "SOUL.md", "New.")
    report = run("twin")
    longest = max((call.request for call in sessions.model.served), key=lambda request: len(request.messages))
    said = [text.split("] ")[-1].split("\n")[-1] for text in longest.get_texts("user", "assistant", "tool")]
    assert said == ["In short.", "kept", "kept too", "Count order 1.", "", "stock 7"]
    assert (report["planned"], "SOUL.md" in report["not_rebuilt"][0]) == (3, True)


def test_dear_turns_are_likelier_to_be_sampled(sessions, run):
    for number in range(1, 61):
        sessions.count(f"chat-{number}", "order", number, tokens=400_000 if number % 2 else 400)
    run("twin", "--turns", 10)
    sent = {int(call.request.match(r"order (\d+)")[1]) for call in sessions.model.served}
    assert (len(sent), sum(number % 2 for number in sent) >= 8) == (10, True)


def test_each_kind_of_work_gets_enough_turns_before_the_dearest_gets_more():
    costs = {"a": 90, "b": 9, "c": 1}
    assert allocate(60, costs, dict.fromkeys(costs, 99)) == {"a": 32, "b": 14, "c": 14}
    assert allocate(20, costs, {"a": 4, "b": 99, "c": 99}) == {"a": 4, "b": 14, "c": 2}


def test_the_list_names_each_turn_by_its_time_and_job_and_has_none_of_its_text(sessions, clawprof):
    chat(sessions, 1), sessions.run_job("parcels", 1)
    out = clawprof("suite", "list", "mine", "--json").out
    assert (len(re.findall(r'"\d{4}-\d\d-\d\d \d\d:\d\d( parcels)?"', out)), "parcels" in out) == (2, True)
    assert "Count" not in out
