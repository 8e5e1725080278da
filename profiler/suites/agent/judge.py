"""Ask a model for a verdict, through any OpenAI-compatible server."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from urllib.parse import urlsplit

from ...core import paths, writing
from ...core.addresses import is_private_host, is_valid_url
from ...core.errors import BadInput
from ...llm import errors
from ...llm.client import ModelClient, ModelServer, retry
from ...llm.prices import look_up_list_prices
from ...llm.replies import ModelReply
from ...llm.requests import Message, ModelSettings, drop_refused_temperature, encode_openai
from ...llm.tokenizer import estimate_tokens
from .. import attempt_totals
from ..budget import SuiteBudget
from ..run_format import AttemptUsage, JudgeVerdict, ScorePart
from . import judge_replies

_PREFIXES = ("CLAWPROF_JUDGE_", "PINCHBENCH_JUDGE_")
_TIMEOUT_S = 300
_SWITCH = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


class _NoScore(errors.ModelError):
    """The model answered, but its reply holds no score."""

    def __init__(self, verdict: JudgeVerdict) -> None:
        super().__init__()
        self.verdict = verdict


_RETRIED_ERRORS = (
    errors.ConnectionFailed,
    errors.TimedOut,
    errors.ServerError,
    errors.RateLimited,
    errors.QuotaExhausted,
    _NoScore,
)


class _VerdictBudget:
    """Counts the requests for one verdict on the suite's budget. Each reserves room for the longest reply."""

    def __init__(
        self, budget: SuiteBudget, worst_case: AttemptUsage, add_price: Callable[[AttemptUsage], AttemptUsage]
    ) -> None:
        self._budget, self._worst_case, self._add_price = budget, add_price(worst_case), add_price
        self.answered: list[AttemptUsage] = []

    async def admit(self) -> bool:
        self._reserved = await self._budget.admit_judge(self._worst_case)
        return self._reserved is not None

    def settle(self, reply: ModelReply | None, *, billed: bool) -> None:
        assert self._reserved is not None
        counted = self._worst_case if billed else AttemptUsage()
        if billed and reply and not reply.error:
            self.answered.append(usage := self._add_price(AttemptUsage(requests=1, **asdict(reply.usage))))
            counted = counted if usage.input_tokens is None else usage
        self._budget.settle_judge(self._reserved, counted)


@dataclass(frozen=True)
class Judge:
    """The model that grades attempts, and how to reach it. The defaults are PinchBench's."""

    model: str = "anthropic/claude-haiku-4.5"
    base_url: str = "https://openrouter.ai/api/v1"
    max_tokens_field: str = "max_completion_tokens"
    max_tokens: int = 2048
    stream: bool = False
    retries: int = 0
    key: str = field(default="", repr=False)
    budget: SuiteBudget = field(default_factory=SuiteBudget, repr=False, compare=False)

    def apply_environment(self, env: Mapping[str, str], budget: SuiteBudget | None = None) -> "Judge":
        """Return a judge in which the environment's variables override these settings."""

        def read_text(name: str, default: object, valid: Callable[[str], object] = bool, expected: str = "") -> str:
            variable = next((prefix + name for prefix in _PREFIXES if env.get(prefix + name, "").strip()), None)
            if variable and not valid(env[variable].strip()):
                raise BadInput("judge_variable", name=variable, expected=expected)
            return env[variable].strip() if variable else str(default)

        def read_integer(name: str, default: int, least: int, most: int) -> int:
            def in_range(text: str) -> bool:
                return text.isdecimal() and len(text) < 9 and least <= int(text) <= most

            return int(read_text(name, default, in_range, f"{least}…{most}"))

        fields = ("max_completion_tokens", "max_tokens")
        url = (
            read_text("BASE_URL", self.base_url, is_valid_url, "http(s)://…")
            .rstrip("/")
            .removesuffix("/chat/completions")
        )
        return Judge(
            model=read_text("MODEL", self.model),
            base_url=url,
            max_tokens_field=read_text(
                "MAX_TOKENS_FIELD", self.max_tokens_field, fields.__contains__, " | ".join(fields)
            ),
            max_tokens=read_integer("MAX_TOKENS", self.max_tokens, 1, 1_000_000),
            stream=_SWITCH[
                read_text("STREAM", self.stream, lambda text: text.lower() in _SWITCH, "true | false").lower()
            ],
            retries=read_integer("RETRIES", self.retries, 0, 20),
            # OpenRouter's key goes to OpenRouter alone.
            key=read_text("API_KEY", env.get("OPENROUTER_API_KEY", "").strip() if url == Judge.base_url else ""),
            budget=budget or self.budget,
        )

    @property
    def usable(self) -> bool:
        return bool(self.key) or is_private_host(urlsplit(self.base_url).hostname or "")

    def asks_like(self, other: "Judge") -> bool:
        return replace(self, key="", retries=0, stream=False) == other

    async def ask(self, system: str, user: str, read: Callable[[str], ScorePart] = judge_replies.read) -> JudgeVerdict:
        """Return the cached verdict on this request, or else ask the model. A failure is a verdict without a score."""
        messages = [*([Message("system", system)] if system else []), Message("user", user)]
        settings = ModelSettings(self.model, self.max_tokens, self.max_tokens_field)
        digest = hashlib.sha256(json.dumps([self.base_url, encode_openai(settings, messages)]).encode()).hexdigest()
        cache_file = paths.get_cache_dir() / "verdicts" / f"{digest}.json"
        with suppress(OSError, ValueError):
            return JudgeVerdict.model_validate_json(cache_file.read_bytes()).model_copy(
                update={"cached": True, "usage": AttemptUsage()}
            )
        if not self.usable:
            return JudgeVerdict(model=self.model, problem="judge_no_key")
        verdict = await self._request_verdict(replace(settings, stream=self.stream), messages, read)
        if verdict.score is not None:
            with suppress(BadInput, ValueError):  # A cache that cannot be written costs only a second request.
                writing.write_atomically(cache_file, verdict.model_dump_json(), private=True)
        return verdict

    async def _request_verdict(
        self, settings: ModelSettings, messages: list[Message], read: Callable[[str], ScorePart]
    ) -> JudgeVerdict:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        server = ModelServer(f"{self.base_url}/chat/completions", headers, [self.key])
        client = ModelClient(server, settings, _TIMEOUT_S, drop_refused_temperature)
        prompt_tokens = sum(estimate_tokens(message.text) for message in messages)
        worst_case = AttemptUsage(input_tokens=prompt_tokens, output_tokens=self.max_tokens)
        budget = _VerdictBudget(self.budget, worst_case, self.add_price)

        async def try_once() -> JudgeVerdict:
            reply = await client.complete(messages, budget)
            verdict = JudgeVerdict(**dict(read(reply.text if reply.text.strip() else reply.reasoning)))
            if verdict.score is None:
                raise _NoScore(verdict)
            return verdict

        try:
            verdict = await retry(try_once, dict.fromkeys(_RETRIED_ERRORS, self.retries + 1))
        except _NoScore as error:
            verdict = error.verdict
        except errors.OverBudget:
            verdict = JudgeVerdict(problem="judge_over_limit")
        except errors.ModelError as error:
            verdict = JudgeVerdict(problem="judge_failed", notes=error.detail[:300] or type(error).__name__)
        finally:
            await client.aclose()
        return verdict.model_copy(update={"model": self.model, "usage": attempt_totals.total(budget.answered)})

    def add_price(self, usage: AttemptUsage) -> AttemptUsage:
        """Add the model's list price, unless the server is local or reports a cost itself, as OpenRouter does."""
        if usage.cost_usd or is_private_host(urlsplit(self.base_url).hostname or ""):
            return usage
        reference = f"openrouter/{self.model}" if self.base_url == Judge.base_url else self.model
        provider, _, name = reference.partition("/")
        return usage.model_copy(update={"cost_usd": usage.compute_cost(look_up_list_prices(provider, name))})


# clawprof's own suites ask this one.
DEFAULT_JUDGE = Judge(model="google/gemini-3.1-pro-preview", max_tokens=8192)
