"""Rewrite the paths in a config to point into the copy's home, and copy the files that they name."""

import os
import re
from pathlib import Path
from typing import Any

from ...core.json_access import Json, get_string, get_strings
from ..config.config_file import Locations
from ..config.edits import Key
from .path_mapping import PathMapping, is_program, resolve_links

# A path under these keys is read or run, never written. It can stay if it is outside the state folder and workspaces.
_READ_ONLY_KEY = re.compile(
    r"mcp|load|localService|cliBackends|secrets|security|proxy|command|args|pathPrepend|safeBinTrustedDirs"
    r"|executablePath|modelPath|extensionPath"
)
# These variables of an MCP server point to code. A path in any other variable is treated as its data.
_CODE_VARIABLE = re.compile(r"(PYTHON|NODE_|LD_LIBRARY_|CLASS|PLAYWRIGHT_BROWSERS_)?PATH|VIRTUAL_ENV|JAVA_HOME|GOROOT")
_PROJECT_MARKERS = ("package.json", "node_modules", "pyvenv.cfg", "pyproject.toml", "SKILL.md")
_SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".py", ".sh")
# The state folders in which OpenClaw keeps chats, logins, devices and jobs.
_PRIVATE = ("agents", "credentials", "cron", "delivery-queue", "devices", "identity", "media", "memory", "state")


class ConfigPathRewriter:
    def __init__(self, mapping: PathMapping, locations: Locations) -> None:
        self._mapping, self._locations = mapping, locations

    def __call__(self, value: Any, key: Key = ()) -> Any:
        if isinstance(value, dict):
            self._copy_relative_programs(value)
            return {name: self(item, (*key, name)) for name, item in value.items()}
        if isinstance(value, list):
            return [self(item, key) for item in value]
        if not isinstance(value, str) or "\0" in value or (key[-1:] == ("id",) and value.startswith("/")):
            return value  # An id that starts with a slash is a JSON pointer into a secrets file.
        path = self._parse_path(value)
        if path is None or ":" in value:
            return self._mapping.rewrite_paths(value, self._copy_program)
        if key[:2] == ("skills", "load"):  # `populate_home` copies these with the other skills.
            return str(self._mapping.map_path(resolve_links(path)))
        is_data_variable = (
            key[-2:-1] == ("env",) and not _CODE_VARIABLE.fullmatch(key[-1]) and not self._mapping.is_protected(path)
        )
        if is_program(path) or (any(map(_READ_ONLY_KEY.fullmatch, key)) and not is_data_variable):
            if not self._mapping.is_protected(path):
                return self._mapping.rewrite_paths(str(path) if value.startswith("~") else value, self._copy_program)
            self._copy_program(path)
        else:
            self._mapping.copy_small_file(path)
        return str(self._mapping.map_path(path))

    def _copy_relative_programs(self, server: Json) -> None:
        folder = self._parse_path(get_string(server, "cwd") or get_string(server, "workingDirectory"))
        if folder is None:
            return
        for word in (get_string(server, "command"), *get_strings(server, "args")):
            if os.path.isfile(folder / word) and self._mapping.is_protected(folder / word):
                self._copy_program(folder / word)

    def _parse_path(self, text: str) -> Path | None:
        """Return `text` as a path, or None if its top folder does not exist (`/hooks` is a route, `/new` a command)."""
        if "\n" in text or len(text) > 4000:
            return None
        if text == "~" or text.startswith("~/"):
            return self._locations.expand(text)
        parts = Path(text).parts
        return Path(text) if os.path.isabs(text) and len(parts) > 1 and os.path.isdir(Path(*parts[:2])) else None

    def _copy_program(self, path: Path) -> None:
        """Copy a program together with the project that contains it."""
        mapping, state = self._mapping, self._locations.state
        if os.path.isfile(path) and not (is_program(path) or path.suffix in _SCRIPT_SUFFIXES):
            mapping.copy_small_file(path)
            return
        folders = [path] if os.path.isdir(path) else []
        folders += path.parents if os.path.exists(path) else []
        inside = [
            folder
            for folder in folders
            if mapping.is_protected(folder) and resolve_links(folder) not in mapping.protected_roots
        ]
        if not any(resolve_links(path).is_relative_to(resolve_links(state / name)) for name in _PRIVATE):
            projects = [folder for folder in inside if any(os.path.exists(folder / name) for name in _PROJECT_MARKERS)]
            for folder in projects[-1:] or inside[:1]:
                mapping.copy(folder)
        if os.path.isfile(path):
            for needed in (path, *(path.with_name(name) for name in _PROJECT_MARKERS[:2])):
                mapping.copy(needed)
