"""Send one request through the `openai` or the `anthropic` package.

Importing either package takes about a second, so `ModelClient` imports this module only for its first request.
"""

import functools
import ssl
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from ..core.addresses import is_loopback
from ..core.json_access import Json, map_strings
from .errors import ConnectionFailed

MAX_REPLY_BYTES = 16 << 20
_create_tls_context = functools.cache(ssl.create_default_context)


class _BoundedHttpClient(httpx2.AsyncClient):
    """An HTTP client that stops reading a reply at MAX_REPLY_BYTES. The SDKs would read any length."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        body, options["stream"] = bytearray(), True
        async with aclosing(await super().send(request, **options)) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) >= MAX_REPLY_BYTES:
                    break
        response.headers.pop("content-encoding", None)  # The body has been decompressed already.
        return httpx2.Response(response.status_code, headers=response.headers, content=bytes(body), request=request)


def _create_http_client(url: str, headers: dict[str, str]) -> httpx2.AsyncClient:
    parts = urlsplit(url)
    direct = is_loopback(parts.hostname or "") or proxy_bypass(parts.hostname or "")
    headers = {"content-type": "application/json"} | {name.lower(): value.strip() for name, value in headers.items()}
    try:
        return _BoundedHttpClient(
            params=parts.query,
            headers={name.encode(): value.encode(errors="replace") for name, value in headers.items()},
            # httpx's own choice of a proxy would cover loopback, and fails wherever ALL_PROXY names a SOCKS proxy.
            trust_env=False,
            proxy=None if direct else getproxies().get(parts.scheme),
            verify=_create_tls_context(),
            follow_redirects=False,  # A redirect would take the key with it.
            limits=httpx2.Limits(max_connections=None),
        )
    except (ValueError, ImportError, httpx2.InvalidURL):  # The message would quote the proxy's password.
        raise ConnectionFailed(f"{parts.scheme.upper()}_PROXY is not an http(s):// address", billed=False) from None


class Transport:
    """The connections to one server."""

    def __init__(self, url: str, headers: dict[str, str], *, anthropic: bool) -> None:
        self._http, self._anthropic = _create_http_client(url, headers), anthropic
        options: Json = {
            "base_url": url.partition("?")[0].removesuffix("/v1/messages" if anthropic else "/chat/completions"),
            "api_key": "unused",  # An SDK without a key looks for one in the environment. This one is never sent.
            "http_client": self._http,
            "max_retries": 0,  # A retry inside the SDK would be billed without being counted.
            "timeout": None,  # The SDK's limit is for each read. `ModelClient` limits the whole request.
        }
        self._sdk: Any
        self._create: Callable[..., Awaitable[Any]]
        if anthropic:
            import anthropic as anthropic_sdk

            anthropic_client = anthropic_sdk.AsyncAnthropic(**options, open_telemetry=False)
            self._sdk, self._create = anthropic_sdk, anthropic_client.messages.with_raw_response.create
            sdk_headers = list(anthropic_client.default_headers)
        else:
            import openai

            openai_client = openai.AsyncOpenAI(**options)
            self._sdk, self._create = openai, openai_client.chat.completions.with_raw_response.create
            sdk_headers = list(openai_client.default_headers)
        # The SDKs' headers hold what OPENAI_* and ANTHROPIC_* variables say, which is not meant for this server.
        # All of them are left out, and the HTTP client adds the server's own.
        self._omitted_headers = dict.fromkeys([*sdk_headers, "Authorization", "X-Api-Key"], self._sdk.omit)

    async def post(self, body: Json) -> httpx2.Response:
        """Send `body` and return the response, whatever its status."""
        # The SDKs send UTF-8, which cannot hold half a surrogate pair. A model's earlier reply can.
        body = map_strings(body, lambda text: text.encode(errors="replace").decode())
        required = ("model", "messages", "max_tokens") if self._anthropic else ("model", "messages")
        arguments = {name: body.pop(name) for name in required}
        try:
            raw = await self._create(**arguments, extra_body=body, extra_headers=self._omitted_headers)
            return cast(httpx2.Response, raw.http_response)
        except self._sdk.APIStatusError as error:
            return cast(httpx2.Response, error.response)
        except (self._sdk.APIConnectionError, OSError, ValueError, httpx2.InvalidURL) as error:
            cause = error.__cause__ or error  # Only its name is passed on, since its message can quote a header.
            unsent = isinstance(cause, httpx2.ConnectError | httpx2.ProxyError)
            raise ConnectionFailed(type(cause).__name__, billed=not unsent) from None

    async def close(self) -> None:
        await self._http.aclose()
