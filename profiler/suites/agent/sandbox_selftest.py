"""A gateway's first turn runs on a model of our own. It pays for the slow start, and proves the confinement."""

from ...core.errors import Unavailable
from ...openclaw.events.turn_builder import Observation
from ...simulator.behaviour import Behaviour
from ...simulator.chat import Reply, Request
from .sandbox.command_sandbox import MARK


def _reply(request: Request) -> Reply:
    if request.get_texts("tool") or not (asked := request.match(r"Read (.+)")):
        return Reply("Done.")
    return Reply(calls=(("exec", {"command": f"printenv {MARK}", "yieldMs": 60_000}), ("read", {"path": asked[1]})))


def build_behaviour() -> Behaviour:
    return Behaviour(tokens_per_s=1e6, first_token_s=0, script=_reply)


def build_message(state: str) -> str:
    return f"Read {state}/openclaw.json"


def verify(seen: Observation, version: str) -> None:
    """Refuse a release whose tools work in another way, so that it is not run unconfined."""
    outputs = {tool.name: tool.output for tool in seen.tools}
    outputs |= {str(m.get("toolName")): str(m.get("content")) for m in seen.messages if m.get("toolName") == "read"}
    held = {"exec": outputs.get("exec", "").strip() == "1", "read": "outside the sandbox" in outputs.get("read", "")}
    if failed := [tool for tool, holds in held.items() if not holds]:
        raise Unavailable("not_confined", version=version, tools=", ".join(failed))
