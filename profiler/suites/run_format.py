"""What a suite run stores: `run.json`, and a row of `tasks.jsonl` for each attempt."""

import re
from typing import Annotated, Literal, get_args

from pydantic import Field

from ..core.json_access import Json
from ..core.record import Amount, Count, Record
from ..llm.usage import TOKEN_KINDS, Prices

SCHEMA_VERSION = 1

Grading = Literal["automated", "llm_judge", "hybrid"]
Status = Literal["ok", "timeout", "error", "skipped"]
Limit = Literal["max_cost", "max_tokens"]
Network = Literal["public", "host", "none"]
ItemKind = Literal["grounding", "information", "agent"]
Side = Annotated[int, Field(ge=1, le=100_000)]
Size = tuple[Side, Side]
Point = tuple[float, float]
Share = Annotated[float, Field(ge=0, le=1)]
# It names a folder.
TASK_ID = re.compile(r"^\w[\w.-]{0,79}\Z")
TaskId = Annotated[str, Field(pattern=TASK_ID)]


class AttemptUsage(Record):
    requests: Count = 0
    input_tokens: Count | None = None  # Without those that a cache held.
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    output_tokens: Count | None = None
    cost_usd: Amount | None = None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + self.cache_read_tokens + self.cache_write_tokens + (self.output_tokens or 0)

    def priced(self, prices: Prices | None) -> float | None:
        """Cached tokens cost as much as fresh ones, unless they have a price."""
        if prices is None or self.input_tokens is None or self.output_tokens is None:
            return None
        counts = (self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens)
        return sum(n * prices.get(kind, prices["input"]) for n, kind in zip(counts, TOKEN_KINDS, strict=True)) / 1e6


class Action(Record):
    """What a reply says to do on a screen."""

    action_type: str
    points: list[Point] = []
    clicks: int = 1
    button: str = "left"
    text: str = ""
    keys: list[str] = []
    amount: float = 0
    sideways: bool = False


class Answer(Record):
    """A model's reply to one screenshot, and once it is graded, what was made of it."""

    reply: str
    sent: Size | None = None  # The size at which the model got the screenshot.
    screen: str | None = None  # A picture of it, relative to the run's folder.
    cut: bool = False  # By the limit on output tokens.
    unreadable: bool = False
    actions: list[Action] = []  # In the screenshot's pixels.
    right_type: bool = False
    right: bool = False
    right_in: list[str] = []  # The coordinate spaces in which it would be right.


class Attempt(Record):
    task_id: TaskId
    sample: Annotated[int, Field(ge=1, le=1000)]
    schema_version: int = SCHEMA_VERSION
    status: Status
    # Why it is not `ok`: a code, and what OpenClaw or the task's file had to say.
    reason: str | None = None
    detail: str | None = None
    # False where the agent had no fair try: the task was skipped, or the gateway or the provider failed.
    gradable: bool = True
    started_at: Amount = 0
    duration_s: Amount = 0
    time_ms: dict[str, Amount] | None = {}
    usage: AttemptUsage = Field(default_factory=AttemptUsage)
    # What the limits counted, with calls that no transcript holds, and estimates where the provider gave no count.
    counted_tokens: Count = 0
    counted_usd: Amount = 0
    tool_calls: Count = 0
    retries: Count = 0
    files_left_out: Count = 0
    gateway_replaced: bool = False  # Afterwards, since it might have remembered this attempt.
    answers: list[Answer] = []  # Of cua alone.

    @property
    def slot(self) -> tuple[str, int]:
        return self.task_id, self.sample

    @property
    def cut_short(self) -> bool:
        """By the limit of the whole command. It is made again once there is room."""
        return self.reason in get_args(Limit)


class ScorePart(Record):
    """What the automated checks, or the judge, made of an attempt."""

    score: Share | None = None
    strict: Share | None = None  # 1 where every checkpoint passed, else 0.
    checks: dict[str, Amount] = {}
    notes: str | None = None
    problem: str | None = None


class JudgeVerdict(ScorePart):
    model: str | None = None
    official: bool = False  # Asked as PinchBench itself asks.
    cached: bool = False
    withheld: str | None = None  # Why it is 0 without the judge having been asked.
    usage: AttemptUsage = Field(default_factory=AttemptUsage)


class Row(Attempt):
    score: Share | None = None
    automated: ScorePart | None = None
    judge: JudgeVerdict | None = None


class PlannedTask(Record):
    id: TaskId
    name: str
    name_en: str | None = None
    category: str
    difficulty: str | None = None
    grading: Grading
    kind: ItemKind | None = None
    tags: list[str] = []
    digest: str | None  # Of all that the task is. None where it could not be loaded.
    given: str | None = None  # A digest of what the agent got.


class Origin(Record):
    """Where the tasks came from."""

    commit: str | None = None
    version: str | None = None
    official: bool = False  # The pinned commit, unchanged.
    tasks: Count = 0
    imported: bool = False  # The replies came from a file.
    surplus: Count = 0  # Of those, the ones that belong to no item.


class SuiteSetup(Record):
    """What a run keeps to from its start to its end, resumed or not."""

    model: str
    openclaw: str | None = None  # None where the model is asked directly.
    thinking: str | None = None
    search: str | None = None
    skills: list[str] = []
    timeout_multiplier: Amount = 1
    sandbox: bool = True
    network: Network | None = None  # Of the agent's commands, where the tasks may use one.
    seed: int | None = None
    dataset: str | None = None
    instructions: str | None = None
    space: str | None = None
    preset: str | None = None
    max_pixels: Annotated[int, Field(ge=1)] | None = None


class Series(Record):
    """The runs that one command made, one for each model."""

    name: str
    models: list[str]


class SuiteRun(Record):
    schema_version: int = SCHEMA_VERSION
    clawprof: str
    suite: str
    started: str
    setup: SuiteSetup
    origin: Origin
    samples: Annotated[int, Field(ge=1, le=1000)]
    options: Json = {}  # As given, for `--resume` and `suite grade`.
    series: Series | None = None
    stopped: Limit | None = None
    tasks: list[PlannedTask]
