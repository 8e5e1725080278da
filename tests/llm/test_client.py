import asyncio
import gzip
import json
import os
import socket
import subprocess
import sys
from contextlib import aclosing

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from profiler.llm import errors, transport
from profiler.llm.client import ModelClient, ModelServer, retry
from profiler.llm.requests import Message, ModelSettings, drop_refused_temperature
from tests.support.samples import ROOT

KEY = "sk-own-0123456789"
# Either API's parser finds its own fields in this.
ANSWER = {"choices": [{"message": {"content": "Hi"}}], "content": [{"type": "text", "text": "Hi"}]}
QUESTION = [Message("user", "Hello")]


class Budget:
    def __init__(self, requests=100):
        self.left, self.billed = requests, []

    async def admit(self):
        self.left -= 1
        return self.left >= 0

    def settle(self, reply, *, billed):
        self.billed.append(billed)


async def answer(_):
    return web.json_response(ANSWER)


class Rig:
    """A loopback server that records its requests, and a client for it on one of the two APIs."""

    def __init__(self, anthropic):
        self.anthropic, self.requests, self.budget = anthropic, [], Budget()
        self.path = "/v1/messages" if anthropic else "/v1/chat/completions"
        self.headers = {"x-api-key": KEY} if anthropic else {"authorization": f"Bearer {KEY}"}

    def ask(self, respond=answer, *, messages=QUESTION, origin=str, query="", timeout_s=30, tries=None):
        """`origin` is given the server's address, and returns the one that the client is to call."""

        async def record(request):
            self.requests.append((request, await request.json()))
            return await respond(request)

        async def run():
            async with RawTestServer(record) as server:
                url = origin(f"http://127.0.0.1:{server.port}") + self.path + query
                target = ModelServer(url, self.headers, [KEY], self.anthropic)
                client = ModelClient(target, ModelSettings("m", 99), timeout_s, drop_refused_temperature)
                async with aclosing(client):
                    return await retry(lambda: client.complete(messages, self.budget), tries or {})

        return asyncio.run(run())


@pytest.fixture(params=["openai", "anthropic"])
def rig(request, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return Rig(request.param == "anthropic")


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.mark.parametrize("with_key", [True, False])
def test_nothing_of_the_sdks_variables_is_sent(rig, monkeypatch, closed_port, with_key):
    rig.headers = rig.headers if with_key else {}
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "ORGANIZATION_ID", "PROJECT_ID", "PROFILE"):
        for provider in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{provider}_{name}", "planted")
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_BASE_URL", closed_port)
        names = ("X-Team", "Authorization", "X-Api-Key", "User-Agent", "Content-Type", "Cookie")
        monkeypatch.setenv(f"{provider}_CUSTOM_HEADERS", "\n".join(f"{name}: planted" for name in names))
    rig.headers = rig.headers | {"user-agent": "mine"}
    assert rig.ask().text == "Hi"
    ((request, body),) = rig.requests
    assert "planted" not in f"{request.raw_headers} {request.url} {body}"
    sent = {
        name: request.headers[name] for name in ("authorization", "x-api-key", "user-agent") if name in request.headers
    }
    assert (sent, request.content_type) == (rig.headers, "application/json")


def test_a_conversation_and_the_address_arrive_as_given(rig):
    rig.headers |= {"X-Title": "评测 "}
    roles = ("system", "user", "assistant", "user")
    rig.ask(messages=[Message(role, f"{role}\ud800") for role in roles], query="?api-version=1&a=b&a=c")
    ((request, body),) = rig.requests
    messages = [{"role": role, "content": f"{role}?"} for role in roles]
    expected = {"system": "system?", "messages": messages[1:]} if rig.anthropic else {"messages": messages}
    assert body == {"model": "m", "max_tokens": 99, "temperature": 0, **expected}
    assert (request.path_qs, request.headers["X-Title"]) == (f"{rig.path}?api-version=1&a=b&a=c", "评测")


@pytest.mark.parametrize(
    ("status", "error"), [(408, errors.ServerError), (429, errors.RateLimited), (500, errors.ServerError)]
)
def test_the_sdk_does_not_retry_and_the_error_holds_no_key(rig, status, error):
    async def refuse(_):
        return web.Response(status=status, text=f"No {KEY}", headers={"x-should-retry": "true"})

    with pytest.raises(error) as raised:
        rig.ask(refuse)
    assert (raised.value.detail, len(rig.requests), rig.budget.billed) == (f"HTTP {status} No [redacted]", 1, [False])


def test_each_retry_is_counted_and_none_passes_the_budget(rig):
    async def fail_after_billing(_):
        return web.json_response({"error": {"message": "Gone"}}, headers={"Retry-After": "0"})

    rig.budget = Budget(3)
    with pytest.raises(errors.OverBudget):
        rig.ask(fail_after_billing, tries={errors.ServerError: 9})
    assert (len(rig.requests), rig.budget.billed) == (3, [True] * 3)


def test_a_redirect_is_not_followed(rig):
    async def redirect(_):
        return web.Response(status=307, headers={"Location": "/elsewhere"})

    with pytest.raises(errors.UnknownModel, match="HTTP 307"):
        rig.ask(redirect)
    assert len(rig.requests) == 1


@pytest.mark.parametrize("status", [200, 429, 500])
def test_an_endless_reply_is_cut_off(rig, monkeypatch, status):
    async def endless(request):
        await (response := web.StreamResponse(status=status)).prepare(request)
        while True:
            await response.write(b"x" * 4096)
            await asyncio.sleep(0.001)

    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 10_000)
    with pytest.raises(errors.ModelError, match=f"HTTP {status} xxx"):
        rig.ask(endless, timeout_s=5)


def test_a_compressed_reply_is_read(rig):
    async def compressed(_):
        return web.Response(body=gzip.compress(json.dumps(ANSWER).encode()), headers={"Content-Encoding": "gzip"})

    assert rig.ask(compressed).text == "Hi"


def test_a_reply_that_trickles_is_timed_out_and_counted(rig):
    async def trickle(request):
        await (response := web.StreamResponse()).prepare(request)
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.02)

    with pytest.raises(errors.TimedOut):
        rig.ask(trickle, timeout_s=0.3)
    assert rig.budget.billed == [True]


def test_a_lost_connection_is_billed_only_if_it_was_made(rig, closed_port):
    async def hang_up(request):
        request.transport.close()
        return web.Response()

    for options in ({"origin": lambda _: closed_port}, {"respond": hang_up}):
        with pytest.raises(errors.ConnectionFailed):
            rig.ask(**options)
    assert rig.budget.billed == [False, True]


def test_a_key_that_is_no_valid_header_is_not_quoted(rig):
    rig.headers = {"authorization": f"Bearer {KEY}\n{KEY}"}
    with pytest.raises(errors.ConnectionFailed) as raised:
        rig.ask()
    assert (KEY in raised.value.detail, raised.value.__cause__) == (False, None)


def test_loopback_is_not_proxied(rig, monkeypatch, closed_port):
    monkeypatch.setenv("http_proxy", closed_port)
    assert rig.ask().text == "Hi"


def test_another_host_is_reached_through_the_proxy_even_beside_a_socks_variable(rig, monkeypatch):
    def as_proxy(address):
        monkeypatch.setenv("http_proxy", address)
        monkeypatch.setenv("all_proxy", address.replace("http", "socks5"))
        return "http://model.invalid"

    assert rig.ask(origin=as_proxy).text == "Hi"
    assert rig.requests[0][0].host == "model.invalid"


def test_an_unusable_proxy_is_named_without_its_password(rig, monkeypatch):
    monkeypatch.setenv("http_proxy", "gopher://me:hunter2@127.0.0.1:1")
    with pytest.raises(errors.ConnectionFailed, match=r"^HTTP_PROXY is not an http\(s\):// address$"):
        rig.ask(origin=lambda _: "http://model.invalid")


def test_no_command_imports_an_sdk_before_it_calls_a_model():
    script = """
import sys
from profiler.cli.main import cli
for name in cli.list_commands(None):
    cli.get_command(None, name)
import profiler.suites.agent.judge, profiler.suites.cua.vision_client
print({"openai", "anthropic", "profiler.llm.transport"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "set()\n"
