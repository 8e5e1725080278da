"""A chat client on a real gateway, which sees what a phone would: the reply's text and its attachments."""

import time
import urllib.request
import uuid
from dataclasses import dataclass

from profiler.core.json_access import Json, get_dict, get_dicts, get_string
from profiler.openclaw.events.tools import extract_text
from tests.support.rig import Rig


@dataclass(frozen=True)
class Received:
    text: str
    files: list[bytes]


def _download(rig: Rig, url: str) -> bytes:
    token = get_string(rig.gateway.endpoint.config.data, "gateway", "auth", "token")
    request = urllib.request.Request(
        f"http://127.0.0.1:{rig.gateway.port}{url}", None, {"Authorization": f"Bearer {token}"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return bytes(response.read())


def _list_urls(message: Json) -> list[str]:
    parts = (get_dict(part, "attachment") or part for part in get_dicts(message, "content"))
    return [url for part in parts if (url := get_string(part, "url"))]


def send(rig: Rig, message: str, key: str) -> Received:
    """Send a message, and wait until the reply has an attachment, or for 30 s after the turn."""
    run_id = str(uuid.uuid4())
    rig.call("chat.send", message=message, sessionKey=key, idempotencyKey=run_id)
    rig.call("agent.wait", runId=run_id, timeoutMs=1_700_000)
    deadline = time.monotonic() + 30
    while True:
        last = get_dicts(rig.call("chat.history", sessionKey=key, limit=3), "messages")[-1]
        if _list_urls(last) or time.monotonic() > deadline:
            return Received(extract_text(last), [_download(rig, url) for url in _list_urls(last)])
        time.sleep(0.5)
