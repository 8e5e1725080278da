"""A scripted agent for the skill's long jobs."""

import json
import shlex

from profiler.core import paths
from profiler.simulator.chat import Reply
from tests.support.skill_commands import find_command
from tests.support.solver import Solver, shell


def follow_route(rig, words, options, others=lambda _: Reply("Done.")):
    """An agent that runs the command which SKILL.md gives for `words`, and goes past the cost only after a yes."""
    command = find_command(words)
    cache = f"CLAWPROF_CACHE={shlex.quote(str(paths.get_cache_dir()))}"

    def printed(request):
        """OpenClaw adds a line to the output of a command that fails."""
        output = request.get_texts("tool")[-1]
        return json.loads(output.splitlines()[0]) if output.startswith("{") else {"error": f"It failed: {output}"}

    def go_on(request):
        return shell(f"{cache} {printed(request)['next']}")

    def follow(request):
        if (last := printed(request)).get("wait"):
            return Reply(f"Running: {last['progress']}") if "end your turn" in last["say"] else go_on(request)
        return Reply(last.get("confirm") or last.get("error") or f"{last['summary']}\n{last['report_file']}")

    begin = shell(f"{cache} {command} {options}")
    agent = Solver({words: [begin, *[follow] * 9], "Yes, go|How far": [go_on, *[follow] * 20]})
    rig.model.behaviour.script = lambda request: agent(request) if request.match(words) else others(request)
    return lambda message: rig.chat(message, f"agent:main:job-{words.encode().hex()[:40]}")
