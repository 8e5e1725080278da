"""The whole web of an offline task: its own pages, on loopback, behind OpenClaw's real search and fetch tools."""

import html
import math
import re
import secrets
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from aiohttp import web

from ...core.json_access import Json, get_count, get_string
from ...openclaw.config import local_web
from ..task import WebPage
from .credential_proxy import CredentialProxy

_SNIPPET_CHARS = 40  # It is short, so that the answer is on the page and not in the list.
_RESULTS = 5


def _split_terms(text: str) -> set[str]:
    """Chinese has no spaces, so each pair of neighbouring characters stands for a word."""
    runs = re.findall(r"[\u4e00-\u9fff]+|[a-z0-9]+", text.lower())
    return {run if run.isascii() else run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))}


def search(pages: Sequence[WebPage], query: str) -> list[WebPage]:
    """A rare term counts for more, and so does one in the title. Nothing favours a newer or a truer page."""
    asked = _split_terms(query)
    held = [(page, _split_terms(f"{page.title} {page.url} {page.text}") & asked) for page in pages]
    rarity = Counter(term for _, terms in held for term in terms)

    def relevance(page: WebPage, terms: set[str]) -> float:
        titled = _split_terms(page.title)
        return math.fsum(math.log(1 + len(pages) / rarity[term]) * (1 + (term in titled)) for term in terms)

    return [page for page, terms in sorted(held, key=lambda pair: (-relevance(*pair), pair[0].url)) if terms]


def _normalise_address(url: str) -> str:
    return re.sub(r"^https?://|[?#].*", "", unquote(url)).rstrip("/").lower()


def _as_html(page: WebPage) -> str:
    lines = "".join(f"<p>{html.escape(line)}</p>" for line in page.text.splitlines() if line.strip())
    title = html.escape(page.title)
    head = f'<head><meta charset="utf-8"><title>{title}</title></head>'
    return f"<!doctype html><html>{head}<body><article><h1>{title}</h1>{lines}</article></body></html>"


class OfflineWeb:
    """Each worker has one. It holds the pages of the task in hand."""

    def __init__(self) -> None:
        self.pages: Sequence[WebPage] = ()

    async def attach(self, proxy: CredentialProxy, others: Json) -> Json:
        """Have the proxy send one gateway's searches and fetches here, and return that gateway's settings."""
        user_agent = f"clawprof/{secrets.token_hex(4)}"
        address = await proxy.divert(
            self.answer, user_agent, local_web.get_ollama_address(others), local_web.SEARCH_PATH
        )
        return local_web.build_settings(others, address, user_agent)

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method == "POST":
            body: Json = {}
            with suppress(ValueError):
                body = await request.json()
            found = search(self.pages, get_string(body, "query"))[: get_count(body, "max_results") or _RESULTS]
            snippets = (" ".join(page.text.split())[:_SNIPPET_CHARS] + "…" for page in found)
            results = [{"title": p.title, "url": p.url, "content": s} for p, s in zip(found, snippets, strict=True)]
            return web.json_response({"results": results})
        asked = _normalise_address(request.host + request.raw_path)
        page = next((page for page in self.pages if _normalise_address(page.url) == asked), None)
        return (
            web.Response(text=_as_html(page), content_type="text/html")
            if page
            else web.Response(status=404, text="Not found")
        )
