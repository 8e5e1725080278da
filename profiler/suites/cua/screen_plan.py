"""Settle, or refuse, all that can be settled before the first screenshot is sent."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ...core.errors import BadInput
from ...llm.requests import THINKING_TOKENS
from ...openclaw.config import model_endpoint
from ...openclaw.config.model_resolution import ModelSpec
from ..engine import Explain, FixedWorkerPool, WorkerPool
from ..estimate import Estimate, estimate_requests
from ..run_folder import AttemptFolder
from ..run_format import Attempt, Row
from ..run_plan import RunPlan, RunRequest, Wording
from ..task import Task
from . import coordinates, dataset, scoring, screen_items
from .dataset import Dataset
from .images import PIXELS_A_TOKEN
from .options import CuaOptions
from .remote_screens import ScreenMessages
from .vision_client import MOST_OUTPUT_TOKENS
from .vision_worker import LocalWorker, VisionSettings, open_worker

_PROMPT_TOKENS = {"grounding": 100, "information": 100, "agent": 600}


@dataclass(frozen=True)
class ScreenPlan(RunPlan):
    default_parallel = 4

    dataset: Dataset
    settings: VisionSettings
    resumed: bool

    def estimate(self, tasks: list[Task]) -> Estimate:
        items, resize = [self.dataset.items[task.id] for task in tasks], self.settings.convention.fit_size
        sent = [(item.kind, resize(screen.size or (1, 1))) for item in items for screen in item.screens]
        tokens = sum(width * height / PIXELS_A_TOKEN + _PROMPT_TOKENS[kind] for kind, (width, height) in sent)
        return estimate_requests(len(sent), tokens, self.prices, "cua.cost")

    @asynccontextmanager
    async def open_workers(self, explain: Explain) -> AsyncIterator[WorkerPool]:
        async with open_worker(self.settings, explain) as worker:  # It can make any number of attempts at once.
            yield FixedWorkerPool([LocalWorker(worker, self.dataset, self.folder.path)] * self.most_at_once)

    def create_messages(self) -> ScreenMessages:
        return ScreenMessages(self.settings, self.dataset, self.folder.path)

    def describe(self, say: Wording) -> str:
        setup = self.run.setup
        space = f"{setup.space} ({setup.preset})" if setup.preset else setup.space
        return say("cua.subject", model=setup.model, dataset=setup.dataset, space=space)

    def list_warnings(self, say: Wording) -> list[str]:
        return [say("cua.ollama_window")] if self.settings.target.api == "ollama" else []

    def save(self) -> None:
        earlier = screen_items.read(self.folder) if self.resumed else {}
        screen_items.save(
            self.folder, (earlier | {task.id: self.dataset.items[task.id] for task in self.tasks}).values()
        )
        super().save()

    def discard(self) -> None:
        super().discard()
        (self.folder.path / screen_items.FILE).unlink(missing_ok=True)


def build_plan(request: RunRequest[CuaOptions]) -> ScreenPlan:
    options, earlier = request.options, request.earlier
    if earlier and earlier.origin.imported:
        raise BadInput("resume_imported", path=request.folder.path)
    if options.thinking and options.thinking not in THINKING_TOKENS:
        raise BadInput("option_value", place="--thinking", reason=" | ".join(THINKING_TOKENS))
    known = dataset.load(options)
    tasks = dataset.require_usable(request.select_tasks(known))
    target = model_endpoint.resolve_endpoint(
        request.user, ModelSpec(options.model, options.models_file, options.api_base)
    )
    default_space = "0-1000" if known.public else "either"
    convention = coordinates.resolve_convention(options.space, target.name, options.max_pixels, default_space)

    async def grade(task: Task, attempt: Attempt, _: AttemptFolder) -> Row:
        return scoring.grade(known.items[task.id], attempt, convention)

    return ScreenPlan(
        options=options,
        folder=request.folder,
        budget=request.budget,
        run=request.continue_run(known.build_record(options, target.ref, tasks, convention)),
        tasks=tasks,
        grade=grade,
        prices=target.prices,
        reply_tokens=MOST_OUTPUT_TOKENS + THINKING_TOKENS[options.thinking or "off"],
        dataset=known,
        settings=VisionSettings(target, convention, known.prompts, options.thinking, options.timeout_multiplier),
        resumed=earlier is not None,
    )
