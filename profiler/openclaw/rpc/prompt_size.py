"""The parts of a session's fixed prompt, in characters, from OpenClaw's own report."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass, field, replace

from ...core.json_access import Json, get_count, get_dict, get_dicts, get_number, get_string
from ..events.messages import Message, decode_messages
from ..events.past_turns import is_chat_message
from ..releases import Release
from .client import Connection

# The JSON that a request wraps around each tool, and the XML that the prompt wraps around each skill.
_TOOL_FRAME_CHARS = 75
_SKILL_FRAME_CHARS = 100
_TEMPLATE_FILES_CHARS = 16_000  # What OpenClaw puts into an empty workspace at its first turn.
_ALL_FILES_LIMIT_CHARS = 60_000
_MAX_MESSAGES = 200


@dataclass(frozen=True)
class PromptFile:
    chars: int
    kept_chars: int


@dataclass(frozen=True)
class PromptSize:
    files: dict[str, PromptFile]
    skills: dict[str, int]
    builtin_chars: int
    file_limit_chars: int
    all_files_limit_chars: int = _ALL_FILES_LIMIT_CHARS
    tools: dict[str, int] = field(default_factory=dict)
    # The user's message, and what OpenClaw and its hooks put beside it.
    message_chars: int = 0
    # When OpenClaw made the report; None for a guess.
    reported_at: float | None = None

    def matches_files(self, texts: dict[str, str]) -> bool:
        """Say whether no file was resized or deleted. No texts at all mean that the gateway did not give them."""
        return not texts or all(count_chars(texts.get(name, "")) == file.chars for name, file in self.files.items())

    def with_files(self, texts: dict[str, str]) -> "PromptSize":
        """Return the sizes as they would be with these file contents."""
        files, remaining = {}, self.all_files_limit_chars
        for name, text in texts.items():
            kept = min(count_chars(text), self.file_limit_chars, remaining)
            files[name], remaining = PromptFile(count_chars(text), kept), remaining - kept
        return replace(self, files=files)


def count_chars(text: str) -> int:
    """Count characters as OpenClaw does for a file: in UTF-16 units, without trailing white space."""
    return len(text.rstrip().encode("utf-16-le", errors="replace")) // 2


def _sanitize(server: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", server)


def build_mcp_tool_pattern(server: str) -> str:
    """Return a pattern that matches all tools of an MCP server."""
    return f"{_sanitize(server)}__*"


def find_mcp_server(tool: str, servers: list[str]) -> str | None:
    """Return a tool's MCP server. OpenClaw names it `server__tool`, with the server sanitised and perhaps shortened."""
    prefix, found, _ = tool.removeprefix("mcp__").partition("__")  # Codex and Claude Code put this in front.
    safe = {_sanitize(name): name for name in servers}
    shortened = (name for key, name in safe.items() if key.startswith(prefix))
    return safe.get(prefix) or next(shortened, prefix) if found and prefix else None


async def fetch_prompt_size(connection: Connection, key: str) -> PromptSize | None:
    """Fetch the sizes, or None until the session has finished a turn. Never call this while a test is being timed."""
    usage = await connection.call_or_empty("sessions.usage", {"key": key, "includeContextWeight": True})
    return parse_report(
        next((get_dict(row, "contextWeight") for row in get_dicts(usage, "sessions")), {}), connection.release
    )


async def fetch_chat_prompt_size(connection: Connection, key: str) -> PromptSize | None:
    """Fetch a chat's sizes, or None unless they are of an ordinary turn. A session keeps only its last report."""
    if (size := await fetch_prompt_size(connection, key)) is None:
        return None
    stored = await connection.call_or_empty("sessions.get", {"key": key, "limit": _MAX_MESSAGES})
    opening = _find_opening_message(decode_messages(get_dicts(stored, "messages")), size.reported_at or 0)
    return size if opening and is_chat_message(opening) else None


def _find_opening_message(messages: list[Message], reported_at: float) -> Message | None:
    """Return the message that began a report's turn.

    The report does not name its turn, and may be older or newer than that message. It always precedes the reply.
    """
    opening = None
    for message in messages:
        if message.kind == "user":
            opening = message
        elif message.kind == "model" and (message.at or 0) >= reported_at:
            break
    return opening


def parse_report(report: Json, release: Release) -> PromptSize | None:
    if not get_count(report, "systemPrompt", "chars"):
        return None
    raw: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    for file in get_dicts(report, "injectedWorkspaceFiles"):
        if not file.get("missing"):  # A hook can add a second file of the same name.
            name = re.split(r"[/\\]", get_string(file, "name"))[-1]
            raw[name] += get_count(file, "rawChars")
            # Codex loads some files itself, and OpenClaw then cannot say how much of them it sent.
            kept[name] += get_count(file, "rawChars" if get_number(file, "injectedChars") is None else "injectedChars")
    skills = {
        get_string(skill, "name"): get_count(skill, "blockChars") for skill in get_dicts(report, "skills", "entries")
    }
    return PromptSize(
        files={name: PromptFile(raw[name], kept[name]) for name in raw},
        skills=skills,
        builtin_chars=max(get_count(report, "systemPrompt", "chars") - sum(kept.values()) - sum(skills.values()), 0),
        file_limit_chars=get_count(report, "bootstrapMaxChars") or release.file_limit_chars,
        all_files_limit_chars=get_count(report, "bootstrapTotalMaxChars") or _ALL_FILES_LIMIT_CHARS,
        tools={
            get_string(tool, "name"): get_count(tool, "schemaChars")
            + get_count(tool, "summaryChars")
            + _TOOL_FRAME_CHARS
            for tool in get_dicts(report, "tools", "entries")
        },
        message_chars=sum(
            get_count(report, "currentTurn", key)
            for key in ("promptChars", "runtimeContextChars", "modelOnlyPromptChars")
        ),
        reported_at=get_number(report, "generatedAt") or 0,
    )


def format_skill(skill: Json) -> str:
    """Return a skill's entry in the prompt's list of skills, without the XML."""
    return " ".join(get_string(skill, key) for key in ("name", "description", "filePath"))


def estimate_prompt_size(
    release: Release, file_limit_chars: int, texts: dict[str, str], skills: dict[str, str]
) -> PromptSize:
    """Estimate the sizes for a gateway on which nobody has chatted yet."""
    return PromptSize(
        files={},
        skills={name: _SKILL_FRAME_CHARS + len(text) for name, text in skills.items()},
        builtin_chars=release.builtin_chars + (0 if texts else _TEMPLATE_FILES_CHARS),
        file_limit_chars=file_limit_chars or release.file_limit_chars,
    ).with_files(texts)


async def fetch_workspace_texts(connection: Connection, agent: str) -> dict[str, str]:
    """The prompt files, to be counted and never stored."""
    listed = get_dicts(await connection.call_or_empty("agents.files.list", {"agentId": agent}), "files")
    names = [get_string(file, "name") for file in listed if not file.get("missing")]
    if all(file.get("name") != "IDENTITY.md" for file in listed):  # 2026.9.6 sends it, and does not list it.
        names.append("IDENTITY.md")
    files = await asyncio.gather(
        *(connection.call_or_empty("agents.files.get", {"agentId": agent, "name": n}) for n in names)
    )
    return {
        name: text for name, file in zip(names, files, strict=True) if (text := get_string(file, "file", "content"))
    }
