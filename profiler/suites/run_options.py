"""What a suite run is asked to do: flags, over YAML files, over what a resumed run was first given."""

import difflib
import os
import re
import socket
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ..core import paths, reading
from ..core.addresses import is_address, is_nearby
from ..core.errors import BadInput
from ..core.json_access import Json
from ..core.record import first_fault
from ..openclaw.config import config_file
from .run_format import Network

NAMES = ("pinchbench", "zh", "cua")
_PATHS = ("model_config", "bench_root", "dataset", "output", "skill", "compare")
_LISTS = ("model", "task", "category", "skill")
_OTHER_NAMES = {
    **{f"bench_{name}": name for name in ("variant", "category", "timeout_multiplier")},
    **dict.fromkeys(("bench_task_id", "task_id", "tasks"), "task"),
    **dict.fromkeys(("bench", "name"), "suite"),
    "categories": "category",
    "skills": "skill",
    "models": "model",
}
# These concern one call, and not the run. Leaving the sandbox or the machine has to be asked for each time.
_NOT_KEPT = {"output", "run_name", "resume", "retry_errors", "compare", "no_sandbox", "network", "scheduler"}
# Options that some suites have no use for. A folder of the user's tasks is like zh.
_OWN = {
    "pinchbench": ("bench_root", "openclaw", "skill", "network"),
    "zh": ("seed", "openclaw", "skill"),
    "cua": ("dataset", "instructions", "space", "max_pixels"),
}
Name = Annotated[str, Field(min_length=1, max_length=200)]
Workers = Annotated[int, Field(ge=1, le=4096)]


def _is_private(host: str) -> bool:
    """A name that does not resolve fails later, as any scheduler that cannot be reached."""
    try:
        return is_nearby(host) or is_nearby(socket.gethostbyname(host))
    except (OSError, ValueError):
        return True


class SuiteOptions(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, str_strip_whitespace=True, protected_namespaces=(), frozen=True
    )

    suite: str  # One of NAMES, or a folder.
    models: list[Name] = Field(default=[], alias="model", max_length=50)
    models_file: Path | None = Field(default=None, alias="model_config")
    api_base: str | None = None
    thinking: Name | None = None
    openclaw: Name | None = None
    skill: list[Path] = []
    bench_root: Path | None = None
    dataset: Path | None = None
    instructions: Literal["en", "zh"] | None = None
    space: Name | None = None
    max_pixels: int | None = Field(default=None, ge=3136, le=10**9)
    variant: Literal["all", "automated-only", "core"] = "all"
    task: list[Name] = []
    category: list[Name] = []
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    samples: int = Field(default=1, ge=1, le=1000)
    parallel: Workers = 1
    grader_parallel: Workers = 2
    timeout_multiplier: float = Field(default=1, gt=0, le=100)
    scheduler: Name | None = None
    max_cost: float | None = Field(default=None, gt=0)
    max_tokens: int | None = Field(default=None, ge=1, le=10**15)
    max_attempt_tokens: int | None = Field(default=None, ge=1, le=10**15)
    max_requests: int | None = Field(default=None, ge=1, le=10**6)
    output: Path | None = None
    run_name: Name | None = None
    resume: bool = False
    retry_errors: bool = False
    compare: Path | None = None
    no_sandbox: bool = False
    network: Network | None = None

    @field_validator("task", "category", mode="before")
    @classmethod
    def _split(cls, names: list[str]) -> list[str]:
        return list(
            dict.fromkeys(name.strip() for given in names for name in re.split("[,+，]", given) if name.strip())
        )

    @field_validator("models", mode="before")
    @classmethod
    def _each_once(cls, names: str | list[str]) -> list[str]:
        listed = [names] if isinstance(names, str) else names
        return list(dict.fromkeys(name.strip() for given in listed for name in re.split("[,，]", given)))

    @field_validator("scheduler")
    @classmethod
    def _scheduler(cls, address: str) -> str:
        whole = address if "://" in address else f"tcp://{address}"
        if not is_address(whole, ("tcp", "tls")) or not urlsplit(whole).port:
            raise ValueError("should be tcp://HOST:PORT or tls://HOST:PORT")
        if whole.startswith("tcp") and not _is_private(urlsplit(whole).hostname or ""):
            raise ValueError("should be tls:// on a public address, or anyone on the way could run code here")
        return whole

    @field_validator("api_base")
    @classmethod
    def _address(cls, url: str) -> str:
        if not is_address(url):
            raise ValueError("should be an http(s) address")
        return url

    @field_validator("run_name")
    @classmethod
    def _folder_name(cls, name: str) -> str:
        if re.search(r"[/\\\x00-\x1f]|^\.", name) or len(name.encode(errors="replace")) > 200:
            raise ValueError("should be one folder's name")
        return name

    @property
    def model(self) -> str | None:
        """Of a single run."""
        return next(iter(self.models), None)

    @property
    def chosen_seed(self) -> int:
        return 1 if self.seed is None else self.seed

    def refuse_misplaced(self, suite: str) -> None:
        own = _OWN.get(suite, _OWN["zh"])
        if names := [name for names in _OWN.values() for name in names if name in self.model_fields_set - set(own)]:
            raise BadInput("option_misplaced", option="--" + names[0].replace("_", "-"), suite=suite)

    def kept(self) -> Json:
        """An address is left out where it holds a password."""
        kept = self.model_dump(by_alias=True, exclude_unset=True, exclude=_NOT_KEPT)
        if re.search("[@?]", self.api_base or ""):
            del kept["api_base"]
        kept["suite"] = self.suite if self.suite in NAMES else paths.portable(Path(self.suite))
        return {key: _each(key, value, paths.portable) if key in _PATHS else value for key, value in kept.items()}


def _each(key: str, value: Any, change: Any) -> Any:
    return [change(item) for item in value] if key in _LISTS else change(value)


def _located(values: Json, folder: Path) -> Json:
    def absolute(name: str) -> str:
        return os.path.abspath(folder / os.path.expanduser(name))

    if (suite := values.get("suite")) and suite.strip().lower() in NAMES:
        values = values | {"suite": suite.strip().lower()}
    elif suite and os.path.isdir(absolute(suite)):
        values = values | {"suite": absolute(suite)}
    return {key: _each(key, value, absolute) if key in _PATHS else value for key, value in values.items()}


def _from_file(path: Path, env: Mapping[str, str]) -> Json:
    content = reading.parse_yaml(reading.read_text(path), path, as_words=True)
    if not isinstance(content, dict):
        raise BadInput("options_shape", path=path)
    known = [field.alias or name for name, field in SuiteOptions.model_fields.items()]
    values = {}
    for typed, value in content.items():
        key = typed.strip().lstrip("-").replace("-", "_").lower()
        if (key := _OTHER_NAMES.get(key, key)) not in known:
            raise BadInput("option_unknown", path=path, key=typed, nearest=nearest(key, known))
        if value in ("", "null", "~"):
            continue
        items = value if key in _LISTS and isinstance(value, list) else [value]
        if not all(isinstance(item, str) and "\0" not in item for item in items):
            raise BadInput("option_value", place=f"{path}: {typed}", reason="Input should be a single value")
        values[key] = config_file.filled(items if key in _LISTS else value, env, path)
    checked(values | {"suite": "any"}, path)
    return _located(values, path.parent)


def name_of(suite: str) -> str:
    """As a result names it. A folder of the user's never passes for one of ours."""
    if suite in NAMES:
        return suite
    if not os.path.isdir(suite):
        raise BadInput("unknown_suite", name=suite, known=", ".join(NAMES))
    name = Path(suite).name
    return f"{name}-own" if name.lower() in NAMES else name


def nearest(name: str, known: Iterable[str]) -> str:
    return next(iter(difflib.get_close_matches(name[:200], list(known), 1, 0)), "–")


def given(flags: Json, files: Iterable[str], env: Mapping[str, str]) -> Json:
    """Each later file overrides the earlier ones. A path in a file is relative to that file."""
    values: Json = {}
    for name in files:
        values |= _from_file(Path(os.path.expanduser(name)).absolute(), env)
    return values | _located({key: value for key, value in flags.items() if value not in (None, False, ())}, Path.cwd())


def located(kept: Json) -> Json:
    return _located(kept, Path.cwd())


def resumed(kept: Json, values: Json) -> SuiteOptions:
    return checked(located(kept) | values)


def checked(values: Json, path: Path | None = None) -> SuiteOptions:
    if not values.get("suite"):
        raise BadInput("no_suite")
    try:
        return SuiteOptions.model_validate(values)
    except ValidationError as error:
        fault = first_fault(error)
        key = fault["key"].partition(".")[0]
        place = f"{path}: {key}" if path else "--" + key.replace("_", "-")
        raise BadInput("option_value", place=place, reason=fault["reason"]) from None
