"""What a client tells a worker. It holds no API key, no grader and no path of the client's.

Client and worker may have imported clawprof under different names, so an order is made of built-in types alone.
"""

import pickle
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...core.addresses import secrets_in
from ...core.errors import BadInput
from ...core.json_access import Json
from ...openclaw.config.model_resolution import ApiKey
from ..agent.agent_plan import AgentPlan
from ..cua import images
from ..cua.screen_plan import ScreenPlan
from ..task import Snapshots, Task
from . import archive

KEY = "$key"


def _marked(value: Any) -> Any:
    """For a cluster, a `Key` is only a variable's name."""
    if isinstance(value, ApiKey):
        return {KEY: str(value)}
    if isinstance(value, dict):
        _refuse_password(str(value.get("baseUrl", "")))
        return {name: _marked(item) for name, item in value.items()}
    return [_marked(item) for item in value] if isinstance(value, list) else value


def _refuse_password(address: str) -> None:
    if secrets_in(address):
        raise BadInput("cluster_address_secret", host=urlsplit(address).hostname)


class AgentMessages:
    def __init__(self, plan: AgentPlan) -> None:
        asked, loan, self._snapshots = plan.options, plan.loan, plan.snapshots
        skills = {skill.name: plan.snapshots.add(pickle.dumps(archive.pack(skill))) for skill in plan.furniture.skills}
        self.kit: Json = {
            "for": "agent",
            "files": skills,
            "openclaw": loan.installation.version,
            "plugins": [asdict(provider) for provider in plan.plugins],
            "programs": sorted({name for task in plan.tasks for name in task.programs}),
            "settings": _marked(loan.settings),
            "env": _marked(loan.env),
            "sandbox": not asked.no_sandbox,
            "network": plan.furniture.network,
            "manner": asdict(replace(plan.manner, max_requests=asked.max_requests and 1)),
        }

    def task(self, task: Task) -> Json:
        return asdict(replace(task, key={}))

    def content(self, digest: str) -> bytes:
        return (self._snapshots.folder / digest).read_bytes()


class ScreenMessages:
    def __init__(self, plan: ScreenPlan) -> None:
        _refuse_password(plan.target.url)
        self._plan = plan
        self._paths: dict[str, Path] = {}
        self.kept: dict[str, str] = {}  # The run's own copy of each image.
        self.kit: Json = {
            "for": "screens",
            "files": {},
            "target": asdict(plan.target) | {"secrets": list(map(str, plan.target.secrets))},
            "convention": asdict(plan.convention),
            "prompts": asdict(plan.dataset.prompts),
            "thinking": plan.options.thinking,
            "timeout_multiplier": plan.options.timeout_multiplier,
        }

    def task(self, task: Task) -> Json:
        """Raises for a bad image here, where its path means something to the user."""
        item, files = self._plan.dataset.items[task.id], {}
        for screen in item.screens:
            path = images.located(self._plan.dataset.root, screen.image)
            if screen.image not in self.kept:
                images.check(path)
                self.kept[screen.image] = images.keep(path, self._plan.folder.path)
            files[screen.image] = digest = Snapshots.digest(path.read_bytes())
            self._paths[digest] = path
        return {"id": task.id, "files": files, "item": item.model_dump()}

    def content(self, digest: str) -> bytes:
        return self._paths[digest].read_bytes()
