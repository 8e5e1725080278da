"""Split the prompt that a mock received among its owners."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from ...core.json_access import Json, get_dicts, get_string
from ...openclaw.clone.plugin_trace import TracedCall
from ...openclaw.events.tools import MCP_PREFIX
from ...openclaw.rpc.prompt_size import find_mcp_server
from ...simulator.chat import Request, get_message_text
from ...speed.results.prompt_breakdown import PartKind

Owner = tuple[PartKind, str]
BUILTIN: Owner = ("builtin", "")
MESSAGE: Owner = ("other", "")
_Span = tuple[int, int, Owner]

# A shorter text could be in the prompt by chance.
_MIN_TEXT_CHARS, _ANCHOR_CHARS = 8, 60
_SKILL = re.compile(r"[ \t]*<skill>\s*<name>(.*?)</name>.*?</skill>\n?", re.DOTALL)
_CLAUDE_CODE_SKILL = re.compile(r"(?m)^- openclaw-skills:([\w.-]+).*\n?")
# A line of a list of tools: `- name: text`, `- name (plugin): text`, or a name alone.
_TOOL_LINE = re.compile(r"(?m)^(?:- )?([\w-]+)(?: \([\w-]+\))?(?::.*)?$\n?")
# Claude Code sends this as a block of the system prompt, and Anthropic takes it out.
_BILLING_HEADER = "x-anthropic-billing-header:"


@dataclass(frozen=True)
class KnownTexts:
    """What is known of a set-up, by which the parts of its prompts are recognised."""

    files: Mapping[str, str]
    mcp_servers: list[str]
    plugin_tools: Mapping[str, str]  # The tools of the plugins that the user added, each with its plugin.
    # The copy's folders with the user's own, which the real prompt would name.
    paths: Mapping[str, str]

    def restore_paths(self, text: str) -> str:
        for there, here in self.paths.items():
            text = text.replace(there, here)
        return text

    def find_tool_owner(self, name: str) -> Owner:
        name = name.removeprefix(MCP_PREFIX)
        if (server := find_mcp_server(name, self.mcp_servers)) in self.mcp_servers:
            return "mcp", str(server)
        return ("plugin", self.plugin_tools[name]) if name in self.plugin_tools else ("tool", name)


def _locate(text: str, part: str) -> Iterator[tuple[int, int]]:
    """Find where a text is. OpenClaw may have trimmed its lines or cut out its middle, so its ends are looked for."""
    part = part.strip()
    if len(part) < _MIN_TEXT_CHARS:
        return
    if (start := text.find(part)) >= 0:
        yield start, start + len(part)
    elif len(part) > 2 * _ANCHOR_CHARS:
        head, tail = (r"\s+".join(map(re.escape, end.split())) for end in (part[:_ANCHOR_CHARS], part[-_ANCHOR_CHARS:]))
        if first := re.search(head, text):
            ends = [last.end() for last in re.compile(tail).finditer(text, first.end(), first.end() + len(part))]
            yield from ((first.start(), end) for end in ends[-1:])


def _list_blocks(message: Json) -> list[str]:
    blocks = [get_string(part, "text") for part in get_dicts(message, "content")] or [get_message_text(message)]
    return [block for block in blocks if not block.startswith(_BILLING_HEADER)]


class PromptText:
    """A request's text in the order in which a provider caches it, with the owner of each character."""

    def __init__(self, request: Request, marker: str, traced: Iterable[TracedCall], known: KnownTexts) -> None:
        self._known = known
        tools = {
            get_string(tool, "function", "name"): json.dumps(tool, ensure_ascii=False, separators=(",", ":")) + ","
            for tool in get_dicts(request.chat, "tools")
        }
        self.tools = frozenset(name.removeprefix(MCP_PREFIX) for name in tools)
        self.text, spans = "", list[_Span]()
        for name, schema in tools.items():
            spans.append(self._append(schema, known.find_tool_owner(name)))
        self._tool_ends = {name: end for name, (_, end, _) in zip(tools, spans, strict=True)}
        self._tools_end = len(self.text)
        # Anthropic caches only up to a block that the request marks.
        self.cache_marks = [self._tools_end] * any("cache_control" in tool for tool in get_dicts(request.body, "tools"))
        self.system_end, self.message_start, own_message = len(self.text), None, list[_Span]()
        for number, message in enumerate(request.messages):
            start = len(self.text)
            for block in _list_blocks(message):
                span = self._append(block, MESSAGE)
                if marker in block and message.get("role") == "user":
                    self.message_start, own_message = start, [span] if len(block) < 1000 else []
                if any(part.get("text") == block and "cache_control" in part for part in get_dicts(message, "content")):
                    self.cache_marks.append(len(self.text))
            if number == 0 and message.get("role") != "user":
                self.system_end = len(self.text)
        self._owners = [BUILTIN] * len(self.text)
        # A later span covers an earlier one: a hook that rewrites the whole prompt does not own the files in it.
        for start, end, owner in (*own_message, *self._find_spans(traced), *spans):
            self._owners[start:end] = [owner] * (end - start)

    def _append(self, text: str, owner: Owner) -> _Span:
        start = len(self.text)
        self.text += self._known.restore_paths(text)
        return start, len(self.text), owner

    def _find_spans(self, traced: Iterable[TracedCall]) -> Iterator[_Span]:
        known, text = self._known, self.text
        for line in _TOOL_LINE.finditer(text, self._tools_end):
            kind, name = owner = known.find_tool_owner(line[1])
            if kind != "tool" or name in self.tools:
                yield line.start(), line.end(), owner
        returned = sorted({(part, call.owner) for call in traced for part in call.texts}, key=lambda one: -len(one[0]))
        for part, plugin in returned:
            yield from ((start, end, ("plugin", plugin)) for start, end in _locate(text, known.restore_paths(part)))
        for name, content in known.files.items():
            yield from ((start, end, ("file", name)) for start, end in _locate(text, known.restore_paths(content)))
        for pattern in (_SKILL, _CLAUDE_CODE_SKILL):
            yield from ((found.start(), found.end(), ("skill", found[1])) for found in pattern.finditer(text))

    def find_owner(self, position: int) -> Owner:
        return self._owners[min(position, len(self._owners) - 1)]

    def find_tool(self, position: int) -> str | None:
        return next((name for name, end in self._tool_ends.items() if position < end), None)

    def split(self, end: int | None = None) -> dict[Owner, str]:
        """Return each owner's text, of the whole prompt or of its first `end` characters."""
        parts: dict[Owner, str] = defaultdict(str)
        position = 0
        for owner, run in groupby(self._owners[:end]):
            length = sum(1 for _ in run)
            parts[owner] += self.text[position : position + length]
            position += length
        return dict(parts)
