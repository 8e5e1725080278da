"""Split a reply into the tokens that the simulated model generates, one for each tick of its clock."""

import json
import re
import secrets
from dataclasses import dataclass, field
from typing import Literal

from ..core.json_access import Json
from .behaviour import ReasoningShown

# Roughly how o200k_base splits text: up to two Chinese characters, or a short run of anything else.
_TOKEN = re.compile(r"[\u4e00-\u9fff]{1,2}|\s?[!-~]{1,5}|.", re.DOTALL)
_THOUGHT = " hmm"
_SUMMARY_EVERY = 10


@dataclass(frozen=True)
class GeneratedToolCall:
    name: str
    arguments: Json | str  # A string is the input of a free-form tool.
    id: str = field(default_factory=lambda: f"call{secrets.token_hex(4)}")

    @property
    def text(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments, ensure_ascii=False)


@dataclass(frozen=True)
class Token:
    """`text` is empty for reasoning that is not shown, and for the token that names a tool."""

    kind: Literal["reasoning", "text", "tool"]
    text: str
    tool: GeneratedToolCall | None = None


def generate_tokens(text: str, tools: list[GeneratedToolCall], reasoning: int, shown: ReasoningShown) -> list[Token]:
    tokens = _generate_reasoning(reasoning, shown) + [Token("text", piece) for piece in _TOKEN.findall(text)]
    for tool in tools:
        tokens += [Token("tool", piece, tool) for piece in ("", *_TOKEN.findall(tool.text))]
    return tokens


def _generate_reasoning(count: int, shown: ReasoningShown) -> list[Token]:
    if shown == "think_tags":
        pieces = ["<think>", *[_THOUGHT] * (count - 2), "</think>"] if count else []
        return [Token("text", piece) for piece in pieces]
    visible = {
        "all": range(count),
        "none": range(0),
        "summary": range(_SUMMARY_EVERY - 1, count, _SUMMARY_EVERY),
        "late_summary": range(count - count // _SUMMARY_EVERY, count),
    }[shown]
    return [Token("reasoning", _THOUGHT if index in visible else "") for index in range(count)]
