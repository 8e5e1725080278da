"""A vision model's attempts on a cluster: what the client sends, and how a worker sets itself up from that."""

from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from ...core.json_access import Json, map_strings
from ...openclaw.config import config_file, key_references
from ...openclaw.config.model_endpoint import ModelEndpoint
from ..cluster.worker_messages import RemoteWorker, refuse_password
from ..metering import Allowance
from ..run_folder import AttemptFolder
from ..run_format import Attempt
from ..task import Snapshots, Task
from . import images
from .coordinates import CoordinateConvention
from .dataset import Dataset
from .screen_items import Item
from .screen_prompts import Prompts
from .vision_worker import VisionSettings, VisionWorker, open_worker


class ScreenMessages:
    def __init__(self, settings: VisionSettings, dataset: Dataset, run_path: Path) -> None:
        refuse_password(settings.target.url)
        self._dataset, self._run_path = dataset, run_path
        self._paths: dict[str, Path] = {}
        self._copies: dict[str, str] = {}  # This names the run's own copy of each image.
        self.setup: Json = asdict(settings) | {"files": {}}
        self.setup["target"]["secrets"] = list(map(str, settings.target.secrets))

    def encode_task(self, task: Task) -> Json:
        """A bad image raises here, where its path means something to the user."""
        item, files = self._dataset.items[task.id], {}
        for screen in item.screens:
            path = images.locate(self._dataset.root, screen.image)
            if screen.image not in self._copies:
                images.check(path)
                self._copies[screen.image] = images.copy_for_report(path, self._run_path)
            files[screen.image] = digest = Snapshots.digest(path.read_bytes())
            self._paths[digest] = path
        return {"id": task.id, "files": files, "item": item.model_dump()}

    def read_file(self, digest: str) -> bytes:
        return self._paths[digest].read_bytes()

    def localize(self, attempt: Attempt) -> None:
        for answer in attempt.answers:
            answer.screen = self._copies.get(answer.screen or "")


@dataclass
class _RemoteScreens:
    worker: VisionWorker
    snapshots: Snapshots

    async def prepare(self, task: Json | None) -> None:
        """There is nothing to start."""

    async def attempt(self, task: Json, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        def find(image: str) -> tuple[Path, str]:
            return self.snapshots.folder / task["files"][image], image

        return await self.worker.ask(Item.model_validate(task["item"]), sample, folder, find, allowance)


async def start_worker(setup: Json, snapshots: Snapshots, stack: AsyncExitStack) -> RemoteWorker:
    env, target = config_file.load().env, setup["target"]
    keys = {
        name: map_strings(target[name], lambda t: key_references.resolve_references(t, env))
        for name in ("headers", "secrets")
    }
    settings = VisionSettings(
        ModelEndpoint(**target | keys),
        CoordinateConvention(**setup["convention"]),
        Prompts(**setup["prompts"]),
        setup["thinking"],
        setup["timeout_multiplier"],
    )
    return _RemoteScreens(
        await stack.enter_async_context(open_worker(settings, lambda problem: problem.key)), snapshots
    )
