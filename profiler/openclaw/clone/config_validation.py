"""Ask a release what it makes of a config, or of a patch."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...core import writing
from ...core.errors import Unavailable
from ...core.json_access import Json, get_dict, get_dicts, get_string, get_strings
from ..config import edits
from ..config.config_file import as_text
from ..config.edits import Key
from . import user_programs
from .config_paths import ConfigPathRewriter
from .gateway_copy import GatewayCopy
from .path_mapping import PathMapping

# One fault can hide others, so the config is checked again without it.
_MAX_PASSES = 8


@dataclass(frozen=True)
class Rejection:
    """OpenClaw's own words are not kept: they can quote a value."""

    key: Key  # Empty where it is the config as a whole.
    unknown: bool  # Else it is the value that is wrong.
    allowed: tuple[str, ...] = ()


def _redirected(copy: GatewayCopy, config: Json) -> Json:
    config = user_programs.left_out(config) if copy.original.programs == "off" else config
    return get_dict(ConfigPathRewriter(PathMapping(copy.original, copy.home), copy.original.user.where)(config))


async def _answer(copy: GatewayCopy, *arguments: str, config: Json) -> Json:
    path = copy.home / "checked" / "openclaw.json"
    writing.replace(path, as_text(config), private=True)
    _, output = await copy.openclaw("config", *arguments, config=path)
    with suppress(ValueError):
        if opening := re.search("(?m)^{", output):  # A plugin may have printed something first.
            return get_dict(json.JSONDecoder().raw_decode(output, opening.start())[0])
    raise Unavailable("copy_no_answer", version=copy.original.installation.version, command=arguments[0])


async def rejections(copy: GatewayCopy) -> list[Rejection]:
    """Of the whole config, with its channels. The keys are in the order in which `edits.without` takes them."""
    config, found = _redirected(copy, copy.original.user.spelled_out()), list[Rejection]()
    schema: Json = {}
    for _ in range(_MAX_PASSES):
        new: list[Rejection] = []
        for issue in get_dicts(await _answer(copy, "validate", "--json", config=config), "issues"):
            key, message = _located(config, get_string(issue, "path")), get_string(issue, "message")
            names = re.findall(r'"([^"]+)"', message) if message.startswith("Unrecognized key") else []
            unknown = [(*key, name) for name in names]
            if not unknown and isinstance(edits.at(config, key), dict | list):  # Older releases name only the section.
                schema = schema or await _answer(copy, "schema", config={})
                unknown = [other for other in _unknown([schema], schema, config, ()) if other[: len(key)] == key]
            allowed = tuple(get_strings(issue, "allowedValues")[:20])
            new += [Rejection(other, True) for other in unknown] or [Rejection(_setting(config, key), False, allowed)]
        new = [one for one in dict.fromkeys(new) if one not in found]
        # What is wrong with a section may be no more than what is wrong inside it.
        new = [
            one
            for one in new
            if one.unknown or not any(one.key == other.key[: len(one.key)] != other.key for other in new)
        ]
        found += new
        if not new or not all(one.key for one in new):
            break
        config = edits.without(config, [one.key for one in new])
    return found


def _located(value: Any, path: str) -> Key:
    """OpenClaw joins a key's steps with dots, which a step may hold too. It ends where the config does."""
    names = map(str, range(len(value))) if isinstance(value, list) else get_dict(value)
    name = max((name for name in names if f"{path}.".startswith(f"{name}.")), key=len, default=None)
    return () if name is None else (name, *_located(edits.at(value, (name,)), path[len(name) + 1 :]))


def _setting(config: Json, key: Key) -> Key:
    """A list stands for its item, whose place would change as others are taken out."""
    while key and isinstance(edits.at(config, key[:-1]), list):
        key = key[:-1]
    return key


def _forms(node: Any, root: Json, depth: int = 0) -> Iterator[Json]:
    node = get_dict(node)
    if reference := get_string(node, "$ref"):
        node = get_dict(root, *reference.split("/")[1:])
    yield node
    for other in [*get_dicts(node, "anyOf"), *get_dicts(node, "oneOf"), *get_dicts(node, "allOf")] if depth < 8 else ():
        yield from _forms(other, root, depth + 1)


def _unknown(nodes: list[Any], root: Json, value: Any, key: Key) -> Iterator[Key]:
    """The keys for which no form of the schema has a place."""
    forms = [form for node in nodes for form in _forms(node, root)]
    for index, item in enumerate(value if isinstance(value, list) else ()):
        yield from _unknown([form.get("items") for form in forms], root, item, (*key, str(index)))
    objects = [form for form in forms if form.get("type") == "object"]
    for name, item in get_dict(value).items() if objects else ():
        places = [get_dict(form, "properties").get(name, form.get("additionalProperties", {})) for form in objects]
        if all(place is False for place in places):
            yield (*key, name)
        else:
            yield from _unknown(places, root, item, (*key, name))


async def takes(copy: GatewayCopy, *patches: Json) -> bool:
    """Whether OpenClaw applies each in turn to the copy's config, and finds the outcome valid."""
    for patch in patches:
        writing.replace(copy.home / "patch.json", as_text(_redirected(copy, patch)), private=True)
        code, _ = await copy.openclaw("config", "patch", "--file", str(copy.home / "patch.json"))
        if code or (await copy.openclaw("config", "validate"))[0]:
            return False
    return True
