"""One turn to be run, and how to ask OpenClaw for it."""

import math
from dataclasses import dataclass

from ...core.json_access import Json
from ..releases import Release


@dataclass(frozen=True)
class TurnRequest:
    task: str
    label: str
    timeout_s: float
    light: bool = False
    ordinary: bool = False  # Not a subagent. Only a terminal can open such a session.
    follows: bool = False  # Continues the last ordinary session.
    bare: bool = False  # Runs with no system prompt and no tools.
    agent: str | None = None
    model: str | None = None
    thinking: str | None = None

    def build_spawn_arguments(self, release: Release) -> Json:
        """Return the arguments for the `sessions_spawn` tool."""
        optional = {"lightContext": self.light, "agentId": self.agent, "model": self.model, "thinking": self.thinking}
        arguments: Json = {"task": self.task, "label": self.label} | {k: v for k, v in optional.items() if v}
        if release.spawn_has_timeout:
            # So that the turn ends even where the recorder has died.
            arguments["runTimeoutSeconds"] = math.ceil(self.timeout_s) + 1
        if release.can_spawn_quietly:
            arguments["expectsCompletionMessage"] = False
        return arguments

    def build_agent_params(self) -> Json:
        """Return the parameters for the gateway's `agent` call."""
        optional = {
            "lane": None if self.ordinary else "subagent",
            "bootstrapContextMode": "lightweight" if self.light else None,
            "model": self.model,
            "thinking": self.thinking,
            "label": None if self.follows else self.label,
            "modelRun": self.bare,
            "promptMode": "none" if self.bare else None,
        }
        return {"message": self.task, "deliver": False} | {k: v for k, v in optional.items() if v}
