"""A scripted model that hands in each seeded task's first right solution, through OpenClaw's real tools."""

import base64
import re
import shlex

from profiler.simulator.chat import Reply, reply_with_tool_call
from profiler.suites import registry
from profiler.suites.agent.agent_suite import AgentSuite
from profiler.suites.agent.graders import Graders
from profiler.suites.agent.sandbox import bubblewrap
from profiler.suites.seeded.options import SeededOptions
from profiler.suites.task import Task
from tests.support.solver import Solver, Step, shell


def drawn(suite: str, seed: int, variant: str = "all") -> list[Task]:
    kind = registry.find(suite)
    assert isinstance(kind, AgentSuite)
    with kind.open_tasks(SeededOptions(suite=suite, variant=variant), print) as (found, snapshots):
        assert found.draw is not None
        return found.draw(
            list(found.tasks.values()), Graders(bubblewrap.set_up_confinement(wanted=True), snapshots, 1), seed
        )


def _handing_in(task: Task) -> list[Step]:
    (reference,) = task.key["references"]
    steps: list[Step] = [reply_with_tool_call("web_search", query=task.pages[0].title)] if task.pages else []
    steps.append(Reply(calls=tuple(("web_fetch", {"url": page.url}) for page in task.pages)))
    commands = [
        f'mkdir -p "$(dirname {shlex.quote(name)})"; echo {content} | base64 -d > {shlex.quote(name)}'
        for name, content in reference["files"].items()
    ]
    return [*steps[: 2 * bool(task.pages)], shell("\n".join([*commands, reference["run"]]))]


def solver(tasks: list[Task]) -> Solver:
    """Before a new session it notes what it was told, and in the next it reads its notes."""
    plans: dict[str, list[Step]] = {}
    for task in tasks:
        for message, following in zip(task.messages, [*task.messages[1:], None], strict=True):
            steps: list[Step] = [reply_with_tool_call("read", path="MEMORY.md")] if message.new_session else []
            if following is None:
                steps += _handing_in(task)
            elif following.new_session:
                steps.append(shell(f"echo {base64.b64encode(message.text.encode()).decode()} | base64 -d >> MEMORY.md"))
            plans[re.escape(message.text.strip())] = steps
    return Solver(dict(plans))
