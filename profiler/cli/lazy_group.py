"""A group whose commands are imported only when they are used."""

import importlib
from typing import Any

import click


class LazyGroup(click.Group):
    def __init__(self, *arguments: Any, places: dict[str, tuple[str, str]], **settings: Any) -> None:
        """`places` gives each command's module, and its name there."""
        super().__init__(*arguments, **settings)
        self._places = places

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in self._places if not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._places:
            return None
        module, name = self._places[cmd_name]
        command: click.Command = getattr(importlib.import_module(f".{module}", __package__), name)
        return command
