"""Inspect a set-up without spending tokens, by running one turn on a copy of it with a mock model."""

from contextlib import AsyncExitStack
from dataclasses import replace

from ..openclaw.clone import user_programs
from ..openclaw.clone.source_setup import SourceSetup
from .mock import gateway, snapshot
from .mock.snapshot import Survey


async def run_survey(source: SourceSetup) -> Survey:
    async with AsyncExitStack() as stack:
        connected = await gateway.connect(stack, *await stack.enter_async_context(gateway.launch_copy(source)))
        await connected.open_chat()
        survey = await snapshot.take_survey(connected)
    if source.programs != "off":
        return survey
    with_servers = replace(survey.preflight.facts, mcp_servers=user_programs.list_mcp_servers(source))
    return replace(survey, preflight=replace(survey.preflight, facts=with_servers))
