"""What the user asked a run to do."""

import secrets
from dataclasses import dataclass, field


@dataclass(frozen=True)
class BenchmarkPlan:
    rounds: int = 3
    agent: str | None = None
    model: str | None = None
    thinking: str | None = None
    prompts: str = "zh"
    timeout_s: float = 600
    error_url: str = "https://httpstat.us/500"
    max_tokens: int | None = None
    run_id: str = field(default_factory=lambda: secrets.token_hex(4))
