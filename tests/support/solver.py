"""A scripted model that works through a task, a step for each call."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from profiler.simulator.chat import Reply, Request, Script, get_message_text, reply_with_tool_call

Step = Reply | Script


def shell(command: str) -> Reply:
    return reply_with_tool_call("exec", command=command, yieldMs=60_000)


@dataclass
class Solver:
    """`plans` maps a pattern to the steps for the user's latest message that has one. After the last, it says so."""

    plans: dict[str, Sequence[Step]] = field(default_factory=dict)
    closing: str = "Done."

    def __call__(self, request: Request) -> Reply:
        # OpenClaw adds messages of its own under the user's role, so the last one may not be the task.
        for place, message in reversed(list(enumerate(request.messages))):
            for pattern, steps in self.plans.items() if message.get("role") == "user" else ():
                if re.search(pattern, get_message_text(message)):
                    taken = sum(later.get("role") == "assistant" for later in request.messages[place:])
                    step = steps[taken] if taken < len(steps) else Reply(self.closing)
                    return step if isinstance(step, Reply) else step(request)
        return Reply(self.closing)


def marking(mark: int) -> Script:
    """A judge that fills in the form on the last line of its rules, with one mark throughout."""

    def judge(request: Request) -> Reply:
        form = json.loads(request.get_texts("system")[0].splitlines()[-1])
        return Reply(json.dumps(form | {"notes": "A scripted verdict.", "scores": dict.fromkeys(form["scores"], mark)}))

    return judge
