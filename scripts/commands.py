"""The command reference, from the command line's own help."""

import inspect
import re
from collections.abc import Iterator

import click

from profiler.cli.main import cli

_EVERYWHERE = ("--json", "--lang", "--help")
_OPENING = """# Commands

<!-- Made by `python -m scripts.generate`. -->

`clawprof COMMAND --help` prints the same. `python score.py` is `clawprof score`, and `python bench.py` is `clawprof`.

Every command takes `--lang en|zh`, which defaults to the locale, and `--json`, which prints one object on standard
output. Progress goes to standard error. `ab`, `tune`, `doctor --deep` and the suites may ask a
question at a terminal. Without one they stop, and name the flag that answers it.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | `--fail-on-regression` found one, `history --check` a rise or a passed budget, or `suite check` a fault |
| 2 | Bad input or usage, a folder that cannot be written, or a full disk |
| 3 | OpenClaw, the model or another service could not be used, or another run holds the gateway |
| 130 | Stopped on request |
"""


def public(
    command: click.Command = cli, parent: click.Context | None = None, name: str = ""
) -> Iterator[click.Context]:
    """Every command that does something, with its path."""
    context = click.Context(command, parent, name or "clawprof")
    if not isinstance(command, click.Group):
        yield context
        return
    for child in command.list_commands(context):
        if found := command.get_command(context, child):
            yield from public(found, context, child)


def flags() -> dict[str, list[str]]:
    """By command. At each release this is kept in `tests/released/`."""
    return {
        context.command_path.removeprefix("clawprof "): [
            flag for param in context.command.params if isinstance(param, click.Option) for flag in param.opts
        ]
        for context in public()
    }


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


def _prose(text: str) -> str:
    return re.sub(r"(?<![\w`])(--[a-z][a-z-]*|\$\{\w+\}|\*)", r"`\1`", text)


def _rows(context: click.Context) -> list[str]:
    options = (param for param in context.command.params if isinstance(param, click.Option))
    records = (option.get_help_record(context) for option in options if not set(option.opts) & set(_EVERYWHERE))
    return [f"| `{_cell(flags)}` | {_cell(_prose(' '.join(text.split())))} |" for flags, text in filter(None, records)]


def page() -> str:
    parts, earlier = [_OPENING], dict[str, list[str]]()
    for context in public():
        name, rows = context.command_path.removeprefix("clawprof "), _rows(context)
        arguments = [piece for piece in context.command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        parts += [f"## {name}\n", f"`{' '.join([context.command_path, *arguments])}`\n"]
        parts.append(_prose(inspect.cleandoc(context.command.help or "")) + "\n")
        repeated = [other for other, theirs in earlier.items() if len(theirs) > 4 and set(theirs) <= set(rows)]
        earlier[name] = rows
        if shared := max(repeated, key=lambda other: len(earlier[other]), default=None):
            rows = [row for row in rows if row not in earlier[shared]]
            parts.append(
                f"It takes the options of [`{shared}`](#{shared.replace(' ', '-')}){', and:' if rows else '.'}\n"
            )
        parts += ["\n".join(["| Option | |", "|---|---|", *rows]) + "\n"] if rows else []
    return "\n".join(parts)
