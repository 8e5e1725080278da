"""A scripted agent. It knows the skill list in its prompt, SKILL.md and what the commands print, and no more."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from profiler.core.json_access import Json
from profiler.simulator import answers
from profiler.simulator.chat import Reply, Request, get_message_text, reply_with_tool_call

_TRIGGER = r"run benchmark|跑分|/openclaw.benchmark"


@dataclass
class Agent:
    """The model of both the chat and its subagents. The options make it a better or a worse agent."""

    options: str = ""  # Added to `start`, as if the user had asked for them.
    batches: bool = True  # Sends a spawn and `next` in one reply, as it is told to.
    # Changes the arguments of a spawn; None leaves the spawn out.
    tamper: Callable[[Json], Json | None] = lambda arguments: arguments
    # Where the user says that the skill is. At a custom address, Codex is not sent the skill list.
    skill_file: str = ""
    subagent: Callable[[Request], Reply] = answers.answer_benchmark

    def __call__(self, request: Request) -> Reply:
        asked = [i for i, m in enumerate(request.messages) if m.get("role") == "user" and _asks(get_message_text(m))]
        if not asked:
            return self.subagent(request)
        results = [
            get_message_text(message) for message in request.messages[asked[-1] :] if message.get("role") == "tool"
        ]
        if waiting := results and re.match(r'{"status":"waiting","runId":"(.*?)"', results[-1]):
            return reply_with_tool_call("wait", runId=waiting[1])
        results = [_returned(result) for result in results if not result.startswith('{"status":"waiting"')]
        if plugin_skill := re.search(r"[\w-]+:openclaw-benchmark", request.prompt):  # As Claude Code lists it.
            loaded = request.match(r"(?s)Base directory for this skill: (.*?)\n(.*)")
            if not loaded:
                return reply_with_tool_call("Skill", skill=plugin_skill[0])
            return self._follow(loaded[2].replace("{baseDir}", loaded[1]), results[1:])
        listed = re.search(r"<name>openclaw-benchmark</name>.*?<location>(.*?)</location>", request.prompt, re.DOTALL)
        if not (location := listed[1] if listed else self.skill_file):
            return Reply("I have no skill for that.")
        if not results:
            return reply_with_tool_call("read", path=location)
        # A shell expands $HOME inside quotes, and not ~.
        folder = re.sub("^~", "$HOME", str(PurePosixPath(location).parent))
        return self._follow(results[0].replace("{baseDir}", folder), results[1:])

    def _follow(self, skill: str, results: list[str]) -> Reply:
        def run(command: str) -> tuple[str, Json]:
            wait = re.search(r"yieldMs\W+(\d+)", skill)
            return "exec", {"command": command} | ({"yieldMs": int(wait[1])} if wait else {})

        if not results:
            start = re.search(r"^\s*(python3 .* start\b.*)$", skill, re.MULTILINE)
            return Reply(calls=(run(f"{start[1]} {self.options}".strip()),)) if start else Reply("No command found.")
        printed = [(index, found) for index, result in enumerate(results) if (found := _protocol_object(result))]
        if not printed:
            return Reply(f"The command failed: {results[-1]}")
        index, last = printed[-1]
        if "error" in last or last.get("done"):
            return Reply(last.get("error") or last["summary"])
        then = run(last["next"])
        arguments = self.tamper(last["spawn"]) if "spawn" in last and index == len(results) - 1 else None
        if arguments is None:
            return Reply(calls=(then,))
        return Reply(calls=(("sessions_spawn", arguments), *([then] if self.batches else [])))


def _asks(message: str) -> bool:
    """Claude Code puts its skill list and a loaded skill into user messages."""
    own_words = re.sub(r"(?s)<system-reminder>.*?</system-reminder>|Base directory for this skill.*", "", message)
    return re.search(_TRIGGER, own_words) is not None


def _returned(result: str) -> str:
    """In Code Mode, a script's value."""
    return str(json.loads(result)["value"]) if result.startswith('{"status":"completed","replaySafe"') else result


def _protocol_object(result: str) -> Json | None:
    for line in result.splitlines():
        if line.startswith("{") and '"say"' in line:
            return dict(json.loads(line))
    return None
