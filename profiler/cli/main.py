"""The `clawprof` command. Each subcommand is imported only when it is used, so that `next` and `score` start fast."""

import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from .. import VERSION
from ..core.errors import BadInput, ClawprofError, Interrupted
from . import verbose_log
from .lazy_group import LazyGroup
from .output import Output

_COMMANDS = {
    "run": ("run", "run"),
    "demo": ("demo", "demo"),
    "score": ("score", "score"),
    "baseline": ("baseline", "baseline"),
    "doctor": ("doctor", "doctor"),
    "history": ("usage.history", "history"),
    "turn": ("usage.turn", "turn"),
    "top": ("usage.top", "top"),
    "trend": ("trend", "trend"),
    "ab": ("experiments.commands", "ab"),
    "tune": ("experiments.commands", "tune"),
    "suite": ("suite.group", "suite"),
    "board": ("board", "board"),
    "start": ("start", "start"),
    "next": ("follow", "next_step"),
    "stop": ("follow", "stop"),
    "attach": ("attach", "attach"),
    "skill": ("skill", "skill"),
    "_job": ("detached.runner", "run_detached"),
}


@click.group(
    cls=LazyGroup,
    locations=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(VERSION, prog_name="clawprof")
def cli() -> None:
    """Measure how fast an OpenClaw agent is, and whether a change helped.

    Every command takes --json, --lang and --verbose.
    """


class _BrokenPipeTolerantWriter(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO, errno.EINVAL):  # A closed terminal, and a pipe on Windows.
                raise
            return len(data)


def _tolerate_broken_pipes() -> None:
    """Keep working when the reader of the output has gone, so that `clawprof run | head -1` loses no result."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        # A Windows console is written in UTF-16, through a class of its own.
        if stream and stream is getattr(sys, f"__{name}__") and not (sys.platform == "win32" and stream.isatty()):
            raw = io.BufferedWriter(_BrokenPipeTolerantWriter(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(raw, stream.encoding, "replace", line_buffering=True))


def _move_shared_options(arguments: list[str]) -> list[str]:
    """Move the options that every command takes behind the command, where they were typed before it."""
    widths, end = {"--verbose": 1, "--json": 1, "--lang": 2}, 0
    while end < len(arguments) and arguments[end] in widths:
        end += widths[arguments[end]]
    return arguments[end:] + arguments[:end]


def main(arguments: Sequence[str] | None = None) -> None:
    if sys.getfilesystemencoding() == "ascii":  # In that encoding, no Chinese path could be opened.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    arguments = _move_shared_options(list(sys.argv[1:] if arguments is None else arguments))
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    _tolerate_broken_pipes()
    # A command refines this once its options are parsed.
    for_agent = arguments[:1] in (["start"], ["next"]) or arguments[:2] == ["suite", "start"] or "--detach" in arguments
    output = Output(as_json="--json" in arguments, for_agent=for_agent)
    try:
        code = cli.main(arguments, "clawprof", standalone_mode=False, obj=output)
    except click.exceptions.NoArgsIsHelpError as usage:
        usage.show()
        code = usage.exit_code
    except click.ClickException as usage:
        command = usage.ctx.command_path if isinstance(usage, click.UsageError) and usage.ctx else "clawprof"
        code = output.fail(BadInput("usage", reason=usage.format_message(), command=command))
    except click.Abort:
        code = output.fail(Interrupted("interrupted_early"))
    except ClawprofError as problem:
        code = output.fail(problem)
    except MemoryError:
        code = output.fail(BadInput("out_of_memory"))
    finally:
        verbose_log.stop()
    gc.freeze()  # This spares the garbage collections at exit.
    sys.exit(code or 0)
