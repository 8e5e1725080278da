"""A look at a set-up that costs nothing: a copy of it takes one turn with a model of our own."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.json_access import Json, get_string
from ..core.turn import hides_tools
from ..openclaw.clone import gateway_copy, user_programs
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import config_file, mock_model
from ..openclaw.config.setting import Setting
from ..openclaw.rpc import client, facts, prompt_size
from ..openclaw.rpc.identity import DRIVER
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.sessions import Sessions
from ..openclaw.rpc.turn_request import TurnRequest
from ..simulator.behaviour import Behaviour
from ..simulator.server import Simulator
from ..speed import preflight
from ..speed.findings.finding import TextRef, line
from ..speed.plan import BenchmarkPlan
from ..speed.preflight import Preflight
from ..speed.results.prompt_breakdown import PromptBreakdown

_TIMEOUT_S = 300


@dataclass(frozen=True)
class Survey:
    checked: Preflight
    bill: PromptBreakdown
    tool_chars: dict[str, int]  # Of the tools whose schemas are sent in full.
    skills: list[Json]  # Those that the model is told of. A `dispatched` one can be used without being read.
    failed_servers: frozenset[str] = frozenset()

    @property
    def caveats(self) -> list[TextRef]:
        """Behind tool search, only the gateway's log tells a server that failed to start from one that did."""
        silent = {part.name for part in self.bill.of("mcp") if not (part.tokens or self.searches_tools)}
        return [line("mcp_silent", servers=", ".join(names))] if (names := sorted(silent | self.failed_servers)) else []

    @property
    def searches_tools(self) -> bool:
        return hides_tools(self.tool_chars)

    def price(self, model: str) -> float | None:
        return self.checked.facts.describe_model(model).usd_per_million_input


async def survey(original: SourceSetup) -> Survey:
    with Simulator(Behaviour(tokens_per_s=1e6, first_token_s=0)) as model:
        written = original.user.written
        joined = config_file.merged(written, mock_model.settings(written, model.url))
        with gateway_copy.made(original.changed(Setting((name,), joined[name]) for name in joined)) as made:
            async with made.launched():
                await made.ready()
                async with client.connect(made.endpoint, DRIVER) as connection:
                    seen = await _look(connection, original.agent)
            seen = replace(seen, failed_servers=made.failed_servers())
    if original.programs != "off":
        return seen
    known = replace(seen.checked.facts, mcp_servers=user_programs.mcp_servers(original))
    return replace(seen, checked=replace(seen.checked, facts=known))


async def _look(connection: client.Connection, agent: str) -> Survey:
    checked = await preflight.check(connection, BenchmarkPlan(agent=agent))
    recorder = Recorder(connection, checked.counter)
    await recorder.subscribe()
    greeting = TurnRequest("Hello.", "survey", _TIMEOUT_S, ordinary=True, model=mock_model.MODEL)
    seen = await Sessions(recorder, agent).run(greeting)
    prompt = await prompt_size.of_session(connection, seen.key) or checked.facts.prompt
    bill = checked.ledger.bill(prompt, seen.turn.answered[0].prompt_tokens if seen.turn.answered else None)
    skills = facts.visible_skills(await connection.ask("skills.status", {"agentId": agent}))
    for skill in skills:
        with suppress(OSError):
            skill["dispatched"] = bool(
                re.search(rb"(?m)^command-dispatch:", Path(get_string(skill, "filePath")).read_bytes())
            )
    return Survey(replace(checked, prompt_tokens=bill.total_tokens), bill, prompt.tools, skills)
