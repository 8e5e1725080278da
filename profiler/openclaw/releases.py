"""What differs between OpenClaw releases."""

import re
from dataclasses import dataclass

PINNED = "2026.9.6"
TESTED = (PINNED, "2026.7.1-2", "2026.5.22")
# The first release with the config keys and the storage of 2026.9.6, as its own schema shows.
_REBUILT = (2026, 8, 1)


@dataclass(frozen=True)
class Release:
    """Where it is not known when something changed, a release is treated as the nearest tested one before it."""

    version: str

    def since(self, *first: int) -> bool:
        found = re.match(r"v?(\d+)\.(\d+)\.(\d+)", self.version)
        return found is None or tuple(map(int, found.groups())) >= first

    @property
    def tested(self) -> bool:
        return self.version in TESTED

    @property
    def spawns_quietly(self) -> bool:
        """`expectsCompletionMessage` exists."""
        return self.since(2026, 9, 3)

    @property
    def spawn_has_timeout(self) -> bool:
        return self.since(*_REBUILT) or not self.since(2026, 5, 23)

    @property
    def stores_in_sqlite(self) -> bool:
        return self.since(*_REBUILT)

    @property
    def catalog_switch(self) -> str:
        """The key under `models` that stops the catalog's download."""
        return "catalogRefresh" if self.since(*_REBUILT) else "pricing"

    @property
    def can_allow_fetch_host(self) -> bool:
        return self.since(*_REBUILT)

    @property
    def memory_search_path(self) -> tuple[str, ...]:
        return ("memory", "search") if self.since(*_REBUILT) else ("agents", "defaults", "memorySearch")

    @property
    def recalls_other_chats(self) -> bool:
        """By default, memory search also covers the agent's other sessions."""
        return self.since(*_REBUILT)

    @property
    def reviews_long_turns(self) -> bool:
        """By default it calls the model again, to learn from a turn of ten or more calls."""
        return self.since(*_REBUILT)

    @property
    def own_runtime(self) -> str:
        return "openclaw" if self.since(2026, 7, 1) else "pi"

    @property
    def stamps_arrival(self) -> bool:
        """A stored user message has the time at which it came, not that at which the preparation ended."""
        return self.since(2026, 7, 1)

    @property
    def hides_bare_runs(self) -> bool:
        """A run without a prompt sends no event and stores no session."""
        return self.since(*_REBUILT)

    @property
    def schedules_heartbeats(self) -> bool:
        """Heartbeats are jobs of the scheduler, and stop with it."""
        return self.since(*_REBUILT)

    @property
    def drops_failed_calls(self) -> bool:
        """A call that is tried again leaves no message."""
        return self.since(*_REBUILT)

    def holds_replies(self, api: str, model: str) -> bool:
        """These models may withdraw a reply at its end, so OpenClaw passes on none of it until then."""
        families = "fable|mythos|sonnet|opus" if self.since(*_REBUILT) else "fable|mythos|sonnet"
        named = re.search(rf"claude-({families})-5(?![a-z0-9])", model.lower())
        return api == "anthropic-messages" and self.since(2026, 7, 1) and named is not None

    @property
    def file_limit_chars(self) -> int:
        """How much of one workspace file reaches the prompt by default."""
        return 20_000 if self.since(2026, 7, 1) else 12_000

    @property
    def builtin_chars(self) -> int:
        """A default ordinary session's prompt and tool schemas, without workspace files and skills."""
        return 32_500 if self.since(2026, 9, 6) else 55_000 if self.since(2026, 7, 1) else 43_000

    @property
    def ordinary_only_chars(self) -> int:
        """How much of that a subagent does not get."""
        return 5_500 if self.since(2026, 9, 6) else 22_000 if self.since(2026, 7, 1) else 17_000
