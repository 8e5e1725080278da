"""Rebuild system prompts and tools, which OpenClaw does not store, by having a private copy send them to a mock."""

import asyncio
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...core.errors import Unavailable
from ...core.json_access import get_dict, get_dicts, get_string, map_strings
from ...openclaw.clone import confinement, gateway_copy, mock_route, user_programs
from ...openclaw.clone.gateway_copy import GatewayCopy
from ...openclaw.clone.source_setup import SourceSetup
from ...openclaw.config.config_file import Config
from ...openclaw.events.messages import CODEX
from ...openclaw.gateway import provision
from ...openclaw.rpc import client, plain_turns
from ...openclaw.rpc.identity import DRIVER
from ...simulator.behaviour import Behaviour
from ...simulator.chat import Reply
from ...simulator.server import Simulator
from .sample import Prompt, PromptSource, Sample

_TURN_TIMEOUT_S = 300


def _prepare_setup(user: Config, installation: provision.Installation, source: PromptSource) -> SourceSetup:
    setup = SourceSetup(user, source.agent, installation, runs_hooks=True)
    if source.runtime == CODEX:  # Its one tool takes a script, and the transcript has only the calls inside that.
        setup = mock_route.use_own_runtime(setup, source.model)
    elif source.model.partition("/")[2] != setup.models[0].partition("/")[2]:
        setup = mock_route.use_model(setup, source.model)
    return setup if confinement.can_confine(setup) else replace(setup, programs="off", runs_hooks=False)


async def _capture(copy: GatewayCopy, model: Simulator, source: PromptSource, package_root: str | None) -> Prompt:
    marker, make_key = uuid.uuid4().hex, plain_turns.make_job_key if source.is_job else plain_turns.make_chat_key
    async with client.connect(copy.endpoint, DRIVER) as connection:
        key = make_key(source.agent)
        error = await plain_turns.run_without_channel(connection, key, marker, _TURN_TIMEOUT_S, light=source.is_light)
    if not (served := [call for call in model.served if marker in call.request.prompt]):
        raise Unavailable("mock_not_called", reason=error[:300] or "–")
    request = max(served, key=lambda call: call.prompt_tokens).request  # A smaller one asks for the chat's title.
    tools = [
        {name: get_string(tool, name) for name in ("name", "description")}
        | {"parameters": get_dict(tool, "parameters") or {"type": "object", "properties": {}}}
        for tool in (get_dict(listed, "function") for listed in get_dicts(request.chat, "tools"))
    ]
    content = {"system": "\n\n".join(request.get_texts("system", "developer")), "tools": tools}
    lacks_plugins = copy.setup.programs == "off" and bool(user_programs.find_program_names(copy.setup))
    restored = map_strings(content, lambda text: copy.restore_paths(text, package_root))
    return Prompt(**restored, lacks_plugins=lacks_plugins)


async def capture_prompts(
    user: Config, sample: Sample, sources: Sequence[PromptSource], announce: Callable[[str], None]
) -> dict[str, Prompt]:
    """Start one copy for each agent and model. The user's own model is never called."""
    installation = await asyncio.to_thread(provision.install_openclaw, sample.openclaw, announce)
    by_copy, found = defaultdict(list), dict[str, Prompt]()
    for source in {source.key: source for source in sources}.values():
        by_copy[source.agent, source.model, source.runtime].append(source)
    for alike in by_copy.values():
        setup = _prepare_setup(user, installation, alike[0])
        with (
            Simulator(Behaviour(tokens_per_s=1e6, first_token_s=0, script=lambda _: Reply("OK"))) as model,
            gateway_copy.create_copy(replace(setup, mock_url=model.url)) as copy,
        ):
            async with copy.launch():
                await copy.wait_until_ready()
                found |= {source.key: await _capture(copy, model, source, sample.package_root) for source in alike}
    return found
