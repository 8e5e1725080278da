"""Turn a prompt's parts from characters into tokens, and make them add up to the provider's total."""

from collections import defaultdict
from dataclasses import dataclass

from ...core.turn import Source
from ...llm import tokenizer
from ...openclaw.rpc.prompt_size import PromptSize, count_chars, find_mcp_server
from ..results.prompt_breakdown import PART_KINDS, PartKind, PromptBreakdown, PromptPart, TruncatedFile

_CHARS_PER_TOKEN = 4  # This holds for OpenClaw's own English text and JSON schemas.
# Tokenizers differ by about this much. A larger gap is text that OpenClaw's report does not list.
_MAX_SCALE = 1.35
_SHORT_MESSAGE_CHARS = 100


@dataclass(frozen=True)
class PromptCounter:
    """Counts a prompt's tokens, using the text of the files and skills where it is available."""

    files: dict[str, str]
    skills: dict[str, str]
    mcp_servers: list[str]
    token_counter: tokenizer.TokenCounter
    own_runtime: bool = True  # Another runtime adds its own prompt and tools, which must not inflate our parts.

    def count_parts(self, size: PromptSize) -> dict[tuple[PartKind, str], float]:
        """Count each part's tokens, from its text if possible: Chinese has far fewer than four characters a token."""
        sizes: list[tuple[PartKind, str, int, str]] = [
            *(("file", n, f.kept_chars, self.files.get(n, "")[: f.kept_chars]) for n, f in size.files.items()),
            *(("skill", name, chars, self._get_listed_text(name, chars)) for name, chars in size.skills.items()),
            *(("mcp", name, 0, "") for name in self.mcp_servers if size.reported_at is not None),
            ("builtin", "", size.builtin_chars, ""),
            ("other", "", min(size.message_chars, _SHORT_MESSAGE_CHARS), ""),
        ]
        for name, chars in size.tools.items():
            server = find_mcp_server(name, self.mcp_servers)
            sizes.append(("mcp", server, chars, "") if server else ("tool", name, chars, ""))
        parts: dict[tuple[PartKind, str], float] = defaultdict(float)
        for (kind, name, chars, text), counted in zip(
            sizes, self.token_counter.count_each([s[3] for s in sizes]), strict=True
        ):
            parts[kind, name] += counted + max(chars - count_chars(text), 0) / _CHARS_PER_TOKEN
        return parts

    def _get_listed_text(self, skill: str, chars: int) -> str:
        """Return a skill's text, or "" if OpenClaw is over its limit for skills and so left out the description."""
        text = self.skills.get(skill, "")
        return text if count_chars(text) <= chars else ""

    def count_total(self, size: PromptSize) -> int:
        return round(sum(self.count_parts(size).values()))

    def build_breakdown(
        self, size: PromptSize, total: int | None = None, source: Source = "estimated"
    ) -> PromptBreakdown:
        counted = self.count_parts(size)
        own = max(round(sum(counted.values())), 1)
        total = total or own
        # A chat's last message, with what hooks added, may be any size. It counts as far as the total has room.
        message_tokens = min(max(size.message_chars - _SHORT_MESSAGE_CHARS, 0) / _CHARS_PER_TOKEN, max(total - own, 0))
        counted["other", ""] += message_tokens
        own += round(message_tokens)
        max_scale = _MAX_SCALE if self.own_runtime else 1
        scale = min(total / own, max_scale)
        parts = {key: int(value * scale + 0.5) for key, value in counted.items()}
        remainder_part: tuple[PartKind, str] = ("other" if scale == max_scale else "builtin", "")
        parts[remainder_part] = max(parts[remainder_part] + total - sum(parts.values()), 0)
        order = sorted(parts, key=lambda key: (PART_KINDS.index(key[0]), key[1]))  # By name, so that a diff is short.
        return PromptBreakdown(
            total_tokens=total,
            total_source=source,
            own_count=own,
            counter=self.token_counter.method,
            itemised=size.reported_at is not None,
            truncated=[
                TruncatedFile(name=name, chars=file.chars, kept_chars=file.kept_chars)
                for name, file in sorted(size.files.items())
                if file.kept_chars < file.chars
            ],
            parts=[PromptPart(kind=kind, name=name, tokens=parts[kind, name]) for kind, name in order],
        )
