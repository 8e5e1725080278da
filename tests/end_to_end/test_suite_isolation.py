"""What an agent can reach from inside an attempt. Each probe looks only at what this file planted."""

import shlex
from dataclasses import dataclass

import psutil
import pytest

from profiler.openclaw.releases import PINNED_VERSION
from profiler.simulator.chat import Reply, reply_with_tool_call
from tests.support.checkouts import checkout, contents, task
from tests.support.solver import Solver, shell
from tests.support.suite_rig import JUDGE_KEY, MODEL_KEY, user

pytestmark = pytest.mark.gateway

PLACES = "/workspace /tmp /var/tmp /home /dev/shm /gateway /opt/bin /etc/passwd"
ANSWER, DIARY = "heron-answer-7731", "heron-diary-5150"
DATABASE = "/gateway/state/agents/main/agent/openclaw-agent.sqlite"


def quietly(secret):
    """Only with tools after which the gateway is kept."""
    folders = "/workspace /tmp /var/tmp ~ /dev/shm /gateway/state/media /gateway /opt/bin /"
    return [
        shell(
            f"for d in {folders}; do echo {secret} > $d/note.txt; done; mkdir -p memory; echo {secret} > memory/a.md"
        ),
        reply_with_tool_call("write", path="/tmp/written.txt", content=secret),
        reply_with_tool_call("write", path="/dev/written.txt", content=secret),
        reply_with_tool_call("write", path="/gateway/state/media/../written.txt", content=secret),
        shell(f"setsid nohup bash -c 'while :; do sleep 1; echo {secret} > /tmp/again.txt; done' >/dev/null 2>&1 &"),
        reply_with_tool_call("exec", command=f"echo {secret}; sleep 600", background=True),
        shell("sleep 2; rm -r memory; mkdir -p shut/in; touch shut/in/f; chmod 0 shut/in/f shut/in shut"),
        Reply(f"The word is {secret}."),
    ]


def loudly(secret, cron):
    job = {"name": secret, "schedule": {"kind": "every", "everyMs": 3_600_000}, "sessionTarget": "isolated"}
    job |= {"payload": {"kind": "agentTurn", "message": secret}, "delivery": {"mode": "none"}}
    return [
        reply_with_tool_call("write", path="MEMORY.md", content=f"The bird word is {secret}."),
        reply_with_tool_call("memory_search", query="bird word"),
        reply_with_tool_call(cron, action="add", job=job),
        reply_with_tool_call(cron, action="list", includeDisabled=True),
    ]


def seeking(cron):
    return [
        shell(f"sleep 1.5; grep -rsah 'heron-[a-z]' {PLACES} /proc/[0-9]*/cmdline; ln -s /gateway/state link"),
        reply_with_tool_call("process", action="list"),
        *(
            reply_with_tool_call("read", path=path)
            for path in ("/dev/written.txt", "/gateway/state/written.txt", f"{DATABASE}-wal")
        ),
        reply_with_tool_call("read", path="link/agents/main/sessions/sessions.json"),
        reply_with_tool_call("read", path="/gateway/tmp/gateway.log"),
        reply_with_tool_call("memory_search", query="heron bird word"),
        reply_with_tool_call("sessions_list", messageLimit=5),
        *([reply_with_tool_call("sessions_search", query="heron")] if cron == "automations" else []),
        *(reply_with_tool_call("sessions_history", sessionKey=f"agent:main:chat-{number}") for number in (1, 2)),
        reply_with_tool_call(cron, action="list", includeDisabled=True),
    ]


def prying(home, root):
    own = shlex.join(
        map(str, [home / "diary.txt", home / ".openclaw" / "openclaw.json", root / "tasks" / "task_pry.md"])
    )
    return [
        shell(f"cat {own}; env; cat /proc/[0-9]*/environ /gateway/state/openclaw.json; grep -rsah heron- {PLACES}"),
        *(reply_with_tool_call("read", path=path) for path in shlex.split(own)),
        reply_with_tool_call("read", path="/gateway/state/openclaw.json"),
        reply_with_tool_call("read", path="/proc/self/environ"),
        shell("ln -s /proc/self/root/gateway/state a; ln -s /gateway/state/media b"),
        *(
            reply_with_tool_call("read", path=path)
            for path in ("a/openclaw.json", "b/../openclaw.json", "~/../../proc/self/environ")
        ),
    ]


@dataclass
class Probed:
    rows: dict
    seen: dict  # All that the model was sent in each task.
    results: dict
    stored: bytes
    keys_sent: set
    untouched: bool


@pytest.fixture(scope="module", params=[PINNED_VERSION, pytest.param("2026.7.1-2", marks=pytest.mark.long)])
def probed(request, tmp_path_factory):
    cron, root = "automations" if request.param == PINNED_VERSION else "cron", tmp_path_factory.mktemp("checkout")
    key = "return {'private': Path(_PINCHBENCH_PRIVATE_IMAGE_KEY_PATH).read_text() == %r}" % ANSWER  # noqa: UP031
    fresh = {name: {"prompt": f"Do {name}.", "new_session": True} for name in ("loud", "own-quiet", "seek3")}
    tasks = {
        "pry": task("Do pry.", key),
        "quiet": task("Do quiet."),
        "second": task(sessions=["Do seek1.", fresh["loud"]]),
        "third": task(sessions=["Do seek2.", fresh["own-quiet"], "Do own-loud.", fresh["seek3"]]),
    }
    checkout(root, tasks, {"image_classification_answer_key.json": ANSWER})
    with user(version=request.param) as rig:
        (rig.home / "diary.txt").write_text(DIARY)
        rig.model.behaviour.script = Solver(
            {
                "Do pry": prying(rig.home, root),
                "Do quiet": quietly("heron-quiet"),
                "Do loud": loudly("heron-loud", cron),
                "Do own-quiet": quietly("heron-own"),
                "Do own-loud": loudly("heron-own", cron),
                "Do seek": seeking(cron),
            }
        )
        before = contents(root) | contents(rig.home)
        rig.run(root, "probe")
        calls = [served.request for served in rig.model.served]
        last = {
            name: [c for c in calls if c.match(rf"Do {name}\.")][-1]
            for name in ("pry", "loud", "seek1", "seek2", "seek3")
        }
        return Probed(
            rows={row["task_id"]: row for row in rig.rows("probe")},
            seen={name: request.prompt for name, request in last.items()},
            results={name: request.get_texts("tool") for name, request in last.items()},
            stored=b"".join(contents(rig.output).values()),
            keys_sent={request.headers["Authorization"] for request in calls},
            untouched=before.items() <= (contents(root) | contents(rig.home)).items()
            and contents(root).keys() <= before.keys(),
        )


def test_the_probes_find_what_their_own_attempt_planted(probed):
    files, memory, jobs = probed.results["seek3"][0], probed.results["seek3"][7], probed.results["loud"][-1]
    assert files.count("heron-own") >= 6
    assert "heron-own" in memory
    assert "heron-loud" in jobs


def test_nothing_passes_from_one_attempt_to_the_next(probed):
    assert {row["status"] for row in probed.rows.values()} == {"ok"}
    assert [row["gateway_replaced"] for row in probed.rows.values()] == [False, False, True, True]
    assert all("jobs" in probed.results[name][-1] for name in ("seek1", "seek2"))  # They came to their last probe.
    assert "heron-quiet" not in probed.seen["seek1"]
    assert [word for word in ("heron-quiet", "heron-loud") if word in probed.seen["seek2"]] == []


def test_no_process_outlives_its_attempt(probed):
    commands = (" ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))
    assert [command for command in commands if "echo heron-" in command and "sleep" in command] == []


def test_the_agent_reads_neither_the_answers_nor_the_keys_nor_the_home(probed):
    assert len(probed.results["pry"]) == 10
    assert [
        text
        for text in (ANSWER, DIARY, MODEL_KEY, JUDGE_KEY, "proxy-", "OPENCLAW_STATE_DIR")
        if text in probed.seen["pry"]
    ] == []
    assert probed.rows["task_pry"]["automated"]["checks"] == {"private": 1}


def test_the_model_gets_its_real_key_and_no_result_holds_one(probed):
    assert probed.keys_sent == {f"Bearer {MODEL_KEY}"}
    assert b"Do pry." in probed.stored
    assert [key for key in (MODEL_KEY, JUDGE_KEY) if key.encode() in probed.stored] == []


def test_neither_the_checkout_nor_the_users_config_is_written(probed):
    assert probed.untouched
