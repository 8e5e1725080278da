"""Read the user's OpenClaw config as OpenClaw does: profiles, JSON5, `$include`, `.env` and `${NAME}`."""

import io
import json
import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from ...core import reading
from ...core.errors import BadInput
from ...core.json_access import Json, as_number, dig, get_dict, get_dicts, get_string, with_strings
from ...llm.usage import TOKEN_KINDS, Prices

_log = logging.getLogger(__name__)

# Where they listen, unless the config says otherwise.
LOCAL_SERVERS = {"ollama": "http://127.0.0.1:11434", "lmstudio": "http://127.0.0.1:1234/v1"}
_MAX_INCLUDE_DEPTH = 10
_DEAREST = 1e6
_OUR_VARIABLES = "(MODEL_API|SEARCH_API|CLAWPROF|PINCHBENCH)_"
_UNTRUSTED = re.compile(rf"OPENCLAW_.*|(?!{_OUR_VARIABLES}).*_(API_KEY|TOKEN|BASE_URL|ENDPOINT|API_HOST)")
_PLACEHOLDER = re.compile(r"(\$?)\$\{([A-Z_][A-Z0-9_]*)\}")
logging.getLogger("dotenv.main").setLevel(logging.ERROR)  # OpenClaw skips a line that it cannot parse, silently.


@dataclass(frozen=True)
class Locations:
    home: Path
    state: Path
    config: Path
    profile: str

    def expand(self, path: str) -> Path:
        return _expand(path, self.home)


@dataclass(frozen=True)
class Config:
    where: Locations
    exists: bool
    data: Json = field(repr=False)
    env: dict[str, str] = field(repr=False)
    # For a cluster, whose workers have their own: no key is looked up, and each is a variable's name.
    keys_elsewhere: bool = False
    # `data`, before its variables were filled in.
    written: Json = field(default_factory=dict, repr=False)

    @property
    def has_includes(self) -> bool:
        return self.exists and "$include" in reading.read_text(self.where.config)

    def rewritten(self, written: Json) -> "Config":
        return replace(self, data=_substituted(written, self.env), written=written)

    def spelled_out(self) -> Json:
        """`data` as a file would hold it, in which `$${NAME}` is still not a variable."""
        return get_dict(_substituted(self.written, self.env, escape="$"))


def _expand(path: str, home: Path) -> Path:
    return home / path[2:] if path == "~" or path.startswith(("~/", "~\\")) else Path(path).absolute()


def locate(env: Mapping[str, str] = os.environ) -> Locations:
    def setting(name: str) -> str:
        value = env.get(name, "").strip()
        return "" if value in ("undefined", "null") else value

    home = _expand(setting("OPENCLAW_HOME") or "~", Path(setting("HOME") or Path.home()))
    profile = "" if setting("OPENCLAW_PROFILE").lower() == "default" else setting("OPENCLAW_PROFILE")
    state = _expand(setting("OPENCLAW_STATE_DIR") or (f"~/.openclaw-{profile}" if profile else "~/.openclaw"), home)
    config = _expand(setting("OPENCLAW_CONFIG_PATH") or str(state / "openclaw.json"), home)
    return Locations(home, state, config, profile)


def load(env: Mapping[str, str] = os.environ) -> Config:
    where = locate(env)
    if not (exists := os.path.exists(where.config)):
        _log.debug("There is no config at %s", where.config)
    roots = [where.config.parent, where.config.resolve().parent]
    roots += [where.expand(root) for root in env.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep) if root]
    data = _included(where.config, (), [root.resolve() for root in roots]) if exists else {}
    if not isinstance(data, dict):
        raise BadInput("config_not_object", path=where.config)
    variables = _variables(where, data, env)
    return Config(where, exists, _substituted(data, variables), variables, written=data)


def _variables(where: Locations, data: Json, env: Mapping[str, str]) -> dict[str, str]:
    """The first source that sets a name wins."""
    # A folder's own .env is less trusted: as in OpenClaw, it may give no address and no credentials.
    local = {name: value for name, value in _dotenv(Path(".env")).items() if not _UNTRUSTED.fullmatch(name)}
    sources: list[Mapping[str, Any]] = [env, local, _dotenv(where.state / ".env")]
    if where.state == where.home / ".openclaw":
        sources.append(_dotenv(where.home / ".config" / "openclaw" / "gateway.env"))
    sources += [get_dict(data, "env", "vars"), get_dict(data, "env")]
    return {
        name: value
        for source in reversed(sources)
        for name, value in source.items()
        if isinstance(value, str) and value.strip()
    }


def _dotenv(path: Path) -> Mapping[str, str | None]:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return {}
    _log.debug("Reading variables from %s", path)
    return dotenv_values(stream=io.StringIO(reading.read_text(path)), interpolate=False)


def _included(path: Path, chain: tuple[Path, ...], roots: list[Path]) -> Any:
    _log.debug("Reading the config %s", path)
    real = path.resolve()
    if real in chain or len(chain) > _MAX_INCLUDE_DEPTH:
        raise BadInput("config_include_loop", path=path, limit=_MAX_INCLUDE_DEPTH)
    if not any(real.is_relative_to(root) for root in roots):
        raise BadInput("config_include_outside", path=path)

    def resolve(value: Any) -> Any:
        if isinstance(value, list):
            return [resolve(item) for item in value]
        if not isinstance(value, dict):
            return value
        siblings = {key: resolve(item) for key, item in value.items() if key != "$include"}
        if "$include" not in value:
            return siblings
        names = value["$include"] if isinstance(value["$include"], list) else [value["$include"]]
        whole: Any = {}
        for name in names:
            if not isinstance(name, str) or "\0" in name:
                raise BadInput("config_include_name", path=path)
            whole = merged(whole, _included(path.parent / name, (*chain, real), roots))
        return merged(whole, siblings) if siblings else whole

    return resolve(reading.read_json(path))


def merged(base: Any, over: Any) -> Any:
    """Objects merge, lists join, and anything else is replaced."""
    if isinstance(base, dict) and isinstance(over, dict):
        return {**base, **{key: merged(base.get(key), value) for key, value in over.items()}}
    return base + over if isinstance(base, list) and isinstance(over, list) else over


def as_text(data: Json) -> str:
    """JSON5, so that whatever a user's config may hold can be written again: Infinity, or half a character."""
    return json.dumps(data, indent=2)


def filled(value: Any, env: Mapping[str, str], path: Path) -> Any:
    """For a file of ours, in which every `${NAME}` has to be set."""
    unset = [found[2] for found in _PLACEHOLDER.finditer(str(value)) if not found[1] and not env.get(found[2])]
    if unset:
        raise BadInput("unset_variable", path=path, names=", ".join(dict.fromkeys(unset)))
    return _substituted(value, env)


def _substituted(value: Any, env: Mapping[str, str], escape: str = "") -> Any:
    """An unset name stays as written."""

    def replaced(found: re.Match[str]) -> str:
        return escape + found[0][1:] if found[1] else env.get(found[2], found[0])

    return with_strings(value, lambda text: _PLACEHOLDER.sub(replaced, text))


def primary(model: object) -> str | None:
    """A model setting is a name, or an object with fallbacks."""
    return get_string(model) or get_string(model, "primary") or None


def listed_model(provider: Json, ref: str) -> Json:
    """The row for `provider/model` in its provider's settings."""
    return next((row for row in get_dicts(provider, "models") if row.get("id") == ref.partition("/")[2]), {})


def model_entry(data: Json, ref: str) -> Json:
    return listed_model(get_dict(data, "models", "providers", ref.partition("/")[0]), ref)


def price(model: Json, kind: str) -> float | None:
    """Zero is OpenClaw's default for an unknown price, and a router may give a negative one."""
    stated = as_number(dig(model, "cost", kind))
    return stated if stated and 0 < stated <= _DEAREST else None


def prices(model: Json) -> Prices | None:
    known = {kind: stated for kind in TOKEN_KINDS if (stated := price(model, kind))}
    return known if known.keys() >= {"input", "output"} else None


def resolve_alias(data: Json, name: str) -> str:
    models = get_dict(data, "agents", "defaults", "models")
    return next((ref for ref, entry in models.items() if get_string(entry, "alias").lower() == name.lower()), name)
