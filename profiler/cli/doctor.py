"""`clawprof doctor`."""

from dataclasses import asdict

import click

from ..base.problems import BadInput, Problem
from ..base.shapes import Json
from ..openclaw import client, config, endpoint
from ..openclaw.identity import READER
from ..report import checkup
from ..report.checkup import Check
from ..report.text import plain
from ..results import baselines, store
from ..speed import preflight
from ..speed.plan import Plan
from . import options, signals
from .output import Output, with_output


async def _examine(gateway: endpoint.Endpoint, agent: str | None) -> preflight.Preflight:
    async with client.connect(gateway, READER) as connection:
        return await preflight.check(connection, Plan(agent=agent))


@click.command()
@options.agent
@with_output
def doctor(output: Output, agent: str | None) -> int:
    """Check that the benchmark can run. Calls no model."""
    say, gateway = output.say, endpoint.find(config.load())
    checked = signals.run(_examine(gateway, agent))
    problem: Problem | None = None
    try:
        store.check_writable()
    except BadInput as error:
        problem = error
    checks = [
        Check("address", "ok", plain(gateway.address)),
        *checkup.of_gateway(checked, say),
        Check("results", "error" if problem else "ok", plain(store.folder())),
        Check("baselines", "ok", plain(baselines.folder())),
    ]
    content: Json = {
        "checks": [asdict(check) for check in checks],
        "system": checked.system.model_dump() | {"system_prompt_tokens": checked.prompt_tokens},
        "sources": {"system_prompt_tokens": "estimated"},
        "setup": checked.setup.model_dump(),
        "can_spawn": checked.facts.can_spawn,
    }
    if not output.as_json:
        checkup.show(checks, say)
    if problem:
        return output.fail(problem, content)
    if output.as_json:
        output.data(content)
    return 0
