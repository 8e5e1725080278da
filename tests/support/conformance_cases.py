"""What providers and configs do to the figures: the rows of the conformance matrix, and the right result of each."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from profiler.core.json_access import Json
from profiler.simulator import answers
from profiler.simulator.behaviour import Behaviour, SimulatedUsage
from profiler.simulator.chat import Reply, Request, Script
from tests.support.rig import Rig

SPEED, WAIT_S, REASONING = 100, 0.3, 150
USUAL = Behaviour(tokens_per_s=SPEED, first_token_s=WAIT_S, search_s=0.1)
EVERY_SETUP = ("completions", "responses", "anthropic", "gemini", "ollama", "claude-5", "codex", "claude-code")


@dataclass(frozen=True)
class Case:
    setups: tuple[str, ...]
    behaviour: Callable[[], Behaviour] = lambda: replace(USUAL)
    findings: tuple[str, ...] = ()  # Exactly these.
    settings: Callable[[Rig], Json] | None = None  # A case that has any gets a gateway of its own.
    # The set-ups on which the decode speed may be null, with its reason.
    decode_unknown: tuple[str, ...] = ()
    counted_by_us: bool = False  # The output count is an estimate.
    prompt_estimated: bool = False
    skipped: dict[int, str] = field(default_factory=dict)  # Tests, with the policy that must be named.
    model: str = ""  # The end of the name that the report must give.
    source: str = ""  # The public report that it re-creates.


def _model(**switches: object) -> Callable[[], Behaviour]:
    return lambda: replace(USUAL, **switches)  # type: ignore[arg-type]


def _reasons(shown: str, **more: object) -> Callable[[], Behaviour]:
    return _model(reasoning_tokens=REASONING, reasoning_shown=shown, **more)


def _misreports(change: Callable[[SimulatedUsage], dict[str, int]]) -> Callable[[], Behaviour]:
    return _model(misreport=lambda usage: replace(usage, **change(usage)))


def _thinks_about_questions(request: Request) -> Reply:
    """As a model with adaptive thinking: a greeting or a tool call needs none."""
    reply = answers.answer_benchmark(request)
    return replace(reply, reasoning_tokens=2 * REASONING if len(reply.text) > 60 else 0)


def _fails_first(failure: Reply, times: int = 1) -> Callable[[], Behaviour]:
    """The first tries at Tests 1 and 2."""

    def behaviour() -> Behaviour:
        left = {"量子纠缠": [0] + [1] * times, "水池": [1] * times}  # The control asks about entanglement first.

        def script(request: Request) -> Reply:
            cue = next((cue for cue in left if left[cue] and request.match(cue)), None)
            return failure if cue and left[cue].pop(0) else answers.answer_benchmark(request)

        return replace(USUAL, script=script)

    return behaviour


def _second_provider(rig: Rig) -> Json:
    model = {"id": "other", "name": "other", "contextWindow": 128_000}
    entry = {"baseUrl": f"{rig.model.url}/v1", "apiKey": "unused", "api": "openai-completions", "models": [model]}
    return {"models": {"providers": {"second": entry}}}


def _thinking_on(rig: Rig) -> Json:
    settings = _with({"model": {"primary": "second/other"}, "thinkingDefault": "low"})(rig)
    settings["models"]["providers"]["second"]["models"][0]["reasoning"] = True
    return settings


def _with(agents: Json, **more: Json) -> Callable[[Rig], Json]:
    return lambda rig: _second_provider(rig) | {"agents": {"defaults": agents}} | more


def _other(script: Script = answers.answer_benchmark, **switches: float) -> Callable[[], Behaviour]:
    return lambda: replace(USUAL, models={"other": replace(USUAL, script=script, **switches)})  # type: ignore[arg-type]


_HIDDEN = ("hidden_reasoning",)
_WRONG = ("wrong_counts",)
CASES = {
    "plain": Case(EVERY_SETUP),
    "reasoning shown": Case(("anthropic", "claude-code"), _reasons("all"), _HIDDEN, source="vllm-project/guidellm#737"),
    "reasoning sent unasked": Case(
        ("completions",), _reasons("all"), ("held_back", *_HIDDEN), decode_unknown=("completions",)
    ),
    "reasoning dropped by OpenClaw": Case(("ollama",), _reasons("all"), _HIDDEN, decode_unknown=("ollama",)),
    "reasoning asked for": Case(("completions",), _reasons("all"), _HIDDEN, _thinking_on),
    "reasoning hidden": Case(
        EVERY_SETUP,
        _reasons("none"),
        _HIDDEN,
        decode_unknown=("gemini", "ollama"),
        source="anthropics/claude-code#77981",
    ),
    "reasoning summarised": Case(
        ("anthropic", "gemini"), _reasons("summary"), _HIDDEN, decode_unknown=("gemini",), source="awslabs/llmeter#99"
    ),
    "summary comes late": Case(
        ("responses", "codex"), _reasons("late_summary"), _HIDDEN, source="chenyme/grok2api#949"
    ),
    "only questions get reasoning": Case(
        ("anthropic", "gemini"),
        _model(reasoning_shown="none", script=_thinks_about_questions),
        _HIDDEN,
        decode_unknown=("gemini",),
    ),
    "reasoning beside the output count": Case(
        ("completions",),
        _reasons("none", reasoning_counted="outside"),
        _HIDDEN,
        source="UKGovernmentBEIS/inspect_ai#5528",
    ),
    "reasoning in think tags": Case(
        ("completions",), _reasons("think_tags", reasoning_counted="merged"), _HIDDEN, decode_unknown=("completions",)
    ),
    "large chunks": Case(("gemini",), _model(tokens_per_chunk=20), source="ai-dynamo/aiperf#1279"),
    "stall, then a flush": Case(
        ("completions",), _model(buffered=range(10, 120)), source="gsanhueza/pi-token-speed#12"
    ),
    "opens with a flush": Case(("responses",), _model(buffered=range(70))),
    "a little hidden reasoning": Case(
        ("responses", "anthropic"),
        _model(reasoning_tokens=40, reasoning_shown="none"),
        _HIDDEN,
        source="duolahypercho/codex-router#625",
    ),
    "slow start, then hidden reasoning": Case(
        ("responses",),
        _reasons("none", first_token_s=2.2),
        (*_HIDDEN, "slow_first_token"),
        source="duolahypercho/codex-router#195",
    ),
    "running totals added up": Case(
        ("gemini",),
        _misreports(lambda u: {"output": u.output * (u.output + 1) // 2}),
        _WRONG,
        counted_by_us=True,
        source="langchain-ai/langchainjs#8694",
    ),
    "prompt counted as output": Case(
        ("responses",),
        _misreports(lambda u: {"output": u.output + u.prompt}),
        _WRONG,
        counted_by_us=True,
        source="MiXaiLL76/auto_ai_router#51",
    ),
    "no prompt count once cached": Case(
        ("ollama",),
        _misreports(lambda u: {"prompt": 0 if u.cached else u.prompt}),
        prompt_estimated=True,
        source="ollama/ollama#3427",
    ),
    "whole prompt counted twice": Case(
        ("anthropic",),
        _misreports(lambda u: {"prompt": 2 * u.prompt, "cached": u.prompt}),
        _WRONG,
        prompt_estimated=True,
        source="jundot/omlx#1487",
    ),
    "not streamed": Case(
        ("completions",), _model(lump=True, tokens_per_s=60), ("no_streaming",), decode_unknown=("completions",)
    ),
    "no usage": Case(("completions",), _model(reports_usage=False), counted_by_us=True, prompt_estimated=True),
    "output tripled": Case(
        ("completions", "anthropic"), _misreports(lambda u: {"output": 3 * u.output}), _WRONG, counted_by_us=True
    ),
    "output count stuck at one": Case(("anthropic",), _misreports(lambda _: {"output": 1}), _WRONG, counted_by_us=True),
    "prompt cut": Case(
        ("ollama", "completions"),
        _model(keeps_prompt_tokens=2050),
        ("prompt_cut",),
        prompt_estimated=True,
        source="ollama/ollama#17889",
    ),
    "only a chat's prompt cut": Case(
        ("ollama",), _model(keeps_prompt_tokens=10_500), ("prompt_cut",), prompt_estimated=True
    ),
    "cached tokens left out": Case(
        ("ollama",),
        _misreports(lambda u: {"prompt": u.prompt - u.cached}),
        _WRONG,
        prompt_estimated=True,
        source="ollama/ollama#16428",
    ),
    "prompt tripled": Case(
        ("responses",),
        _misreports(lambda u: {"prompt": 3 * u.prompt, "cached": 3 * u.cached}),
        _WRONG,
        prompt_estimated=True,
    ),
    "cached tokens counted twice": Case(
        ("anthropic",),
        _misreports(lambda u: {"prompt": u.prompt + u.cached}),
        _WRONG,
        prompt_estimated=True,
        source="MAXeaglet/commandcode-proxy#25",
    ),
    "router": Case(("responses", "completions"), _model(answers_as="vendor/picked"), model="vendor/picked"),
    "rate limited": Case(("completions", "responses", "claude-code"), _fails_first(Reply(status=429), 2), ("retries",)),
    "reply breaks off": Case(("anthropic",), _fails_first(Reply("Half of a reply", breaks_off=True)), ("retries",)),
    "primary fails": Case(
        ("completions",),
        _other(lambda _: Reply(status=503)),
        ("failing_primary",),
        _with({"model": {"primary": "second/other", "fallbacks": ["relay/steady"]}}),
        model="relay/steady",
        source="openclaw/openclaw#52383",
    ),
    "subagents on a slow model": Case(
        ("completions",),
        _other(first_token_s=2.5),
        ("slow_first_token",),
        _with({"subagents": {"model": "second/other"}}),
        model="second/other",
        source="openclaw/openclaw#58822",
    ),
    "subagents' provider has no tools": Case(
        ("completions",),
        settings=_with(
            {"subagents": {"model": "second/other"}}, tools={"byProvider": {"second": {"profile": "minimal"}}}
        ),
        skipped=dict.fromkeys((3, 4, 5, 6), "tools.byProvider.second.profile"),
    ),
    "commands need approval": Case(
        ("completions",),
        settings=lambda _: {"tools": {"exec": {"mode": "ask"}}},
        skipped=dict.fromkeys((4, 5), "tools.exec.mode"),
    ),
}
