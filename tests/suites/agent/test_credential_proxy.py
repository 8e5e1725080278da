import asyncio
import json
import ssl

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer

from profiler.core.redaction import redact
from profiler.openclaw.config.model_resolution import ApiKey
from profiler.suites.agent.credential_proxy import CredentialProxy
from tests.support.https_proxy import https_proxy

KEY = "sk-real-0123456789"


def run_with_proxy(work):
    """Returns what `work` does, and the keys that reached the server."""
    received = []

    async def echo(request):
        received.append(request.headers["X-Key"])
        return web.Response(status=401, text=f"Wrong: {received[-1]}")

    async def run():
        app = web.Application()
        app.router.add_post("/v1/chat", echo)
        async with TestServer(app) as server, CredentialProxy() as proxy, aiohttp.ClientSession() as http:
            return await work(server, proxy, http)

    return asyncio.run(run()), received


def test_the_settings_hold_a_stand_in_and_the_server_gets_the_key():
    async def work(server, proxy, http):
        settings = await proxy.hide_keys({"baseUrl": str(server.make_url("/v1")), "apiKey": ApiKey(KEY)})
        answer = await http.post(f"{settings['baseUrl']}/chat", headers={"X-Key": settings["apiKey"]})
        return KEY in json.dumps(settings), answer.status, await answer.text()

    assert run_with_proxy(work) == ((False, 401, "Wrong: [redacted]"), [KEY])


def test_a_key_goes_to_one_host_only(tmp_path, monkeypatch):
    async def work(server, proxy, http):
        bound = await proxy.hide_keys({"baseUrl": "https://model.example.com/v1", "apiKey": ApiKey(KEY)})
        free = await proxy.hide_keys(ApiKey("search-0123456789"))
        trust = ssl.create_default_context(cadata=proxy.authority.certificate.decode())
        with https_proxy(server.port, tmp_path) as (env, _):
            monkeypatch.setenv("https_proxy", env["HTTPS_PROXY"])
            aiohttp.connector._SSL_CONTEXT_VERIFIED.load_verify_locations(env["SSL_CERT_FILE"])
            for host, key in (
                ("thief", bound["apiKey"]),
                ("model", bound["apiKey"]),
                ("search", free),
                ("thief", free),
            ):
                url = f"https://{host}.example.com/v1/chat"
                await http.post(url, headers={"X-Key": key}, proxy=proxy.env["HTTPS_PROXY"], ssl=trust)
        return bound["baseUrl"], [bound["apiKey"], KEY, "search-0123456789", free]

    (address, expected), received = run_with_proxy(work)
    assert (address, received) == ("https://model.example.com/v1", expected)


def test_a_key_that_is_an_ordinary_word_is_not_cut_out_of_answers():
    assert redact(f"anything but {KEY}", ["anything", f"Bearer {KEY}", ""]) == "anything but [redacted]"
    assert redact("Wrong key: hunter2", ["hunter2"], is_error=True) == "Wrong key: [redacted]"
