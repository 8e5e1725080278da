"""Why a test was not passed, and what ran it, in words."""

from ...openclaw.config.tool_policy import UNKNOWN_RULE_KEY
from ...openclaw.events.adapters import KNOWN_RUNTIMES
from ...render.text import Translator, plain
from ..checks import UNKNOWN_POLICY


def reason_text(reason: object, policy: object, say: Translator) -> str:
    if reason is None:
        return ""
    if policy is None:
        return say.of("reason", reason)
    key = "policy.named"
    if policy == UNKNOWN_RULE_KEY:
        key = "policy.unnamed"
    elif policy == UNKNOWN_POLICY:
        key = "policy.refused"
    lacks = "denied_web_search" if reason == "lacks_web_search" else reason
    return say.sentences([say.of("reason", lacks), say(key, key=plain(policy, 120))])


def runtime_text(runtime: str, say: Translator) -> str:
    return say(f"runtime.{runtime}") if runtime in KNOWN_RUNTIMES else say("runtime.unknown", name=plain(runtime, 64))
