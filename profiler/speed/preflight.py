"""Find out what can be known about a set-up before any token is spent."""

import platform
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import psutil

from ..core.json_access import get_count, get_string
from ..llm import tokenizer
from ..openclaw.config.tool_policy import UNKNOWN_RULE_KEY
from ..openclaw.events.messages import CLAUDE_CODE, CODEX, OWN_RUNTIME, strip_model_path
from ..openclaw.rpc import facts as gateway_facts
from ..openclaw.rpc import prompt_size
from ..openclaw.rpc.client import Connection
from ..openclaw.rpc.facts import GatewayFacts
from . import prompts
from .measurement import host
from .measurement.prompt_counter import PromptCounter
from .plan import BenchmarkPlan
from .results.schema import (
    BARE,
    COMMAND_CHAIN,
    CONTROL,
    FILE_CHAIN,
    GENERATION,
    REASONING,
    RECOVERY,
    SEARCH,
    TESTS,
    GatewaySetup,
    System,
)
from .token_budget import compute_turn_limit

# The control runs first. If the first subagent is slower only for being first, the cap on the ratio absorbs that.
ROUND_TESTS = (CONTROL, *TESTS)
# This holds for any number of rounds, since even a healthy gateway sometimes takes 1-2 s longer to prepare a turn.
PROBE_TURNS = 3
_MODEL_CALLS = {CONTROL: 1, GENERATION: 1, REASONING: 1, SEARCH: 2, FILE_CHAIN: 4, COMMAND_CHAIN: 3, RECOVERY: 3}
# The share of an ordinary session's prompt that a subagent gets, and the tokens a test adds to the agent's own chat.
_SUBAGENT_SHARE = 0.7
_CHAT_TOKENS_PER_TEST = 800
# These runtimes add a prompt and tools of their own, which OpenClaw's report leaves out.
_RUNTIME_PROMPT_TOKENS = {CLAUDE_CODE: 13_000, CODEX: 3_000}
# Before the first chat, the estimate also lacks many of the tools that another runtime is sent in full.
_MARGIN, _MARGIN_OTHER_RUNTIME = 3, 5


@dataclass(frozen=True)
class MissingTool:
    reason: str
    policy: str | None = None  # The config key that is the cause.


@dataclass(frozen=True)
class Preflight:
    facts: GatewayFacts
    prompt_counter: PromptCounter
    gateway_process: psutil.Process | None
    system: System
    setup: GatewaySetup
    model: str  # The model that is expected to answer.
    prompt_tokens: int  # An estimate.
    is_prompt_outdated: bool = False  # The estimate rests on a chat from before the config was changed.
    # Known once a subagent has run: the model that answered it, and the tools that the gateway says it lacked.
    fallback_model: str | None = None
    subagent_missing_tools: frozenset[str] = frozenset()

    @property
    def model_label(self) -> str:
        return strip_model_path(self.model)

    @property
    def token_counter(self) -> tokenizer.TokenCounter:
        return self.prompt_counter.token_counter

    @property
    def runtime(self) -> str:
        return self.facts.get_runtime(self.model)

    def with_prompt_tokens(self, tokens: int) -> "Preflight":
        return replace(self, prompt_tokens=tokens, is_prompt_outdated=False)

    def find_missing_tool(self, test: str) -> MissingTool | None:
        """Return the reason why the set-up cannot run a test, or None if it can."""
        if test == BARE and self.runtime != OWN_RUNTIME:  # OpenClaw would bypass the runtime and call the provider.
            return MissingTool("other_runtime")
        needed = sorted(prompts.REQUIRED_TOOLS.get(test, set()))
        withheld = dict.fromkeys(self.subagent_missing_tools, UNKNOWN_RULE_KEY) | self.facts.find_withheld_tools(
            self.fallback_model or self.model
        )
        if tool := next((tool for tool in needed if tool in withheld), None):
            return MissingTool(f"lacks_{tool}", withheld[tool])
        # Another runtime reports its own search as a tool. A model's own search leaves no event.
        if "web_search" in needed and self.runtime == OWN_RUNTIME and not self._has_search:
            return MissingTool("native_search" if self.facts.search_provider else "lacks_web_search")
        return None

    @property
    def _has_search(self) -> bool:
        return self.facts.search_provider not in (None, "native")

    @property
    def round_tokens(self) -> float:
        return (
            sum(_MODEL_CALLS[test] for test in ROUND_TESTS if not self.find_missing_tool(test))
            * self.subagent_prompt_tokens
        )

    @property
    def subagent_prompt_tokens(self) -> int:
        return round(self.prompt_tokens * _SUBAGENT_SHARE)

    def estimate_tokens(self, rounds: int, *, by_agent: bool) -> int:
        """Estimate a run's prompt tokens, assuming that neither the model nor the agent makes extra calls."""
        tests = [test for test in ROUND_TESTS if not self.find_missing_tool(test)]
        children = rounds * self.round_tokens
        spawns = rounds * len(tests)
        chat = (spawns + 3) * (
            max(self.prompt_tokens, self.facts.active_chat_tokens) + spawns * _CHAT_TOKENS_PER_TEST / 2
        )
        ordinary = (PROBE_TURNS + 2) * self.prompt_tokens  # The 2 are the warm-up and the follow-up.
        return int(round(children + (chat if by_agent else ordinary), -3))

    def compute_token_limit(self, plan: BenchmarkPlan, *, by_agent: bool) -> int:
        """Return the run's token limit.

        The default leaves room for a model that needs more calls, and for one test in each round that loops.
        """
        margin = _MARGIN if self.runtime == OWN_RUNTIME else _MARGIN_OTHER_RUNTIME
        loops = plan.rounds * compute_turn_limit(self.subagent_prompt_tokens)
        return plan.max_tokens or int(round(margin * self.estimate_tokens(plan.rounds, by_agent=by_agent) + loops, -5))


async def run_preflight(connection: Connection, plan: BenchmarkPlan) -> Preflight:
    counter = tokenizer.TokenCounter()
    facts = await gateway_facts.fetch_facts(connection, plan.agent)
    prompt_counter = PromptCounter(
        facts.workspace_texts, facts.skill_texts, facts.mcp_servers, counter, facts.uses_own_runtime
    )
    endpoint = connection.endpoint
    gateway = host.find_gateway_process(urlsplit(endpoint.url).port if endpoint.is_on_loopback else None)
    return Preflight(
        facts=facts,
        prompt_counter=prompt_counter,
        gateway_process=gateway,
        system=_describe_system(facts, gateway, is_local=endpoint.is_on_loopback),
        setup=GatewaySetup(
            search_provider=facts.search_provider,
            compaction=facts.compaction,
            skills=facts.skills,
            plugins=facts.plugins,
            mcp_servers=facts.mcp_servers,
            workspace_file_bytes=_count_bytes(facts.workspace_texts),
            heartbeat=facts.heartbeat,
            fallbacks=[] if plan.model else [strip_model_path(ref) for ref in facts.list_fallbacks()],
            confirmed_settings=facts.confirmed_settings,
        ),
        model=facts.resolve_alias(plan.model or facts.subagent_model or facts.model),
        prompt_tokens=prompt_counter.count_total(facts.current_prompt) + _RUNTIME_PROMPT_TOKENS.get(facts.runtime, 0),
        is_prompt_outdated=facts.is_prompt_outdated,
    )


async def refresh_preflight(
    connection: Connection, preflight: Preflight, subagent: str, model: str | None
) -> Preflight:
    """Update the pre-flight from the gateway with what is known only after a real subagent has run."""
    missing_tools = await gateway_facts.fetch_missing_tools(connection, subagent)
    if preflight.runtime == CLAUDE_CODE:
        missing_tools -= {"exec", "read"}
    if preflight.facts.search_provider in (None, "auto", "native"):  # Search may then be missing without any policy.
        missing_tools -= {"web_search"}
    fallback = model if model in preflight.setup.fallbacks else None
    preflight = replace(preflight, fallback_model=fallback, subagent_missing_tools=frozenset(missing_tools))
    # A turn makes OpenClaw write a new workspace's templates, and delete BOOTSTRAP.md once a file has been edited.
    texts = (
        await prompt_size.fetch_workspace_texts(connection, preflight.facts.agent) or preflight.facts.workspace_texts
    )
    return replace(
        preflight,
        facts=replace(preflight.facts, workspace_texts=texts),
        prompt_counter=replace(preflight.prompt_counter, files=texts),
        setup=preflight.setup.model_copy(update={"workspace_file_bytes": _count_bytes(texts)}),
    )


def _count_bytes(texts: dict[str, str]) -> dict[str, int]:
    return {name: len(text.encode()) for name, text in sorted(texts.items())}


def _describe_system(facts: GatewayFacts, gateway: psutil.Process | None, *, is_local: bool) -> System:
    """Describe the gateway's machine. Release 2026.5.22 does not report it, so a remote one stays unknown."""
    reported = facts.system_info
    system = System(
        os=get_string(reported, "osLabel") or None,
        arch=get_string(reported, "arch") or None,
        openclaw_version=facts.release.version,
        node_version=get_string(reported, "nodeVersion") or host.query_node_version(gateway),
        skill_count=len(facts.skills) if facts.skills_known else None,
        python_version=platform.python_version(),
        cpu_count=get_count(reported, "cpuCount") or None,
        memory_gb=round(get_count(reported, "memoryTotalBytes") / 2**30) or None,
    )
    if gateway or (is_local and not reported):
        # A custom kernel's suffix can hold a host name.
        system.os, system.arch = f"{platform.system()} {platform.release().split('-')[0]}", platform.machine()
        system.cpu_count, system.memory_gb = psutil.cpu_count(), round(psutil.virtual_memory().total / 2**30)
    return system
