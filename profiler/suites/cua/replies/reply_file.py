"""A file of replies that another program got from a model."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ....core.errors import BadInput
from ....core.json_access import get_dicts
from ....llm.replies import parse_anthropic, parse_openai
from ...run_format import Size
from .. import public_formats
from ..dataset import MOST_ITEMS, read_rows
from ..screen_items import MOST_STEPS, Item

MOST_REPLY_CHARS = 200_000


class StoredReply(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    id: str
    raw_response: Any
    step: int | None = Field(default=None, ge=1, le=MOST_STEPS)
    step_num: int | None = None
    img_size: Size | None = None
    sent_size: Size | None = None

    @property
    def text(self) -> str | None:
        """None is a request that failed. An object is a tool call or a message, as the provider's library gave it."""
        said = self.raw_response
        whole = said if isinstance(said, str | None) else json.dumps(said, ensure_ascii=False)
        if any("input" in block for block in get_dicts(said, "content")):
            whole = parse_anthropic(json.dumps(said)).text_with_tool_uses
        elif isinstance(said, dict) and said.keys() & {"choices", "role", "tool_calls"}:
            whole = parse_openai(json.dumps({"choices": [{"message": said}]} | said)).text_with_tool_uses
        return whole and whole[-MOST_REPLY_CHARS:]


@dataclass
class ReplyFile:
    path: Path
    labelled: bool  # Its rows hold their targets too.
    by_id: dict[str, list[StoredReply]] = field(default_factory=dict)

    @property
    def sizes(self) -> dict[str, Size]:
        return {name: reply.img_size for name, replies in self.by_id.items() for reply in replies if reply.img_size}

    def get_for(self, item: Item) -> list[StoredReply | None]:
        """Return a reply for each screen. A trajectory's rows say their step, or else stand in its order."""
        found: dict[int, StoredReply] = {}
        numbers = [step.number for step in item.steps]
        for order, reply in enumerate(self.by_id.get(item.id, [])):
            if item.steps and reply.step_num is not None and reply.step is None:
                place = numbers.index(reply.step_num) if reply.step_num in numbers else len(numbers)
            else:
                place = reply.step - 1 if reply.step else order
            if place in found or place >= len(item.screens):
                raise BadInput("replies_surplus", path=self.path, item=item.id, steps=len(item.screens))
            found[place] = reply
        return [found.get(place) for place in range(len(item.screens))]


def read(path: Path) -> ReplyFile:
    content = read_rows(path)
    listed = [content] if isinstance(content, dict) else content
    if not isinstance(listed, list) or not listed:
        raise BadInput("replies_shape", path=path, row=1, key="id")
    if len(listed) > MOST_ITEMS:
        raise BadInput("dataset_too_large", path=path, limit=MOST_ITEMS)
    stored = ReplyFile(path, isinstance(content, list) and all(map(public_formats.is_row, listed)))
    for number, row in enumerate(listed, 1):
        try:
            reply = StoredReply.model_validate(row)
        except ValidationError as error:
            raise BadInput("replies_shape", path=path, row=number, key=(*error.errors()[0]["loc"], "id")[0]) from None
        said = reply.raw_response
        steps = said if isinstance(said, list) and said and all(isinstance(s, str | None) for s in said) else [said]
        stored.by_id.setdefault(reply.id.strip(), []).extend(
            reply.model_copy(update={"raw_response": s}) for s in steps
        )
    return stored
