"""Turns that ended without an answer, for which OpenClaw stores no usage on Claude Code or Codex."""

import json
from datetime import datetime, timezone

import pytest

from profiler.llm.usage import TokenUsage
from profiler.openclaw.events.claude_log import ClaudeLogIndex
from profiler.openclaw.events.messages import CLAUDE_CODE, CODEX, decode_messages
from profiler.openclaw.events.past_turns import TurnAttempt, build_past_turns
from profiler.openclaw.events.stream import Lifecycle
from profiler.openclaw.events.turn_builder import Transcript
from profiler.openclaw.releases import PINNED_VERSION, Release

T = 1_798_000_000_000
RELEASE = Release(PINNED_VERSION)


def log_entry(kind, at, **message):
    stamp = datetime.fromtimestamp((T + at) / 1000, timezone.utc).isoformat()
    return {"type": kind, "timestamp": stamp, "message": message}


def log_reply(at, prompt, block):
    usage = {"input_tokens": prompt, "output_tokens": 9}
    return log_entry("assistant", at, id=f"m{at}", model="claude-opus-5", usage=usage, content=[block])


def log_answered_turn(at, text="hello"):
    return [log_entry("user", at, content=text), log_reply(at + 100, 40_000, {"type": "text", "text": "Hi."})]


def log_stopped_turn(at):
    entries = [log_entry("user", at, content="[Wed 2026-12-23 04:26 UTC] count things")]
    for ended in (at + 100, at + 300):
        entries.append(log_reply(ended, 45_000, {"type": "tool_use", "id": f"t{ended}", "name": "Bash", "input": {}}))
        entries.append(log_entry("user", ended + 100, content=[{"type": "tool_result", "tool_use_id": f"t{ended}"}]))
    return entries


def ask(at, text="count things"):
    return {"role": "user", "content": text, "timestamp": T + at}


def answer(at):
    usage = {"input": 40_000, "output": 1}
    return {"role": "assistant", "api": "cli", "provider": CLAUDE_CODE, "usage": usage, "timestamp": T + at}


def summarise(turns):
    return [(sum(spend.usage.total for spend in past.spends), past.turn.error) for past in turns]


@pytest.fixture
def read_sessions(tmp_path):
    def read(logs, *sessions):
        folder = tmp_path / "projects" / "-work"
        folder.mkdir(parents=True)
        for number, entries in enumerate(logs):
            (folder / f"session-{number}.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        index = ClaudeLogIndex({"CLAUDE_CONFIG_DIR": str(tmp_path)}, 0)
        transcripts = (
            Transcript(rows, RELEASE, CLAUDE_CODE, index.find("/work", decode_messages(rows))) for rows in sessions
        )
        return [summarise(build_past_turns("agent:main:main", transcript)) for transcript in transcripts]

    return read


STOPPED, ANSWERED = (90_018, "aborted"), (40_009, None)


def test_a_sessions_only_turn_is_found_by_its_prompt(read_sessions):
    assert read_sessions([log_stopped_turn(3000)], [ask(0)]) == [[STOPPED]]


@pytest.mark.parametrize("is_resumed", [True, False])
def test_a_stopped_turn_between_two_others_counts_once(read_sessions, is_resumed):
    logs = [log_answered_turn(1000), log_stopped_turn(11_000), log_answered_turn(61_000)]
    rows = [ask(0, "hello"), answer(1200), ask(10_000), ask(60_000, "hello"), answer(61_200)]
    logs = [[entry for log in logs for entry in log]] if is_resumed else logs
    assert read_sessions(logs, rows) == [[ANSWERED, STOPPED, ANSWERED]]


def test_a_turn_that_fails_keeps_the_calls_before_the_failure(read_sessions):
    failed = {"role": "custom", "customType": "run-failed-before-reply", "details": {"error": "API Error: 529"}}
    assert read_sessions([log_stopped_turn(3000)], [ask(0), failed | {"timestamp": T + 5000}]) == [[(90_018, "server")]]


def test_no_session_takes_the_calls_of_another(read_sessions):
    logs = [log_answered_turn(1000, "count things"), log_stopped_turn(3000)]
    sessions = [ask(0, "something else")], [ask(4000)], [ask(0)], [ask(1)]
    assert read_sessions(logs, *sessions) == [[], [], [STOPPED], []]


def test_codex_has_a_stopped_turns_usage_in_the_trajectory():
    tool_row = {"role": "assistant", "content": [{"type": "toolCall", "id": "c", "name": "bash"}], "timestamp": T + 900}
    rows = [ask(0), tool_row | {"__openclaw": {"mirrorOrigin": "codex-app-server"}}]
    ended = Lifecycle(T + 2000, "finishing", aborted=True, usage=TokenUsage(18_500, 41_344, 0, 201))
    turns = build_past_turns("agent:main:main", Transcript(rows, RELEASE, CODEX), [TurnAttempt(T + 100, ended)])
    assert summarise(turns) == [(60_045, "aborted")]
