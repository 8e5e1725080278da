"""`clawprof attach`."""

from pathlib import Path

import click

from ..core import reading
from ..core.errors import BadInput
from ..openclaw import media
from . import pages
from .output import Output, with_output

_MAX_BYTES = 100 << 20


@click.command()
@click.argument("report", type=click.Path(path_type=Path, readable=False))
@with_output
def attach(output: Output, report: Path) -> None:
    """For the agent: print the line that sends an HTML report to the chat as a file."""
    report = report.expanduser()
    content = reading.read_bytes(report, _MAX_BYTES)
    if not pages.is_own(report):  # Any other file would get past OpenClaw's policy on what may be sent.
        raise BadInput("attach_foreign", path=report)
    path = media.stage(pages.remove_file_links(content), "report.html")
    output.result({"file": str(path), "line": media.format_directive(path)}, media.format_directive(path))
