"""The turns that a run replays, and the files in which its folder keeps them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import Field

from ...core import reading, writing
from ...core.json_access import Json
from ...core.record import Amount, Count, Record
from ...llm.usage import Prices
from ...openclaw.config.model_choices import AllowedModels, ModelChoice
from ...openclaw.past.recording import Recording
from ..run_folder import validate_record
from ..run_format import SCHEMA_VERSION, AttemptUsage, TaskId
from .masking import Masker

R = TypeVar("R", bound=Record)
_MAX_BYTES = 100 << 20


class PromptSource(Record):
    """What decides the system prompt and the tools of a turn."""

    agent: str
    model: str
    runtime: str
    is_job: bool = False
    is_light: bool = False

    @property
    def key(self) -> str:
        return self.model_dump_json(include=set(PromptSource.model_fields))


WorkKind = Literal["chat", "heartbeat", "cron"]


class Work(Record):
    """A kind of work that can have a model of its own: an agent's chats, its heartbeat, or one scheduled job."""

    id: str
    origin: WorkKind
    name: str = ""  # Only a job has one.
    source: PromptSource
    tools: list[str] = Field(default_factory=list)  # A job may be limited to these.
    choice: ModelChoice
    turns: Count  # These are all its turns in the period, of which some were sampled.
    usage: AttemptUsage
    prices: Prices | None  # These are the present model's.
    moved_to: str = ""  # The config gives the work to this model, which has done none of its latest turns.

    @property
    def present_model(self) -> str:
        return self.moved_to or self.source.model


class SampledTurn(Record):
    id: TaskId
    work: str
    at: Amount
    model_calls: Count
    usage: AttemptUsage
    first_prompt_tokens: Count
    changed_files: list[str] = Field(default_factory=list)  # These shape the prompt, and were written after the turn.


class Sample(Record):
    schema_version: int = SCHEMA_VERSION
    openclaw: str
    home: str
    package_root: str | None = None
    days: Amount  # The turns were recorded over this time.
    works: list[Work]
    turns: list[SampledTurn]
    left_out: dict[str, Count] = Field(default_factory=dict)
    masked: Count = 0
    choices: list[ModelChoice] = Field(default_factory=list)
    allowed: AllowedModels

    def get_turn(self, task: str) -> SampledTurn:
        return next(turn for turn in self.turns if turn.id == task)

    def get_work(self, turn: SampledTurn) -> Work:
        return next(work for work in self.works if work.id == turn.work)


class Prompt(Record):
    system: str
    tools: list[Json]  # Each has a name, a description and its parameters.
    lacks_plugins: bool = False


class Prompts(Record):
    by_source: dict[str, Prompt] = Field(default_factory=dict)


class Candidate(Record):
    """What a report needs to know of the model that is tested."""

    prices: Prices | None
    is_configured: bool  # OpenClaw knows it.


@dataclass
class Material:
    """A sample with its text. The prompts are added once the user has agreed to the run."""

    sample: Sample
    recordings: dict[str, Recording]
    prompts: Prompts
    masker: Masker | None = None  # It knows the recordings' secrets, which a stored sample no longer has.


def read_record(kind: type[R], path: Path) -> R:
    return validate_record(kind, reading.read_json(path, max_bytes=_MAX_BYTES), path)


def write_record(record: Record, path: Path) -> None:
    writing.write_atomically(path, writing.format_json(record.model_dump()), private=True)


class SampleFolder:
    def __init__(self, run: Path) -> None:
        self.path = run / "sample"

    def save(self, material: Material, candidate: Candidate) -> None:
        for name, recording in material.recordings.items():
            write_record(recording, self.path / "turns" / f"{name}.json")
        write_record(material.sample, self.path / "sample.json")
        write_record(candidate, self.path / "candidate.json")
        self.save_prompts(material.prompts)

    def save_prompts(self, prompts: Prompts) -> None:
        write_record(prompts, self.path / "prompts.json")

    def read_sample(self) -> Sample:
        return read_record(Sample, self.path / "sample.json")

    def read_candidate(self) -> Candidate:
        return read_record(Candidate, self.path / "candidate.json")

    def read_prompts(self) -> Prompts:
        return read_record(Prompts, self.path / "prompts.json")

    def read_recording(self, turn: str) -> Recording:
        return read_record(Recording, self.path / "turns" / f"{turn}.json")

    def read_material(self) -> Material:
        sample = self.read_sample()
        return Material(sample, {turn.id: self.read_recording(turn.id) for turn in sample.turns}, self.read_prompts())
