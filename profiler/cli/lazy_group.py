"""A group whose commands are imported only when they are used."""

import importlib
from typing import Any

import click


class LazyGroup(click.Group):
    def __init__(self, *arguments: Any, locations: dict[str, tuple[str, str]], **settings: Any) -> None:
        """`locations` gives each command's module, and its name in that module."""
        super().__init__(*arguments, **settings)
        self._locations = locations

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in self._locations if not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._locations:
            return None
        module, name = self._locations[cmd_name]
        command: click.Command = getattr(importlib.import_module(f".{module}", __package__), name)
        return command
