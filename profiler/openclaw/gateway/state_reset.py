"""Let one gateway serve many attempts without carrying state from one to the next."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from pathlib import Path

from ...core.json_access import Json
from ...core.turn import WRAPPER_TOOLS
from ..config import config_file
from ..releases import Release

# Tools that leave nothing behind but files, processes and their own session. Any other may have changed the gateway:
# its cron jobs, its memory index, its config, other sessions.
_STATELESS_TOOLS = WRAPPER_TOOLS | {
    *("read", "write", "edit", "apply_patch", "ls", "exec", "process"),
    *("web_search", "web_fetch", "image", "view_image", "pdf", "session_status", "update_plan"),
}
# In a workspace or a home, OpenClaw reads these once and remembers them.
_CACHED_FOLDERS = ("skills", ".agents", "hooks")
_NOT_COUNTED_AS_CONTENT = {".DS_Store", ".openclaw", "openclaw-workspace-state.json", "skills"}
PLACEHOLDER_FILE = ".openclaw-keep"

# A shell's snapshot would be kept in the gateway's state, where commands cannot see it.
ENV = {"OPENCLAW_EXEC_SHELL_SNAPSHOT": "0"}


def build_settings(release: Release, workspace: str) -> Json:
    search: Json = {"provider": "none"} | (
        {"rememberAcrossConversations": False} if release.recalls_other_chats else {}
    )
    return dict(
        config_file.deep_merge(
            reduce(lambda inner, key: {key: inner}, reversed(release.memory_search_path), search),
            {
                # The attempt has its own time limit.
                "agents": {"defaults": {"workspace": workspace, "skipBootstrap": True, "timeoutSeconds": 7 * 86_400}},
                "skills": {"load": {"watch": False}},
                "tools": {
                    "deny": ["browser"],
                    "codeMode": False,  # Graders look for calls by name, and its scripts would run in the gateway.
                    "sessions": {"visibility": "tree"},
                    "exec": {"notifyOnExit": False},  # It would wake the agent after its attempt.
                    "web": {"search": {"cacheTtlMinutes": 0}, "fetch": {"cacheTtlMinutes": 0}},
                },
            },
        )
    )


def may_have_changed_gateway(tools: Iterable[str], folders: Iterable[Path]) -> bool:
    """Return whether an attempt that used `tools`, and left `folders` as they are, may have changed the gateway."""
    return not _STATELESS_TOOLS.issuperset(tools) or any(
        os.path.lexists(f / name) for f in folders for name in _CACHED_FOLDERS
    )


def needs_restart(files: Iterable[str]) -> bool:
    """Return whether some of a workspace's files are read only at start, so that a running gateway would miss them."""
    return any(name.partition("/")[0] in _CACHED_FOLDERS for name in files)


def add_placeholder_if_empty(workspace: Path) -> None:
    """Put a placeholder in an empty workspace. A gateway that has seen files there refuses turns once it is empty."""
    with suppress(OSError):
        if _NOT_COUNTED_AS_CONTENT.issuperset(path.name for path in workspace.iterdir()):
            (workspace / PLACEHOLDER_FILE).touch(exist_ok=False)


def erase_transcripts(state: Path) -> None:
    """Delete the transcript files that some releases leave behind when a session is deleted."""
    for path in state.glob("agents/*/sessions/*.jsonl*"):
        path.unlink(missing_ok=True)
