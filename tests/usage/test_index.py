"""The usage index, filled from session files. A stand-in answers the few calls that reading them needs."""

import asyncio
import json
import multiprocessing
import shutil
import socket
import sqlite3
import stat
import time
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

import pytest

from profiler.openclaw.config import config_file
from profiler.openclaw.past import file_reader
from profiler.openclaw.releases import Release
from profiler.openclaw.rpc.endpoint import find_endpoint
from profiler.usage.bill import read_bill
from profiler.usage.index import update
from profiler.usage.index.database import find_index_path, open_index
from profiler.usage.index.queries import DAY_MS, Period
from tests.support.usage_samples import T, asking, chat, reply, result, user

SECRET, PHONE = "my-bank-pin-is-4471", "+15550100"
KEY = f"agent:main:whatsapp:direct:{PHONE}"
STORED_INDEXES = sorted((Path(__file__).parents[1] / "fixtures").glob("usage-index-*.sql"))


class Gateway:
    """Its address takes connections and never answers, as a stalled gateway's does."""

    release = Release("2026.7.1-2")

    def __init__(self, port):
        path = config_file.locate({"HOME": str(Path.home())}).config
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"gateway": {"port": port}}))
        self.endpoint = find_endpoint(config_file.load())
        self.folder = path.parent / "agents" / "main" / "sessions"
        self.folder.mkdir(parents=True)
        self.path, self._listed = find_index_path(self.endpoint), {}
        self.start = round(time.time() * 1000) - T - DAY_MS  # Added to a sample's time, it gives yesterday.

    async def call(self, method, params=None):
        return {"defaultId": "main", "agents": [{"id": "main"}]} if method == "agents.list" else {}

    call_or_empty = call

    def append(self, name, messages, key=KEY):
        with (self.folder / f"{name}.jsonl").open("a") as file:
            for message in messages:
                written = message.get("__openclaw", {}).get("recordTimestampMs", message["timestamp"]) + self.start
                entry = {
                    "type": "message",
                    "timestamp": datetime.fromtimestamp(written / 1000, timezone.utc).isoformat(),
                }
                print(
                    json.dumps(entry | {"message": message | {"timestamp": message["timestamp"] + self.start}}),
                    file=file,
                )
        self._listed[key] = {"sessionId": name}
        (self.folder / "sessions.json").write_text(json.dumps(self._listed))

    def update(self):
        """Update the index, and return its turns and tokens."""
        with open_index(self.path) as index:
            asyncio.run(update.update_index(index, self, None, time.time() * 1000 - 7 * DAY_MS))
            bill = read_bill(index, Period(0, T * 2), {})
            ((as_the_gateway_counts,),) = index.query("SELECT total(tokens) FROM stored_tokens")
            self.stored_tokens = as_the_gateway_counts
            return bill.turns.total(), bill.total.tokens


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as made:
        yield made


@pytest.fixture
def gateway(listener, monkeypatch):
    monkeypatch.setattr("profiler.usage.index.writer._SETTLING_MS", 0)
    return Gateway(listener.getsockname()[1])


@pytest.fixture
def lines_read(monkeypatch):
    read, convert = [], file_reader._convert_entry
    monkeypatch.setattr(file_reader, "_convert_entry", lambda entry: read.append(entry) or convert(entry))
    return read


def test_only_what_is_new_is_read(gateway, lines_read):
    gateway.append("long", chat(turns=100))
    gateway.append("other", chat(turns=10, start=1), "agent:main:other")
    assert (gateway.update(), len(lines_read)) == ((110, 110 * 10_010), 220)
    assert (gateway.update(), len(lines_read)) == ((110, 110 * 10_010), 220)
    for number in (111, 112):
        lines_read.clear()
        gateway.append("long", chat(turns=1, start=number * 10_000))
        assert (gateway.update(), gateway.stored_tokens) == ((number, number * 10_010), number * 10_010)
        assert len(lines_read) < 10


def test_a_turn_that_was_read_while_it_ran_is_counted_once_and_whole(gateway):
    gateway.append("a", [*chat(turns=5), user(90_000), asking(90_100, 90_200, "exec")])
    assert gateway.update() == (6, 6 * 10_010)
    gateway.append("a", [result(95_000, toolCallId="exec"), reply(95_100, 95_200)])
    assert (gateway.update(), gateway.stored_tokens) == ((6, 7 * 10_010), 7 * 10_010)


def test_a_transcript_that_was_rewritten_is_read_again(gateway):
    gateway.append("a", chat(turns=10))
    gateway.update()
    (gateway.folder / "a.jsonl").unlink()
    gateway.append("a", chat(turns=12, start=80_000, opening="a longer line"))
    assert (gateway.update(), gateway.stored_tokens) == ((20, 20 * 10_010), 12 * 10_010)


def test_the_figures_outlive_their_session_and_a_fork_or_an_archive_adds_none(gateway):
    gateway.append("a", chat(turns=5))
    gateway.update()
    gateway.append("fork", chat(turns=6), "agent:main:fork")
    (gateway.folder / "a.jsonl").rename(gateway.folder / "a.jsonl.deleted.2026-12-24")
    assert (gateway.update(), gateway.stored_tokens) == ((6, 6 * 10_010), 11 * 10_010)
    for path in gateway.folder.glob("*.jsonl*"):
        path.unlink()
    assert (gateway.update(), gateway.stored_tokens) == ((6, 6 * 10_010), 0)


def test_it_holds_no_text_and_no_phone_number_and_only_the_user_can_read_it(gateway):
    reads = [{"type": "toolCall", "id": "c", "name": "exec", "arguments": {"command": f"cat {SECRET}/SKILL.md"}}]
    spawned = result(300, content=f'{SECRET} "childSessionKey": "agent:main:subagent:{PHONE[1:]}"')
    gateway.append(f"a-topic-{PHONE[1:]}", [user(0, SECRET), reply(100, 200, content=reads), spawned])
    gateway.append(
        "b", [user(5, f"[cron:{PHONE}] {SECRET}"), reply(100, 200, content=SECRET)], f"agent:main:cron:{PHONE}"
    )
    assert gateway.update() == (2, 2 * 10_010)
    content = gateway.path.read_bytes()
    assert [text for text in (SECRET, PHONE[1:], "whatsapp") if text.encode() in content] == []
    assert {stat.S_IMODE(path.stat().st_mode) for path in gateway.path.parent.iterdir()} == {0o600}


def fill(gateway, sessions):
    for number in range(sessions):
        gateway.append(f"s{number}", chat(turns=20, start=number), f"agent:main:s{number}")
    return sessions * 20, sessions * 20 * 10_010


def test_commands_can_build_it_at_once(gateway):
    expected = fill(gateway, 60)
    others = [multiprocessing.get_context("fork").Process(target=gateway.update) for _ in range(3)]
    for process in others:
        process.start()
    for process in others:
        process.join()
    assert ([process.exitcode for process in others], gateway.update()) == ([0, 0, 0], expected)


def test_a_kill_in_the_middle_of_a_write_loses_nothing(gateway):
    expected, journal = fill(gateway, 120), Path(f"{gateway.path}-journal")
    with open_index(gateway.path):
        pass
    killed_writing = 0
    for _ in range(3):
        process = multiprocessing.get_context("fork").Process(target=gateway.update)
        process.start()
        while process.is_alive() and not journal.exists():
            time.sleep(0.001)
        time.sleep(0.02)
        process.kill()
        process.join()
        killed_writing += journal.exists()
        with open_index(gateway.path) as index:
            assert index.query("PRAGMA integrity_check") == [("ok",)]
    assert (killed_writing > 0, gateway.update()) == (True, expected)


@pytest.mark.parametrize("command", ["history", "turn"])
def test_on_a_stalled_gateway_it_answers_from_the_index_and_says_how_old_that_is(gateway, clawprof, command):
    unindexed = clawprof(command, "--wait", 1, "--json")
    assert (unindexed.code, "is stalled" in unindexed.json["error"]) == (3, True)
    gateway.append("a", chat(turns=5))
    gateway.update()
    done = clawprof(command, "--wait", 1, "--json")
    assert (done.code, done.json["gateway"]["stalled"], done.json["index"]["is_current"]) == (0, True, False)
    assert (done.json.get("turns", 5), done.json.get("total_ms", 600), done.json["index"]["age_s"] >= 1) == (
        5,
        600,
        True,
    )
    assert "last updated" in Path(done.json["report_file"]).read_text()


@pytest.mark.parametrize("command", ["top", "doctor"])
def test_top_and_doctor_say_that_it_is_stalled(gateway, clawprof, command):
    running = {
        KEY: {"sessionId": "a", "status": "running", "startedAt": time.time() * 1000},
        "other": {"status": "done"},
    }
    (gateway.folder / "sessions.json").write_text(json.dumps(running))
    done = clawprof(command, "--wait", 1, "--json")
    assert (done.code, done.json["gateway"]["stalled"], done.json["gateway"]["running_turns"]) == (3, True, 1)
    assert PHONE not in done.out + done.err


def test_a_check_does_not_pass_on_old_figures_but_still_fails_on_them(gateway, clawprof, listener):
    gateway.append("a", chat(turns=5))
    gateway.update()
    listener.close()
    codes = [clawprof("history", "--budget", f"tokens={limit}").code for limit in (50_000, 60_000)]
    down = clawprof("history", "--json")
    assert (codes, down.code, down.json["turns"]) == ([1, 3], 3, 5)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "Update clawprof"),
        ("PRAGMA application_id = 7", "another program"),
        (None, "damaged"),
    ],
)
def test_an_index_that_cannot_be_read_is_named_and_left_alone(gateway, clawprof, statement, cause):
    gateway.update()
    if statement:
        with closing(sqlite3.connect(gateway.path)) as database:
            database.execute(statement)
    else:
        gateway.path.write_bytes(b"Not a database. " * 100)
    before, done = gateway.path.read_bytes(), clawprof("history")
    assert (done.code, cause in done.err, str(gateway.path) in done.err) == (2, True, True)
    assert gateway.path.read_bytes() == before


@pytest.mark.parametrize("dump", STORED_INDEXES, ids=lambda path: path.stem)
def test_an_index_of_each_version_opens_whole(gateway, clawprof, listener, dump):
    """Each dump is of a real gateway's index. Its first line has what the version that wrote it made of it."""
    text = dump.read_text(encoding="utf-8")
    gateway.path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(gateway.path)) as database:
        database.executescript(text)
    listener.close()
    shown = clawprof("history", "--days", 3650, "--json").json
    assert json.loads(text.partition("\n")[0].removeprefix("--")) == {
        "turns": shown["turns"],
        "tokens": shown["total"]["tokens"],
        "jobs": [job["name"] for job in shown["jobs"]],
        "causes": [turn["cause"] for turn in shown["slow_turns"]],
    }


def test_a_trace_replaces_only_a_trace(gateway, clawprof, listener, tmp_path):
    gateway.append("a", chat(turns=1))
    gateway.update()
    listener.close()
    mine, page = tmp_path / "mine.json", tmp_path / "slow.html"
    mine.write_text('{"traceEvents": []}')
    assert (clawprof("turn", "--trace", mine).code, mine.read_text()) == (2, '{"traceEvents": []}')
    for _ in range(2):
        assert clawprof("turn", "--out", page, "--json").json["trace_file"] == str(tmp_path / "slow.trace.json")
    shutil.copy(tmp_path / "slow.trace.json", mine)
    assert clawprof("turn", "--trace", mine, "--json").json["trace_file"] == str(mine)
