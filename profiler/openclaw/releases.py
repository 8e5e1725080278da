"""What differs between OpenClaw releases."""

import re
from dataclasses import dataclass

PINNED_VERSION = "2026.9.6"
TESTED_VERSIONS = (PINNED_VERSION, "2026.7.1-2", "2026.5.22")
# The first release with the config keys and the storage of 2026.9.6, as its own schema shows.
_NEW_SCHEMA = (2026, 8, 1)


@dataclass(frozen=True)
class Release:
    """An OpenClaw version. Where the date of a change is unknown, it is treated as the last tested one before it."""

    version: str

    def is_at_least(self, *version: int) -> bool:
        found = re.match(r"v?(\d+)\.(\d+)\.(\d+)", self.version)
        return found is None or tuple(map(int, found.groups())) >= version

    @property
    def is_tested(self) -> bool:
        return self.version in TESTED_VERSIONS

    @property
    def lets_others_abort(self) -> bool:
        """Whether a device with write access may abort a run that it did not begin."""
        return self.is_at_least(2026, 9, 6)

    @property
    def lists_active_sessions(self) -> bool:
        """Whether `sessions.list` takes `activeOnly`, and knows of every run, not only of those of clients."""
        return self.is_at_least(2026, 9, 6)

    @property
    def can_spawn_quietly(self) -> bool:
        """Whether `sessions_spawn` has the `expectsCompletionMessage` argument."""
        return self.is_at_least(2026, 9, 3)

    @property
    def spawn_has_timeout(self) -> bool:
        return self.is_at_least(*_NEW_SCHEMA) or not self.is_at_least(2026, 5, 23)

    @property
    def stores_in_sqlite(self) -> bool:
        return self.is_at_least(*_NEW_SCHEMA)

    @property
    def catalog_refresh_key(self) -> str:
        """The key under `models` that stops the catalog's download."""
        return "catalogRefresh" if self.is_at_least(*_NEW_SCHEMA) else "pricing"

    @property
    def can_allow_fetch_host(self) -> bool:
        return self.is_at_least(*_NEW_SCHEMA)

    @property
    def memory_search_path(self) -> tuple[str, ...]:
        return ("memory", "search") if self.is_at_least(*_NEW_SCHEMA) else ("agents", "defaults", "memorySearch")

    @property
    def recalls_other_chats(self) -> bool:
        """Whether memory search also covers the agent's other sessions by default."""
        return self.is_at_least(*_NEW_SCHEMA)

    @property
    def reviews_long_turns(self) -> bool:
        """Whether it calls the model again by default, to learn from a turn of ten or more calls."""
        return self.is_at_least(*_NEW_SCHEMA)

    @property
    def own_runtime_id(self) -> str:
        return "openclaw" if self.is_at_least(2026, 7, 1) else "pi"

    @property
    def clears_job_model(self) -> bool:
        """Whether `openclaw cron edit` has `--clear-model`."""
        return self.is_at_least(2026, 7, 1)

    @property
    def stores_prompt_as_context(self) -> bool:
        """Whether a heartbeat's prompt is an entry of the transcript, and the trajectory has only its placeholder."""
        return not self.is_at_least(2026, 7, 1)

    @property
    def has_npm_projects(self) -> bool:
        """Whether each plugin from npm has a project folder of its own."""
        return self.is_at_least(2026, 7, 1)

    @property
    def stamps_arrival(self) -> bool:
        """Whether a user's message is stamped when it arrives, and not when the preparation ends."""
        return self.is_at_least(2026, 7, 1)

    @property
    def hides_bare_runs(self) -> bool:
        """Whether a run without a prompt sends no event and stores no session."""
        return self.is_at_least(*_NEW_SCHEMA)

    @property
    def schedules_heartbeats(self) -> bool:
        """Whether heartbeats are jobs of the scheduler, and stop with it."""
        return self.is_at_least(*_NEW_SCHEMA)

    @property
    def drops_failed_calls(self) -> bool:
        """Whether a call that is retried leaves no message."""
        return self.is_at_least(*_NEW_SCHEMA)

    @property
    def retries_in_library(self) -> bool:
        """Whether the provider's library sends a refused request again, within what OpenClaw stores as one call."""
        return not self.is_at_least(*_NEW_SCHEMA)

    def holds_replies(self, api: str, model: str) -> bool:
        """Return whether OpenClaw holds this model's reply back until its end, where the model may withdraw it."""
        families = "fable|mythos|sonnet|opus" if self.is_at_least(*_NEW_SCHEMA) else "fable|mythos|sonnet"
        named = re.search(rf"claude-({families})-5(?![a-z0-9])", model.lower())
        return api == "anthropic-messages" and self.is_at_least(2026, 7, 1) and named is not None

    @property
    def file_limit_chars(self) -> int:
        """How much of one workspace file reaches the prompt by default."""
        return 20_000 if self.is_at_least(2026, 7, 1) else 12_000

    @property
    def builtin_chars(self) -> int:
        """The size of a default ordinary session's prompt and tool schemas, without workspace files and skills."""
        return 32_500 if self.is_at_least(2026, 9, 6) else 55_000 if self.is_at_least(2026, 7, 1) else 43_000

    @property
    def ordinary_only_chars(self) -> int:
        """The part of `builtin_chars` that a subagent does not get."""
        return 5_500 if self.is_at_least(2026, 9, 6) else 22_000 if self.is_at_least(2026, 7, 1) else 17_000
