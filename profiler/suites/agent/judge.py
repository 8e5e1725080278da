"""Ask a model for a verdict, through any OpenAI-compatible server."""

import asyncio
import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

import aiohttp

from ...core import paths, writing
from ...core.addresses import is_address, is_loopback, is_nearby
from ...core.errors import BadInput
from ...core.json_access import Json
from ...core.redaction import redacted
from ...llm.errors import classify
from ...llm.prices import list_prices
from ...llm.tokenizer import by_bytes
from .. import attempt_totals, completions
from ..budget import SuiteBudget
from ..run_format import AttemptUsage, JudgeVerdict, ScorePart
from . import judge_replies

_PREFIXES = ("CLAWPROF_JUDGE_", "PINCHBENCH_JUDGE_")
_TIMEOUT_S = 300
_SWITCH = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


class _Failed(Exception):
    def __init__(self, detail: str, *, lasting: bool = False, billed: bool = False) -> None:
        super().__init__(detail)
        self.lasting, self.billed = lasting, billed


@dataclass(frozen=True)
class Judge:
    """The defaults are PinchBench's."""

    model: str = "anthropic/claude-haiku-4.5"
    base_url: str = "https://openrouter.ai/api/v1"
    max_tokens_field: str = "max_completion_tokens"
    max_tokens: int = 2048
    stream: bool = False
    retries: int = 0
    key: str = field(default="", repr=False)
    budget: SuiteBudget = field(default_factory=SuiteBudget, repr=False, compare=False)

    def configured(self, env: Mapping[str, str], budget: SuiteBudget | None = None) -> "Judge":
        """With whatever the variables set in place of these defaults."""

        def given(name: str, default: object, valid: Callable[[str], object] = bool, expected: str = "") -> str:
            variable = next((prefix + name for prefix in _PREFIXES if env.get(prefix + name, "").strip()), None)
            if variable and not valid(env[variable].strip()):
                raise BadInput("judge_variable", name=variable, expected=expected)
            return env[variable].strip() if variable else str(default)

        def whole(name: str, default: int, least: int, most: int) -> int:
            def in_range(text: str) -> bool:
                return text.isdecimal() and len(text) < 9 and least <= int(text) <= most

            return int(given(name, default, in_range, f"{least}…{most}"))

        fields = ("max_completion_tokens", "max_tokens")
        url = given("BASE_URL", self.base_url, is_address, "http(s)://…").rstrip("/").removesuffix("/chat/completions")
        return Judge(
            model=given("MODEL", self.model),
            base_url=url,
            max_tokens_field=given("MAX_TOKENS_FIELD", self.max_tokens_field, fields.__contains__, " | ".join(fields)),
            max_tokens=whole("MAX_TOKENS", self.max_tokens, 1, 1_000_000),
            stream=_SWITCH[given("STREAM", self.stream, lambda text: text.lower() in _SWITCH, "true | false").lower()],
            retries=whole("RETRIES", self.retries, 0, 20),
            # OpenRouter's key goes to OpenRouter alone.
            key=given("API_KEY", env.get("OPENROUTER_API_KEY", "").strip() if url == Judge.base_url else ""),
            budget=budget or self.budget,
        )

    @property
    def usable(self) -> bool:
        return bool(self.key) or is_nearby(urlsplit(self.base_url).hostname or "")

    @property
    def official(self) -> bool:
        return replace(self, key="", retries=0, stream=False) == Judge()

    async def ask(self, system: str, user: str, read: Callable[[str], ScorePart] = judge_replies.read) -> JudgeVerdict:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": self.model, "messages": messages, "temperature": 0, self.max_tokens_field: self.max_tokens}
        digest = hashlib.sha256(json.dumps([self.base_url, body]).encode()).hexdigest()
        kept = paths.cache() / "verdicts" / f"{digest}.json"
        with suppress(OSError, ValueError):
            return JudgeVerdict.model_validate_json(kept.read_bytes()).model_copy(
                update={"cached": True, "usage": AttemptUsage()}
            )
        if not self.usable:
            return JudgeVerdict(model=self.model, problem="judge_no_key")
        verdict = await self._tried(body, read)
        if verdict.score is not None:
            with suppress(BadInput, ValueError):  # A cache that cannot be written costs only a second request.
                writing.replace(kept, verdict.model_dump_json(), private=True)
        return verdict

    async def _tried(self, body: Json, read: Callable[[str], ScorePart]) -> JudgeVerdict:
        spent: list[AttemptUsage] = []
        prompt_tokens = sum(by_bytes(message["content"]) for message in body["messages"])
        for tried in range(self.retries + 1):
            await asyncio.sleep(tried and min(2 ** (tried - 1), 30))
            most = self._priced(AttemptUsage(input_tokens=prompt_tokens, output_tokens=self.max_tokens))
            if (reserved := await self.budget.admit_judge(most)) is None:
                verdict = JudgeVerdict(problem="judge_over_limit")
                break
            counted = AttemptUsage()
            try:
                text, usage = await self._request(body)
                spent.append(usage := self._priced(usage))
                counted = usage if usage.input_tokens is not None else most
                verdict = JudgeVerdict(**dict(read(redacted(text, [self.key]))))
            except _Failed as failure:
                verdict = JudgeVerdict(problem="judge_failed", notes=redacted(str(failure), [self.key])[:300])
                counted = most if failure.billed else counted
                if failure.lasting:
                    break
            finally:
                self.budget.settle_judge(reserved, counted)
            if verdict.score is not None:
                break
        return verdict.model_copy(update={"model": self.model, "usage": attempt_totals.total(spent)})

    def _priced(self, usage: AttemptUsage) -> AttemptUsage:
        """OpenRouter says what a verdict cost. The list price stands in where the judge's model has one."""
        on_openrouter = self.base_url == Judge.base_url
        provider, _, name = f"{'openrouter/' * on_openrouter}{self.model}".partition("/")
        if usage.cost_usd or is_nearby(urlsplit(self.base_url).hostname or ""):
            return usage
        return usage.model_copy(update={"cost_usd": usage.priced(list_prices(provider, name))})

    async def _request(self, body: Json) -> tuple[str, AttemptUsage]:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        direct, timeout = is_loopback(urlsplit(self.base_url).hostname or ""), aiohttp.ClientTimeout(_TIMEOUT_S)
        body = body | ({"stream": True} if self.stream else {})
        try:
            async with (
                aiohttp.ClientSession(trust_env=not direct, timeout=timeout) as http,
                http.post(f"{self.base_url}/chat/completions", json=body, headers=headers) as response,
            ):
                text = redacted(await completions.body_of(response), [self.key], is_error=not response.ok)
        except (aiohttp.ClientError, asyncio.TimeoutError, ValueError) as error:
            raise _Failed(type(error).__name__, billed=not isinstance(error, aiohttp.ClientConnectorError)) from None
        if response.status in (400, 422) and "temperature" in text and "temperature" in body:  # A reasoning model.
            return await self._request({key: value for key, value in body.items() if key != "temperature"})
        if not response.ok:
            lasting = classify(text, response.status).kind not in ("server", "rate_limit", "stalled")
            raise _Failed(f"HTTP {response.status} {' '.join(text.split())}", lasting=lasting)
        reply = completions.from_openai(text)
        if reply.error:
            raise _Failed(reply.error, billed=True)
        return reply.text if reply.text.strip() else reply.reasoning, reply.usage
