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
from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string, map_strings, parse_number
from ...llm.usage import TOKEN_KINDS, Prices

_log = logging.getLogger(__name__)

# The addresses of local model servers, unless the config says otherwise.
LOCAL_SERVERS = {"ollama": "http://127.0.0.1:11434", "lmstudio": "http://127.0.0.1:1234/v1"}
_MAX_INCLUDE_DEPTH = 10
_MAX_PRICE = 1e6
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
    locations: Locations
    exists: bool
    data: Json = field(repr=False)
    env: dict[str, str] = field(repr=False)
    # True for a cluster, whose workers have their own keys. No key is then looked up; each is a variable's name.
    uses_key_references: bool = False
    # `data`, before its variables were filled in.
    raw_data: Json = field(default_factory=dict, repr=False)

    @property
    def has_includes(self) -> bool:
        return self.exists and "$include" in reading.read_text(self.locations.config)

    def with_raw_data(self, written: Json) -> "Config":
        return replace(self, data=_substitute(written, self.env), raw_data=written)

    def to_file_data(self) -> Json:
        """Return `data` as a file would hold it, with `$${NAME}` still escaped."""
        return get_dict(_substitute(self.raw_data, self.env, escape="$"))


def _expand(path: str, home: Path) -> Path:
    return home / path[2:] if path == "~" or path.startswith(("~/", "~\\")) else Path(path).absolute()


def locate(env: Mapping[str, str] = os.environ) -> Locations:
    def getenv(name: str) -> str:
        value = env.get(name, "").strip()
        return "" if value in ("undefined", "null") else value

    home = _expand(getenv("OPENCLAW_HOME") or "~", Path(getenv("HOME") or Path.home()))
    profile = "" if getenv("OPENCLAW_PROFILE").lower() == "default" else getenv("OPENCLAW_PROFILE")
    state = _expand(getenv("OPENCLAW_STATE_DIR") or (f"~/.openclaw-{profile}" if profile else "~/.openclaw"), home)
    config = _expand(getenv("OPENCLAW_CONFIG_PATH") or str(state / "openclaw.json"), home)
    return Locations(home, state, config, profile)


def load(env: Mapping[str, str] = os.environ) -> Config:
    locations = locate(env)
    if not (exists := os.path.exists(locations.config)):
        _log.debug("There is no config at %s", locations.config)
    roots = [locations.config.parent, locations.config.resolve().parent]
    roots += [locations.expand(root) for root in env.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep) if root]
    data = _read_with_includes(locations.config, (), [root.resolve() for root in roots]) if exists else {}
    if not isinstance(data, dict):
        raise BadInput("config_not_object", path=locations.config)
    variables = _collect_variables(locations, data, env)
    return Config(locations, exists, _substitute(data, variables), variables, raw_data=data)


def _collect_variables(locations: Locations, data: Json, env: Mapping[str, str]) -> dict[str, str]:
    """Collect the variables from the environment, the .env files and the config. The first to set a name wins."""
    # A folder's own .env is less trusted: as in OpenClaw, it may give no address and no credentials.
    local = {name: value for name, value in _read_dotenv(Path(".env")).items() if not _UNTRUSTED.fullmatch(name)}
    sources: list[Mapping[str, Any]] = [env, local, _read_dotenv(locations.state / ".env")]
    if locations.state == locations.home / ".openclaw":
        sources.append(_read_dotenv(locations.home / ".config" / "openclaw" / "gateway.env"))
    sources += [get_dict(data, "env", "vars"), get_dict(data, "env")]
    return {
        name: value
        for source in reversed(sources)
        for name, value in source.items()
        if isinstance(value, str) and value.strip()
    }


def _read_dotenv(path: Path) -> Mapping[str, str | None]:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return {}
    _log.debug("Reading variables from %s", path)
    return dotenv_values(stream=io.StringIO(reading.read_text(path)), interpolate=False)


def _read_with_includes(path: Path, chain: tuple[Path, ...], roots: list[Path]) -> Any:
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
        included: Any = {}
        for name in names:
            if not isinstance(name, str) or "\0" in name:
                raise BadInput("config_include_name", path=path)
            included = deep_merge(included, _read_with_includes(path.parent / name, (*chain, real), roots))
        return deep_merge(included, siblings) if siblings else included

    return resolve(reading.read_json(path))


def deep_merge(base: Any, override: Any) -> Any:
    """Merge two values: objects are merged, lists are joined, and anything else is replaced by `override`."""
    if isinstance(base, dict) and isinstance(override, dict):
        return {**base, **{key: deep_merge(base.get(key), value) for key, value in override.items()}}
    return base + override if isinstance(base, list) and isinstance(override, list) else override


def format_config(data: Json) -> str:
    """Serialise as JSON5, which can hold whatever a user's config may, such as Infinity or a lone surrogate."""
    return json.dumps(data, indent=2)


def substitute_variables(value: Any, env: Mapping[str, str], path: Path) -> Any:
    """Substitute variables in one of clawprof's own files, in which every `${NAME}` has to be set."""
    unset = [match[2] for match in _PLACEHOLDER.finditer(str(value)) if not match[1] and not env.get(match[2])]
    if unset:
        raise BadInput("unset_variable", path=path, names=", ".join(dict.fromkeys(unset)))
    return _substitute(value, env)


def _substitute(value: Any, env: Mapping[str, str], escape: str = "") -> Any:
    """Replace each `${NAME}` with its value. An unset name stays as written."""

    def replace_placeholder(match: re.Match[str]) -> str:
        return escape + match[0][1:] if match[1] else env.get(match[2], match[0])

    return map_strings(value, lambda text: _PLACEHOLDER.sub(replace_placeholder, text))


def get_primary_model(model: object) -> str | None:
    """Return the primary model of a model setting, which is either a name or an object with fallbacks."""
    return get_string(model) or get_string(model, "primary") or None


def find_listed_model(provider: Json, ref: str) -> Json:
    """Return the entry for `provider/model` in its provider's settings."""
    return next((row for row in get_dicts(provider, "models") if row.get("id") == ref.partition("/")[2]), {})


def find_model_entry(data: Json, ref: str) -> Json:
    return find_listed_model(get_dict(data, "models", "providers", ref.partition("/")[0]), ref)


def get_price(model: Json, kind: str) -> float | None:
    """Return a price, or None if it is unknown. OpenClaw writes zero for that, and a router may give a negative one."""
    stated = parse_number(get_nested(model, "cost", kind))
    return stated if stated and 0 < stated <= _MAX_PRICE else None


def get_prices(model: Json) -> Prices | None:
    known = {kind: stated for kind in TOKEN_KINDS if (stated := get_price(model, kind))}
    return known if known.keys() >= {"input", "output"} else None


def resolve_alias(data: Json, name: str) -> str:
    models = get_dict(data, "agents", "defaults", "models")
    return next((ref for ref, entry in models.items() if get_string(entry, "alias").lower() == name.lower()), name)
