"""Turn the paths in a config to the copy's own."""

import os
import re
from pathlib import Path
from typing import Any

from ...core.json_access import Json, get_string, get_strings
from ..config.config_file import Locations
from ..config.edits import Key
from .path_mapping import PathMapping, is_program, real

# Under these a path is read or run, and not written. Outside the state folder and the workspaces it can stay.
_RUN = re.compile(
    r"mcp|load|localService|cliBackends|secrets|security|proxy|command|args|pathPrepend|safeBinTrustedDirs"
    r"|executablePath|modelPath|extensionPath"
)
# Any other path in an MCP server's variables is taken for its data.
_CODE_VARIABLE = re.compile(r"(PYTHON|NODE_|LD_LIBRARY_|CLASS|PLAYWRIGHT_BROWSERS_)?PATH|VIRTUAL_ENV|JAVA_HOME|GOROOT")
_PROJECT_MARKS = ("package.json", "node_modules", "pyvenv.cfg", "pyproject.toml", "SKILL.md")
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".py", ".sh")
# What OpenClaw keeps of chats, logins, devices and jobs.
_RECORDS = ("agents", "credentials", "cron", "delivery-queue", "devices", "identity", "media", "memory", "state")


class ConfigPathRewriter:
    def __init__(self, mirror: PathMapping, where: Locations) -> None:
        self._mirror, self._where = mirror, where

    def __call__(self, value: Any, key: Key = ()) -> Any:
        if isinstance(value, dict):
            self._bring_relative(value)
            return {name: self(item, (*key, name)) for name, item in value.items()}
        if isinstance(value, list):
            return [self(item, key) for item in value]
        if not isinstance(value, str) or "\0" in value or (key[-1:] == ("id",) and value.startswith("/")):
            return value  # An id that starts with a slash is a place in a file of secrets.
        path = self._path(value)
        if path is None or ":" in value:
            return self._mirror.redirected(value, self._bring_program)
        if key[:2] == ("skills", "load"):  # These are furnished with the other skills.
            return str(self._mirror.place(real(path)))
        in_variable = (
            key[-2:-1] == ("env",) and not _CODE_VARIABLE.fullmatch(key[-1]) and not self._mirror.is_guarded(path)
        )
        if is_program(path) or (any(map(_RUN.fullmatch, key)) and not in_variable):
            if not self._mirror.is_guarded(path):
                return self._mirror.redirected(str(path) if value.startswith("~") else value, self._bring_program)
            self._bring_program(path)
        else:
            self._mirror.bring_file(path)
        return str(self._mirror.place(path))

    def _bring_relative(self, server: Json) -> None:
        folder = self._path(get_string(server, "cwd") or get_string(server, "workingDirectory"))
        for word in (get_string(server, "command"), *get_strings(server, "args")) if folder else ():
            if folder and os.path.isfile(folder / word) and self._mirror.is_guarded(folder / word):
                self._bring_program(folder / word)

    def _path(self, text: str) -> Path | None:
        """`/hooks` is a route, and `/new` a command: no such folder is at the top."""
        if "\n" in text or len(text) > 4000:
            return None
        if text == "~" or text.startswith("~/"):
            return self._where.expand(text)
        parts = Path(text).parts
        return Path(text) if os.path.isabs(text) and len(parts) > 1 and os.path.isdir(Path(*parts[:2])) else None

    def _bring_program(self, path: Path) -> None:
        """With the project that it is a part of."""
        mirror, state = self._mirror, self._where.state
        if os.path.isfile(path) and not (is_program(path) or path.suffix in _SCRIPTS):
            mirror.bring_file(path)
            return
        folders = [path] if os.path.isdir(path) else []
        folders += path.parents if os.path.exists(path) else []
        inside = [folder for folder in folders if mirror.is_guarded(folder) and real(folder) not in mirror.roots]
        if not any(real(path).is_relative_to(real(state / name)) for name in _RECORDS):
            projects = [folder for folder in inside if any(os.path.exists(folder / mark) for mark in _PROJECT_MARKS)]
            for folder in projects[-1:] or inside[:1]:
                mirror.bring(folder)
        if os.path.isfile(path):
            for needed in (path, *(path.with_name(mark) for mark in _PROJECT_MARKS[:2])):
                mirror.bring(needed)
