"""Where the model of each kind of work is chosen, and the commands that choose another."""

import json
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pydantic import Field

from ...core.json_access import Json, get_dict, get_nested
from ...core.record import Record
from ..releases import Release
from . import agent_settings, config_file, edits


class ModelChoice(Record):
    """One place that names a model: a scheduled job, or a key of the config."""

    agent: str
    origin: str
    job: str = ""
    key: list[str] = Field(default_factory=list)
    model: str | None = None  # This is what the place names now.
    default: str | None = None  # This is what the work gets where the place names none, unless it follows the chats.


class AllowedModels(Record):
    """The settings that limit which models may be chosen."""

    lists: dict[str, list[str]] = Field(
        default_factory=dict
    )  # These are by their keys, as `openclaw config set` takes them.
    entries: list[str] = Field(default_factory=list)
    providers: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Edit:
    command: str
    undo: str


def _list_layers(config: Json, agent: str) -> list[edits.Key]:
    """Return the keys of the settings that apply to an agent. The first takes effect."""
    path = agent_settings.get_agent_path(config, agent)
    own = [edits.parse_setting(f"{path}=0").path] if agent in agent_settings.get_declared_agents(config) else []
    return [*own, ("agents", "defaults")]


def _find_choice(config: Json, agent: str, origin: str, section: tuple[str, ...]) -> ModelChoice:
    layers = _list_layers(config, agent)
    named = next((layer for layer in layers if edits.get_value(config, (*layer, *section, "model"))), layers[-1])
    model = config_file.get_primary_model(edits.get_value(config, (*named, *section, "model")))
    # The defaults would move the other agents too. But a heartbeat of one agent's own would stop the others'.
    has_others = len(agent_settings.get_declared_agents(config)) > 1
    has_own = origin != "heartbeat" or edits.get_value(config, (*layers[0], *section)) is not None
    key = (*(layers[0] if has_others and has_own else named), *section, "model")
    key += ("primary",) if isinstance(edits.get_value(config, key), dict) else ()
    own, default = (model, None) if key[: len(named)] == named else (None, model)
    return ModelChoice(agent=agent, origin=origin, key=list(key), model=own, default=default)


def list_agent_choices(config: Json, agent: str) -> list[ModelChoice]:
    """Return the choices for an agent's chats, its heartbeat and its subagents."""
    sections = {"chat": (), "heartbeat": ("heartbeat",), "subagent": ("subagents",)}
    return [_find_choice(config, agent, origin, section) for origin, section in sections.items()]


def describe_job_choice(config: Json, agent: str, job: str, model: str) -> ModelChoice:
    """A job that names no model takes the subagents', and only then the chats'."""
    subagents = _find_choice(config, agent, "subagent", ("subagents",))
    return ModelChoice(
        agent=agent, origin="cron", job=job, model=model or None, default=subagents.model or subagents.default
    )


def read_allowed_models(config: Json) -> AllowedModels:
    layers = {
        layer for agent in ("", *agent_settings.get_declared_agents(config)) for layer in _list_layers(config, agent)
    }
    found = {key: edits.get_value(config, key) for key in sorted((*layer, "modelPolicy", "allow") for layer in layers)}
    return AllowedModels(
        lists={
            edits.format_key(key): list(map(str, names))
            for key, names in found.items()
            if isinstance(names, list) and names
        },
        entries=list(get_dict(config, "agents", "defaults", "models")),
        providers=list(get_nested(config, "models", "providers") or ()),
    )


def _set(key: str, value: object, before: object) -> Edit:
    def build(given: object) -> str:
        words = (
            ["unset", key] if given is None else ["set", key, given if isinstance(given, str) else json.dumps(given)]
        )
        return shlex.join(["openclaw", "config", *words])

    return Edit(build(value), build(before))


def _choose(choice: ModelChoice, model: str, chat_model: str, release: Release) -> Edit:
    if not choice.job:
        return _set(edits.format_key(tuple(choice.key)), model, choice.model)
    edit, before = ["openclaw", "cron", "edit", choice.job], choice.model or choice.default or chat_model
    undo = ["--clear-model"] if release.clears_job_model and not choice.model else ["--model", before]
    return Edit(shlex.join([*edit, "--model", model]), shlex.join([*edit, *undo]))


def _allow(model: str, allowed: AllowedModels) -> Iterator[Edit]:
    def is_among(patterns: Collection[str]) -> bool:
        return any(fnmatchcase(model, pattern) for pattern in patterns)

    if allowed.entries and not is_among(allowed.entries):
        yield _set(edits.format_key(("agents", "defaults", "models", model)), {}, None)
    yield from (_set(key, [*names, model], names) for key, names in allowed.lists.items() if not is_among(names))


def plan_move(
    moved: Sequence[ModelChoice], known: Sequence[ModelChoice], model: str, allowed: AllowedModels, release: Release
) -> list[Edit]:
    """Return the edits that move this work to `model`, and no other. Work that would follow the chats is held back."""
    chats = {choice.agent: choice.model or choice.default or "" for choice in known if choice.origin == "chat"}
    leaving = {choice.agent for choice in moved if choice.origin == "chat"}
    held = [one for one in known if one.agent in leaving and one not in moved and not (one.model or one.default)]
    targets = [*((one, chats[one.agent]) for one in held), *((one, model) for one in moved)]
    chosen = (_choose(one, target, chats.get(one.agent, ""), release) for one, target in targets)
    return [*_allow(model, allowed), *chosen] if moved else []
