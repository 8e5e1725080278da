"""Use `turn`, `top` and the skill on a real gateway, also while it is stalled, beside the simulator's own record."""

import json
import time
from dataclasses import dataclass, replace

from profiler.core.json_access import Json
from profiler.openclaw.releases import PINNED_VERSION
from profiler.simulator.chat import Reply, reply_with_tool_call
from tests.support import slow_turns
from tests.support.onboarding import onboarded
from tests.support.skill_commands import find_command
from tests.support.slow_turns import Explained, Planter, sleep_command

PHONE = "1555010"


@dataclass(frozen=True)
class Watched:
    billed_tokens: int  # By the calls that had ended.
    shown: Json


@dataclass(frozen=True)
class Answer:
    code: int
    seconds: float
    shown: Json


@dataclass(frozen=True)
class Observed:
    explained: dict[str, Explained]
    watched: dict[str, Watched]
    replies: dict[str, str]
    stalled: dict[str, dict[str, Answer]]  # By the kind of stall, and by command.
    index_bytes: bytes


def watch(planter: Planter) -> dict[str, Watched]:
    """Start each turn before `top`, and look once."""
    rig, key, watched = planter.rig, f"agent:main:signal:direct:+{PHONE}0001", {}
    plans = {
        "in a tool": [reply_with_tool_call("exec", command="echo first"), sleep_command(80)],
        "looping": [*[reply_with_tool_call("exec", command="echo again")] * 6, Reply(hang=True)],
    }
    for name, replies in plans.items():
        planter.begin(key, *replies)
        planter.send("Get to work.", key)
        planter.wait_for_calls(len(replies) - replies[-1].hang)
        time.sleep(5)
        shown = rig.json("top", "--once", "--stuck", "600" if name == "in a tool" else "2")
        watched[name] = Watched(sum(call.billed_tokens for call in planter.served if call.last_token_at), shown)
        rig.call("chat.abort", sessionKey=key)
        planter.wait_until_idle()
    return watched | {"idle": Watched(0, rig.json("top", "--once"))}


def ask_skill(planter: Planter) -> dict[str, str]:
    """Ask in a chat whose last turn had a slow tool, after a quick turn in another chat and while a third runs."""
    key = "agent:main:asking"
    planter.begin(key, sleep_command(12))
    planter.send("Work on it.", key)
    planter.wait_until_idle(2)
    planter.begin("agent:main:third", Reply(hang=True))
    planter.send("Take your time.", "agent:main:third")
    while not planter.served:
        time.sleep(0.1)
    replies = {}
    for question in ("why was that slow", "what do you cost me"):
        command = f"{find_command(question)} --wait 90"
        planter.script.replies[:] = [
            reply_with_tool_call("exec", command=command, yieldMs=120_000),
            lambda: Reply(planter.served[-1].request.get_texts("tool")[-1]),
        ]
        replies[question] = planter.rig.chat(question, key)
    planter.rig.call("chat.abort", sessionKey="agent:main:third")
    planter.wait_until_idle(len(planter.served))
    return replies


def _ask_while_stalled(planter: Planter, commands: tuple[str, ...]) -> dict[str, Answer]:
    rig, answers = replace(planter.rig, is_patient=False), {}
    for command in commands:
        began, done = time.monotonic(), rig.cli(command, "--json")
        answers[command] = Answer(done.returncode, time.monotonic() - began, json.loads(done.stdout))
    return answers


def stall(planter: Planter) -> dict[str, dict[str, Answer]]:
    """Suspend the gateway in the middle of a turn. Then have a plugin block its event loop."""
    process, key = planter.rig.gateway.process, "agent:main:stalling"
    assert process
    planter.begin(key, Reply(hang=True))
    planter.send("Take your time.", key)
    while not planter.served:
        time.sleep(0.1)
    time.sleep(2)
    process.suspend()
    try:
        found = {"suspended": _ask_while_stalled(planter, ("top", "doctor", "history", "turn"))}
    finally:
        process.resume()
    planter.rig.call("chat.abort", sessionKey=key)
    planter.begin(key)
    planter.send("Block the gateway.", key)
    time.sleep(5)
    found["busy"] = _ask_while_stalled(planter, ("doctor",))
    planter.wait_until_idle()
    return found


def observe(setup: str, version: str = PINNED_VERSION) -> Observed:
    """Call it through `namespace.isolated`."""
    with onboarded(setup, settings=slow_turns.prepare, version=version) as rig:
        planter = Planter(rig)
        explained = {name: slow_turns.explain(planter, name) for name in slow_turns.list_plants(setup, version)}
        watched, replies, stalled = watch(planter), ask_skill(planter), stall(planter)
        (index,) = rig.gateway.home.glob(".local/state/clawprof/usage/*.sqlite")
        return Observed(explained, watched, replies, stalled, index.read_bytes())
