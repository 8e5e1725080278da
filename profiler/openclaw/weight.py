"""The size of a session's fixed prompt, from OpenClaw's own report of its parts."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from ..base.shapes import Json, count, rows, string, table
from .client import Connection

CHARS_PER_TOKEN = 4  # Of OpenClaw's own English text and JSON schemas.
# The JSON that a request wraps around each tool, and the XML that the prompt wraps around each skill.
_TOOL_FRAME_CHARS = 75
_SKILL_FRAME_CHARS = 100
_DEFAULT_FILE_LIMIT_CHARS = 20_000
_TEMPLATE_FILES_CHARS = 16_000  # What OpenClaw puts into an empty workspace at its first turn.


@dataclass(frozen=True)
class Weight:
    files: dict[str, int]  # The characters of each workspace file that reach the prompt.
    other_chars: int

    def tokens(self, texts: dict[str, str], count_tokens: Callable[[str], int]) -> int:
        """Files are counted where their text is at hand: Chinese has far fewer than four characters a token."""
        total = self.other_chars / CHARS_PER_TOKEN
        for name, chars in self.files.items():
            text = texts.get(name, "")[:chars]
            total += count_tokens(text) * chars / len(text) if text else chars / CHARS_PER_TOKEN
        return round(total)


async def of_session(connection: Connection, key: str) -> Weight | None:
    """None until the session has finished a turn. Never call this while a test is being timed."""
    usage = await connection.ask("sessions.usage", {"key": key, "includeContextWeight": True})
    report = next((table(row, "contextWeight") for row in rows(usage, "sessions")), {})
    if not count(report, "systemPrompt", "chars"):
        return None
    files = {
        string(file, "name"): count(file, "injectedChars")
        for file in rows(report, "injectedWorkspaceFiles")
        if not file.get("missing")
    }
    tools = sum(
        count(tool, "schemaChars") + count(tool, "summaryChars") + _TOOL_FRAME_CHARS
        for tool in rows(report, "tools", "entries")
    )
    return Weight(files, count(report, "systemPrompt", "chars") - sum(files.values()) + tools)


def files_in_prompt(texts: dict[str, str]) -> dict[str, int]:
    return {name: min(len(text), _DEFAULT_FILE_LIMIT_CHARS) for name, text in texts.items()}


def without_session(connection: Connection, texts: dict[str, str], skills: list[Json]) -> Weight:
    """A rougher figure, for a gateway on which nobody has chatted yet."""
    described = ("name", "description", "filePath")
    listing = sum(_SKILL_FRAME_CHARS + sum(len(string(skill, key)) for key in described) for skill in skills)
    templates = 0 if texts else _TEMPLATE_FILES_CHARS
    return Weight(files_in_prompt(texts), connection.release.builtin_chars + listing + templates)


async def workspace_texts(connection: Connection, agent: str) -> dict[str, str]:
    """The prompt files, to be counted and never stored."""
    listed = rows(await connection.ask("agents.files.list", {"agentId": agent}), "files")
    names = [string(file, "name") for file in listed if not file.get("missing")]
    files = await asyncio.gather(*(connection.ask("agents.files.get", {"agentId": agent, "name": n}) for n in names))
    return {name: string(file, "file", "content") for name, file in zip(names, files, strict=True)}
