"""The options that every suite takes. A suite adds its own in a subclass, in the `options.py` of its folder."""

import os
import re
import socket
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, get_args, get_origin
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.fields import FieldInfo

from ..core import paths
from ..core.addresses import is_private_host, is_valid_url
from ..core.errors import BadInput
from ..core.record import describe_first_error

Name = Annotated[str, Field(min_length=1, max_length=200)]
Workers = Annotated[int, Field(ge=1, le=4096)]
# Options by name, as flags, YAML files and `run.json` hold them before they are validated.
RawOptions = dict[str, Any]
Self = TypeVar("Self", bound="SuiteOptions")


@dataclass(frozen=True)
class Flag:
    """This annotation makes a suite's own option a flag of the `commands`. `run` stands for `start` too."""

    metavar: str
    help: str
    commands: tuple[str, ...] = ("run",)


def spell_flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def is_list(field: FieldInfo) -> bool:
    return get_origin(field.annotation) is list


def map_paths(values: RawOptions, fields: Mapping[str, FieldInfo], change: Callable[[Any], str]) -> RawOptions:
    """Apply `change` to each path among the values."""
    changed = dict(values)
    for key in values.keys() & fields.keys():
        if Path in (fields[key].annotation, *get_args(fields[key].annotation)):
            changed[key] = list(map(change, values[key])) if is_list(fields[key]) else change(values[key])
    return changed


def make_absolute(name: str, folder: Path = Path()) -> str:
    return os.path.abspath(folder / os.path.expanduser(name))


def _is_private(host: str) -> bool:
    """A name that does not resolve counts as private. It fails later, like any scheduler that cannot be reached."""
    try:
        return is_private_host(host) or is_private_host(socket.gethostbyname(host))
    except (OSError, ValueError):
        return True


class SuiteOptions(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        protected_namespaces=(),
        frozen=True,
        defer_build=True,
    )
    # `all` and `automated-only` follow from the tasks. `TaskSet.variants` lists the tasks of each other one.
    VARIANTS: ClassVar[tuple[str, ...]] = ("all", "automated-only", "core", "hard")
    # These concern one command, and not the run. Leaving the sandbox or the machine has to be asked for each time.
    NOT_STORED: ClassVar = {"output", "run_name", "resume", "retry_errors", "compare", "no_sandbox", "scheduler"}
    # These decide what a new run holds, so they cannot be given for grading a stored one.
    FOR_NEW_RUNS: ClassVar[tuple[str, ...]] = ("model", "variant", "task", "category", "output", "run_name")

    suite: str  # This is a suite's name, or a folder's absolute path.
    models: list[Name] = Field(default=[], alias="model", max_length=50)
    models_file: Path | None = Field(default=None, alias="model_config")
    api_base: str | None = None
    thinking: Name | None = None
    variant: str = "all"
    task: list[Name] = []
    category: list[Name] = []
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

    @field_validator("task", "category", mode="before")
    @classmethod
    def _split_names(cls, names: list[str]) -> list[str]:
        return list(
            dict.fromkeys(name.strip() for given in names for name in re.split("[,+，]", given) if name.strip())
        )

    @field_validator("models", mode="before")
    @classmethod
    def _split_models(cls, names: str | list[str]) -> list[str]:
        listed = [names] if isinstance(names, str) else names
        return list(dict.fromkeys(name.strip() for given in listed for name in re.split("[,，]", given)))

    @field_validator("variant")
    @classmethod
    def _check_variant(cls, name: str) -> str:
        if name not in cls.VARIANTS:
            raise ValueError(f"Input should be {', '.join(map(repr, cls.VARIANTS[:-1]))} or {cls.VARIANTS[-1]!r}")
        return name

    @field_validator("scheduler")
    @classmethod
    def _check_scheduler(cls, address: str) -> str:
        whole = address if "://" in address else f"tcp://{address}"
        if not is_valid_url(whole, ("tcp", "tls")) or not urlsplit(whole).port:
            raise ValueError("should be tcp://HOST:PORT or tls://HOST:PORT")
        if whole.startswith("tcp") and not _is_private(urlsplit(whole).hostname or ""):
            raise ValueError("should be tls:// on a public address, or anyone on the way could run code here")
        return whole

    @field_validator("api_base")
    @classmethod
    def _check_address(cls, url: str) -> str:
        if not is_valid_url(url):
            raise ValueError("should be an http(s) address")
        return url

    @field_validator("run_name")
    @classmethod
    def _check_folder_name(cls, name: str) -> str:
        if re.search(r"[/\\\x00-\x1f]|^\.", name) or len(name.encode(errors="replace")) > 200:
            raise ValueError("should be one folder's name")
        return name

    @classmethod
    def list_momentary_defaults(cls) -> RawOptions:
        """Return the defaults that are fixed when the command is given, and stay so while the user is asked."""
        return {}

    @classmethod
    def parse(cls: type[Self], values: RawOptions, file: Path | None = None) -> Self:
        """Validate the values. An error names the flag, or the key in the `file` that they came from."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = describe_first_error(error)
            key = fault["key"].partition(".")[0]
            place = f"{file}: {key}" if file else spell_flag(key)
            raise BadInput("option_value", place=place, reason=fault["reason"]) from None

    @property
    def model(self) -> str | None:
        """The model of a single run."""
        return next(iter(self.models), None)

    @property
    def given(self) -> RawOptions:
        """The options that were given, without the defaults."""
        return self.model_dump(by_alias=True, exclude_unset=True)

    def override(self: Self, changes: RawOptions) -> Self:
        return self.parse(self.given | changes)

    def fill_from(self: Self, stored: RawOptions) -> Self:
        """Take the options that were not given from those of a stored run."""
        return self.parse(map_paths(stored, collect_fields([type(self)]), make_absolute) | self.given)

    def to_stored(self) -> RawOptions:
        """Return what `run.json` keeps. An address is left out where it holds a password."""
        kept = {key: value for key, value in self.given.items() if key not in self.NOT_STORED}
        if re.search("[@?]", self.api_base or ""):
            del kept["api_base"]
        kept["suite"] = paths.abbreviate_home(Path(self.suite))
        return map_paths(kept, collect_fields([type(self)]), paths.abbreviate_home)


def collect_fields(types: Iterable[type[SuiteOptions]]) -> dict[str, FieldInfo]:
    """Return the fields by the name under which the user gives each."""
    return {field.alias or name: field for each in types for name, field in each.model_fields.items()}
