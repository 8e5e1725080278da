"""Turn a prompt's parts from characters into tokens, and make them add up to the provider's total."""

from collections import defaultdict
from dataclasses import dataclass

from ...core.turn import Source
from ...llm import tokenizer
from ...openclaw.rpc.prompt_size import PromptSize, length, mcp_server
from ..results.prompt_breakdown import KINDS, Kind, PromptBreakdown, PromptPart, TruncatedFile

_CHARS_PER_TOKEN = 4  # Of OpenClaw's own English text and JSON schemas.
# Tokenizers differ by about this much. A larger gap is text that OpenClaw's report does not list.
_MAX_SCALE = 1.35
_SHORT_MESSAGE_CHARS = 100


@dataclass(frozen=True)
class PromptCounter:
    """The texts that are at hand, and how to count them."""

    files: dict[str, str]
    skills: dict[str, str]
    mcp_servers: list[str]
    counter: tokenizer.TokenCounter
    own_runtime: bool = True  # Another adds a prompt and tools of its own, which must not swell the parts that we see.

    def count(self, size: PromptSize) -> dict[tuple[Kind, str], float]:
        """Text is counted where it is at hand: Chinese has far fewer than four characters a token."""
        sizes: list[tuple[Kind, str, int, str]] = [
            *(("file", n, f.kept_chars, self.files.get(n, "")[: f.kept_chars]) for n, f in size.files.items()),
            *(("skill", name, chars, self._listed(name, chars)) for name, chars in size.skills.items()),
            *(("mcp", name, 0, "") for name in self.mcp_servers if size.reported_at is not None),
            ("builtin", "", size.builtin_chars, ""),
            ("other", "", min(size.message_chars, _SHORT_MESSAGE_CHARS), ""),
        ]
        for name, chars in size.tools.items():
            server = mcp_server(name, self.mcp_servers)
            sizes.append(("mcp", server, chars, "") if server else ("tool", name, chars, ""))
        parts: dict[tuple[Kind, str], float] = defaultdict(float)
        for (kind, name, chars, text), counted in zip(sizes, self.counter.each([s[3] for s in sizes]), strict=True):
            parts[kind, name] += counted + max(chars - length(text), 0) / _CHARS_PER_TOKEN
        return parts

    def _listed(self, skill: str, chars: int) -> str:
        """Past its limit for skills, OpenClaw lists them without their descriptions."""
        text = self.skills.get(skill, "")
        return text if length(text) <= chars else ""

    def total(self, size: PromptSize) -> int:
        return round(sum(self.count(size).values()))

    def bill(self, size: PromptSize, total: int | None = None, source: Source = "estimated") -> PromptBreakdown:
        counted = self.count(size)
        own = max(round(sum(counted.values())), 1)
        total = total or own
        # A chat's last message, with what hooks added, may be any size. It counts as far as the total has room.
        beyond = min(max(size.message_chars - _SHORT_MESSAGE_CHARS, 0) / _CHARS_PER_TOKEN, max(total - own, 0))
        counted["other", ""] += beyond
        own += round(beyond)
        most = _MAX_SCALE if self.own_runtime else 1
        scale = min(total / own, most)
        parts = {key: int(value * scale + 0.5) for key, value in counted.items()}
        rest: tuple[Kind, str] = ("other" if scale == most else "builtin", "")
        parts[rest] = max(parts[rest] + total - sum(parts.values()), 0)
        order = sorted(parts, key=lambda key: (KINDS.index(key[0]), key[1]))  # By name, so that a diff is short.
        return PromptBreakdown(
            total_tokens=total,
            total_source=source,
            own_count=own,
            counter=self.counter.method,
            itemised=size.reported_at is not None,
            truncated=[
                TruncatedFile(name=name, chars=file.chars, kept_chars=file.kept_chars)
                for name, file in sorted(size.files.items())
                if file.kept_chars < file.chars
            ],
            parts=[PromptPart(kind=kind, name=name, tokens=parts[kind, name]) for kind, name in order],
        )
