"""The engine's worker for this suite: it puts an item's screens to the model, one after another."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json
from ...llm.errors import ModelError
from ...llm.replies import ModelReply
from ...openclaw.config.model_endpoint import ModelEndpoint
from .. import attempt_totals
from ..metering import Allowance, Meter
from ..run_folder import AttemptFolder
from ..run_format import Answer, Attempt, Size
from ..task import Task
from . import images
from .coordinates import CoordinateConvention
from .dataset import TIMEOUT_S, Dataset
from .images import Picture
from .replies.reply_file import MOST_REPLY_CHARS
from .screen_items import Item, Screen
from .screen_prompts import Prompts
from .vision_client import VisionClient

# However many requests are out, only so many screenshots are unpacked at once.
_DECODERS = 2
# A finder takes an image's name, and gives its file and what the answer is to call it.
Finder = Callable[[str], tuple[Path, str]]


def _build_events(prompt: str, image: str, reply: ModelReply) -> list[Json]:
    said = [{"type": "thinking", "thinking": reply.reasoning}] if reply.reasoning else []
    contents = {
        "user": [{"type": "image", "name": image}, {"type": "text", "text": prompt}],
        "assistant": [*said, {"type": "text", "text": reply.text_with_tool_uses}],
    }
    return [{"type": "message", "message": {"role": role, "content": content}} for role, content in contents.items()]


@dataclass(frozen=True)
class VisionSettings:
    target: ModelEndpoint
    convention: CoordinateConvention
    prompts: Prompts
    thinking: str | None
    timeout_multiplier: float


@dataclass
class VisionWorker:
    settings: VisionSettings
    client: VisionClient
    decoders: ThreadPoolExecutor
    explain: Callable[[ClawprofError], str]

    def _load_picture(self, screen: Screen, find: Finder) -> tuple[Picture, str]:
        path, name = find(screen.image)
        return images.load_picture(path, self.settings.convention.fit_size(images.read_size(path))), name

    async def ask(self, item: Item, sample: int, folder: AttemptFolder, find: Finder, allowance: Allowance) -> Attempt:
        """The attempt's time leaves out the preparing of screenshots, which says nothing of the model."""
        await self.client.prepare()
        began, attempt = time.monotonic(), Attempt(task_id=item.id, sample=sample, status="ok", started_at=time.time())
        events: list[Json] = []
        retried: list[ModelError] = []
        frames: list[Size] = []
        meter = Meter(allowance)
        try:
            for screen in item.screens:
                paused = time.monotonic()
                picture, name = await asyncio.wrap_future(self.decoders.submit(self._load_picture, screen, find))
                began += time.monotonic() - paused
                frames.append(self.settings.convention.list_frames(picture.size)[0])
                prompt = self.settings.prompts.text(item, frames)
                reply, usage = await self.client.ask(prompt, picture, meter, retried.append)
                attempt.answers.append(
                    Answer(
                        reply=reply.text_with_tool_uses[-MOST_REPLY_CHARS:],
                        sent=picture.size,
                        screen=name,
                        cut=reply.truncated,
                    )
                )
                attempt.usage = attempt_totals.total([attempt.usage, usage])
                events += _build_events(prompt, screen.image, reply)
        except ModelError as failure:
            attempt_totals.disqualify(attempt, "error", failure.reason, failure.detail or None)
        except BadInput as problem:
            attempt_totals.skip(attempt, problem, self.explain)
        meter.conclude(attempt)
        attempt.retries, attempt.duration_s = len(retried), round(time.monotonic() - began, 3)
        folder.save(attempt, events)
        return attempt


@asynccontextmanager
async def open_worker(settings: VisionSettings, explain: Callable[[ClawprofError], str]) -> AsyncIterator[VisionWorker]:
    client = VisionClient(settings.target, settings.thinking, TIMEOUT_S * settings.timeout_multiplier)
    async with aclosing(client):
        with ThreadPoolExecutor(_DECODERS) as decoders:
            yield VisionWorker(settings, client, decoders, explain)


@dataclass
class LocalWorker:
    worker: VisionWorker
    dataset: Dataset
    run_path: Path

    async def prepare(self, task: Task | None = None) -> None:
        """There is nothing to start."""

    async def close(self) -> None:
        """There is nothing to end."""

    def _find(self, image: str) -> tuple[Path, str]:
        path = images.locate(self.dataset.root, image)
        return path, images.copy_for_report(path, self.run_path)

    async def attempt(self, task: Task, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        return await self.worker.ask(self.dataset.items[task.id], sample, folder, self._find, allowance)
