"""Inspect a set-up without spending tokens, by running one turn on a copy of it with a mock model."""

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
from ..speed.findings.finding import TextRef, text_ref
from ..speed.plan import BenchmarkPlan
from ..speed.preflight import Preflight, run_preflight
from ..speed.results.prompt_breakdown import PromptBreakdown

_TIMEOUT_S = 300


@dataclass(frozen=True)
class Survey:
    preflight: Preflight
    breakdown: PromptBreakdown
    tool_chars: dict[str, int]  # The size of each tool whose schema is sent in full.
    skills: list[Json]  # The skills that the model is told of. A `dispatched` one can be used without being read.
    failed_servers: frozenset[str] = frozenset()

    @property
    def caveats(self) -> list[TextRef]:
        """Warn of MCP servers that gave no tools. With tool search on, only the gateway's log shows which failed."""
        silent = {part.name for part in self.breakdown.get_parts("mcp") if not (part.tokens or self.has_tool_search)}
        return (
            [text_ref("mcp_silent", servers=", ".join(names))]
            if (names := sorted(silent | self.failed_servers))
            else []
        )

    @property
    def has_tool_search(self) -> bool:
        return hides_tools(self.tool_chars)

    def get_input_price(self, model: str) -> float | None:
        return self.preflight.facts.describe_model(model).usd_per_million_input


async def run_survey(source: SourceSetup) -> Survey:
    with Simulator(Behaviour(tokens_per_s=1e6, first_token_s=0)) as model:
        written = source.user_config.raw_data
        merged = config_file.deep_merge(written, mock_model.build_settings(written, model.url))
        with gateway_copy.create_copy(source.with_settings(Setting((name,), merged[name]) for name in merged)) as copy:
            async with copy.launch():
                await copy.wait_until_ready()
                async with client.connect(copy.endpoint, DRIVER) as connection:
                    result = await _run_survey_turn(connection, source.agent)
            result = replace(result, failed_servers=copy.read_failed_servers())
    if source.programs != "off":
        return result
    with_servers = replace(result.preflight.facts, mcp_servers=user_programs.list_mcp_servers(source))
    return replace(result, preflight=replace(result.preflight, facts=with_servers))


async def _run_survey_turn(connection: client.Connection, agent: str) -> Survey:
    preflight = await run_preflight(connection, BenchmarkPlan(agent=agent))
    recorder = Recorder(connection, preflight.token_counter)
    await recorder.subscribe()
    greeting = TurnRequest("Hello.", "survey", _TIMEOUT_S, ordinary=True, model=mock_model.MODEL)
    observation = await Sessions(recorder, agent).run(greeting)
    prompt = await prompt_size.fetch_prompt_size(connection, observation.key) or preflight.facts.prompt
    calls = observation.turn.answered_calls
    breakdown = preflight.prompt_counter.build_breakdown(prompt, calls[0].prompt_tokens if calls else None)
    skills = facts.list_visible_skills(await connection.call_or_empty("skills.status", {"agentId": agent}))
    for skill in skills:
        with suppress(OSError):
            skill["dispatched"] = bool(
                re.search(rb"(?m)^command-dispatch:", Path(get_string(skill, "filePath")).read_bytes())
            )
    return Survey(replace(preflight, prompt_tokens=breakdown.total_tokens), breakdown, prompt.tools, skills)
