"""Codex's own logs, in the shapes that Codex 0.154 writes. The end-to-end tests read real ones."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timezone

import pytest

from profiler.openclaw.events.codex_log import CodexLogs, is_being_written
from profiler.openclaw.events.messages import decode_messages

T, THREAD = 1_798_000_000_000, "01a2c64a-bc69-79a3-9ed8-3782afddac22"
PROMPT = ("event_msg", {"type": "item_completed", "item": {"type": "UserMessage"}})
OUTPUT = ("response_item", {"type": "custom_tool_call_output"})
USAGE = ("token_usage_record", {"usage": {"input_tokens": 1000, "cached_input_tokens": 900, "output_tokens": 7}})


def status(code):
    return "codex_http_client::client", f"method=POST url=http://localhost/v1/responses status={code} headers={{}}"


def read(folder, rollout, requests=()):
    home = folder / "agent" / "codex-home"
    (day := home / "sessions" / "2026" / "12" / "23").mkdir(parents=True)
    stamps = {at: datetime.fromtimestamp((T + at) / 1000, timezone.utc).isoformat() for at in rollout}
    lines = [
        json.dumps({"timestamp": stamps[at], "type": kind, "payload": body}) for at, (kind, body) in rollout.items()
    ]
    (day / f"rollout-2026-12-23T04-26-40-{THREAD}.jsonl").write_text(
        "\n".join([*lines, '{"type": "token_usage_record", "pay'])
    )
    with closing(sqlite3.connect(home / "logs_2.sqlite")) as database, database:
        database.execute("CREATE TABLE logs (ts, ts_nanos, thread_id, target, feedback_log_body)")
        for at, line in dict(requests).items():
            database.execute(
                "INSERT INTO logs VALUES (?, ?, ?, ?, ?)", ((T + at) // 1000, at % 1000 * 10**6, THREAD, *line)
            )
    row = {
        "role": "assistant",
        "idempotencyKey": f"codex-app-server:{THREAD}:1",
        "__openclaw": {"mirrorOrigin": "codex-app-server"},
    }
    return CodexLogs(folder).read(decode_messages([row]))


def summarise(log):
    return [(call.start - T, call.end - T, call.failure and call.failure.kind, call.usage.total) for call in log.calls]


def test_each_call_has_its_usage_and_a_retry_begins_when_it_is_accepted(tmp_path):
    requests = {150: status(200), 2100: status(500), 2500: status(429), 9000: status(200)}
    log = read(tmp_path, {100: PROMPT, 1000: USAGE, 2000: OUTPUT, 9500: USAGE}, requests)
    assert summarise(log) == [
        (100, 1000, None, 1007),
        (2000, 2100, "server", 0),
        (2100, 2500, "rate_limit", 0),
        (9000, 9500, None, 1007),
    ]
    assert log.calls[0].usage.cache_read == 900


def test_a_stream_that_broke_off_is_tried_again_after_the_logged_pause(tmp_path):
    requests = {
        3000: ("codex_core::responses_retry", "stream disconnected - retrying sampling request (1/5 in 1.5s)...")
    }
    assert summarise(read(tmp_path, {100: PROMPT, 5000: USAGE}, requests)) == [
        (100, 3000, "other", 0),
        (4500, 5000, None, 1007),
    ]


@pytest.mark.parametrize(("age_s", "expected"), [(2, True), (60, False)])
def test_a_log_that_ends_amid_the_retries_is_waited_for_briefly(tmp_path, monkeypatch, age_s, expected):
    log = read(tmp_path, {100: PROMPT, 9000: USAGE}, {200: status(500)})
    monkeypatch.setattr("time.time", lambda: T / 1000 + 9 + age_s)
    assert is_being_written(log) == expected
