"""The engine's worker for this suite: it puts an item's screens to the model, one after another."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import aiohttp

from ...base.problems import BadInput, Problem
from ...base.shapes import Json
from ...openclaw.endpoint import is_loopback
from ...results.run_folder import AttemptFolder
from ...results.screens import Item, Screen
from ...results.suite import Answer, Attempt, Size
from .. import tally
from ..completions import Completion
from ..task import Task
from . import images
from .client import TIMEOUT_S, Client, Failed
from .images import Picture
from .planning import ScreenPlan
from .stored import MOST_REPLY_CHARS

# However many requests are out, only so many screenshots are unpacked at once.
_DECODERS = 2


def _written(reply: Completion) -> str:
    """A server with a tool parser lifts a model's calls out of its text. They are put back."""
    calls = (f"<tool_call>{json.dumps(call, ensure_ascii=False)}</tool_call>" for call in reply.calls)
    return "\n".join(filter(None, [reply.text, *calls]))[-MOST_REPLY_CHARS:]


def _events(prompt: str, image: str, reply: Completion) -> list[Json]:
    said = [{"type": "thinking", "thinking": reply.reasoning}] * bool(reply.reasoning)
    contents = {
        "user": [{"type": "image", "name": image}, {"type": "text", "text": prompt}],
        "assistant": [*said, {"type": "text", "text": _written(reply)}],
    }
    return [{"type": "message", "message": {"role": role, "content": content}} for role, content in contents.items()]


@dataclass
class Asker:
    plan: ScreenPlan
    client: Client
    decoders: ThreadPoolExecutor
    explain: Callable[[Problem], str]

    async def prepare(self, task: Task | None = None) -> None:
        """There is nothing to start."""

    async def close(self) -> None:
        """Nor anything to end."""

    def _picture(self, screen: Screen) -> tuple[Picture, str]:
        path = images.located(self.plan.dataset.root, screen.image)
        picture = images.picture(path, self.plan.convention.sent(images.size_of(path)))
        return picture, images.keep(path, self.plan.folder.path)

    async def _exchanges(
        self, item: Item, retried: list[Failed]
    ) -> AsyncIterator[tuple[Answer, Completion, list[Json]]]:
        frames: list[Size] = []
        for screen in item.screens:
            picture, kept = await asyncio.get_running_loop().run_in_executor(self.decoders, self._picture, screen)
            frames.append(self.plan.convention.frames(picture.size)[0])
            prompt = self.plan.dataset.prompts.text(item, frames)
            reply = await self.client.ask(prompt, picture, retried)
            answer = Answer(reply=_written(reply), sent=picture.size, screen=kept, cut=reply.cut)
            yield answer, reply, _events(prompt, screen.image, reply)

    async def attempt(self, task: Task, sample: int, folder: AttemptFolder) -> Attempt:
        began, attempt = time.monotonic(), Attempt(task_id=task.id, sample=sample, status="ok", started_at=time.time())
        events: list[Json] = []
        retried: list[Failed] = []
        try:
            async for answer, reply, said in self._exchanges(self.plan.dataset.items[task.id], retried):
                attempt.answers.append(answer)
                attempt.usage = tally.total([attempt.usage, reply.usage])
                events += said
        except Failed as failure:
            tally.disqualify(attempt, "error", failure.reason, failure.detail or None)
        except BadInput as problem:
            if problem.key == "unwritable":
                raise
            tally.disqualify(attempt, "skipped", problem.key, self.explain(problem))
        attempt.retries, attempt.duration_s = len(retried), round(time.monotonic() - began, 3)
        folder.save(attempt, events)
        return attempt


@asynccontextmanager
async def askers(plan: ScreenPlan, explain: Callable[[Problem], str]) -> AsyncIterator[Sequence[Asker]]:
    earlier = plan.folder.items() if plan.resumed else {}
    plan.folder.save_items((earlier | {task.id: plan.dataset.items[task.id] for task in plan.tasks}).values())
    async with aiohttp.ClientSession(
        trust_env=not is_loopback(urlsplit(plan.target.url).hostname or ""),
        timeout=aiohttp.ClientTimeout(TIMEOUT_S * plan.options.timeout_multiplier),
        connector=aiohttp.TCPConnector(limit=0),
    ) as http:
        with ThreadPoolExecutor(_DECODERS) as decoders:
            yield [Asker(plan, Client(plan.target, http, plan.options.thinking), decoders, explain)] * plan.parallel
