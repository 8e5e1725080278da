"""`clawprof suite start`."""

from typing import Any

import click

from ...core.errors import BadInput
from ...jobs import consent
from ...openclaw.config import config_file
from .. import options
from ..follow import report_next
from ..output import Output, with_output
from . import run_flags


@click.command()
@run_flags.run
@options.agreed
@with_output
def start(output: Output, /, agreed: str | None, **flags: Any) -> int:
    """For the agent: print a run's cost; with --yes, start it detached."""
    if not agreed:  # Even the cost is worked out detached: it may take a download.
        values = run_flags.merge_with_files(flags, config_file.load())
        if values.get("no_sandbox") or values.get("network") == "host":
            raise BadInput("no_sandbox_by_agent")
        return report_next(consent.start_proposal("suite", values, output.say.language), output)
    return report_next(consent.start_agreed_job("suite", agreed), output)
