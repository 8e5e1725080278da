"""What a result stores about the agent's heartbeat."""

from pydantic import Field

from ..core.record import Amount, Count, Record


class Heartbeat(Record):
    """The heartbeat's settings, and what it spent in the day before the run."""

    every_s: float = Field(ge=0.001, le=1e12)
    isolated: bool
    light: bool
    turns: Count
    tokens: Count
    usd: Amount | None = None
    running: bool = True  # False where the scheduler is off.
    observed_every_s: float | None = Field(default=None, ge=0.001, le=1e12)
