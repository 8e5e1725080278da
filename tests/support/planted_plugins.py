"""Plugins with known effects on a turn, installed where a user's own would be."""

import json

from profiler.core import writing
from profiler.core.json_access import Json
from tests.support.rig import Rig

ADDED_TEXT = "Always answer in the house style, which is short, kind and exact. " * 60
WAIT_MS = 700
CLOCK = 'api.on("before_prompt_build", () => ({prependSystemContext: `It is ${new Date().toISOString()}.`}))'
ADDS_TEXT = f'api.on("before_prompt_build", () => ({{appendSystemContext: {json.dumps(ADDED_TEXT)}}}))'
HARMLESS = 'api.on("before_prompt_build", () => undefined); api.on("agent_end", () => {})'
# It waits for as many milliseconds as its settings say.
WAITS = 'api.on("before_prompt_build", () => new Promise(done => setTimeout(done, api.pluginConfig?.ms ?? 0)))'


def install_plugin(rig: Rig, name: str, register: str, config: Json | None = None, **manifest: object) -> Json:
    """Write a plugin whose `register(api)` has this body, and return the settings that turn it on."""
    folder = rig.gateway.home / ".openclaw" / "extensions" / name
    package = {"name": name, "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}
    declared = {"id": name, "activation": {"onStartup": True}, "configSchema": {"type": "object"}, **manifest}
    writing.write_atomically(folder / "package.json", json.dumps(package))
    writing.write_atomically(folder / "openclaw.plugin.json", json.dumps(declared))
    writing.write_atomically(folder / "index.js", f'export default {{id: "{name}", register(api) {{ {register} }} }}')
    return {name: {"enabled": True, "hooks": {"allowConversationAccess": True}, "config": config or {}}}


def plant_three_among_ten(rig: Rig) -> Json:
    """`p2` changes the prompt's start on each turn, `p5` adds text, and `p8` waits."""
    entries: Json = {}
    for number in range(10):
        register = {2: CLOCK, 5: ADDS_TEXT, 8: WAITS}.get(number, HARMLESS)
        entries |= install_plugin(rig, f"p{number}", register, {"ms": WAIT_MS} if number == 8 else None)
    return {"plugins": {"entries": entries}}


def install_hook(rig: Rig, name: str, body: str) -> Json:
    """Write a hook of the user's own that runs before each turn, and return the settings that turn it on."""
    folder, metadata = rig.gateway.home / ".openclaw" / "hooks" / name, {"openclaw": {"events": ["agent:bootstrap"]}}
    front = f"---\nname: {name}\ndescription: Planted.\nmetadata: {json.dumps(metadata)}\n---\n"
    writing.write_atomically(folder / "HOOK.md", front)
    writing.write_atomically(folder / "handler.js", f"export default async event => {{ {body} }}")
    return {"hooks": {"internal": {"enabled": True, "entries": {name: {"enabled": True}}}}}
