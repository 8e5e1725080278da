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
# A task's id names a folder.
TASK_ID = re.compile(r"^\w[\w.-]{0,119}\Z")
TaskId = Annotated[str, Field(pattern=TASK_ID)]


class AttemptUsage(Record):
    requests: Count = 0
    input_tokens: Count | None = None  # This leaves out those that a cache held.
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    output_tokens: Count | None = None
    cost_usd: Amount | None = None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + self.cache_read_tokens + self.cache_write_tokens + (self.output_tokens or 0)

    def compute_cost(self, prices: Prices | None) -> float | None:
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
    sent: Size | None = None  # The model got the screenshot at this size.
    screen: str | None = None  # This names a picture of it, relative to the run's folder.
    cut: bool = False  # The limit on output tokens cut the reply.
    unreadable: bool = False
    actions: list[Action] = []  # Their points are in the screenshot's pixels.
    right_type: bool = False
    right: bool = False
    right_in: list[str] = []  # It would be right in these coordinate spaces.


class Attempt(Record):
    task_id: TaskId
    sample: Annotated[int, Field(ge=1, le=1000)]
    schema_version: int = SCHEMA_VERSION
    status: Status
    # These say why it is not `ok`: a code, and what OpenClaw or the task's file had to say.
    reason: str | None = None
    detail: str | None = None
    # This is false where the agent had no fair try: the task was skipped, or the gateway or the provider failed.
    gradable: bool = True
    started_at: Amount = 0
    duration_s: Amount = 0
    time_ms: dict[str, Amount] | None = {}
    usage: AttemptUsage = Field(default_factory=AttemptUsage)
    # The limits counted these, with calls that no transcript holds, and estimates where the provider gave no count.
    counted_tokens: Count = 0
    counted_usd: Amount = 0
    tool_calls: Count = 0
    retries: Count = 0
    files_left_out: Count = 0
    gateway_replaced: bool = False  # It was replaced afterwards, as it might have remembered this attempt.
    answers: list[Answer] = []  # Only a model that is asked directly gives these.

    @property
    def slot(self) -> tuple[str, int]:
        return self.task_id, self.sample

    @property
    def cut_short(self) -> bool:
        """The limit of the whole command ended it. It is made again once the budget allows."""
        return self.reason in get_args(Limit)


class CheckMismatch(Record):
    expected: str
    found: str  # This is empty where nothing was found.


class ScorePart(Record):
    """What the automated checks, or the judge, made of an attempt."""

    score: Share | None = None
    strict: Share | None = None  # This is 1 where every checkpoint passed, else 0.
    checks: dict[str, Amount] = {}
    mismatches: dict[str, CheckMismatch] = {}  # These explain the checks that failed.
    expected: str | None = None  # This is the task's own account, where its checks give no values.
    notes: str | None = None
    problem: str | None = None


class JudgeVerdict(ScorePart):
    model: str | None = None
    official: bool = False  # The judge was asked as PinchBench itself asks.
    cached: bool = False
    withheld: str | None = None  # This says why it is 0 without the judge having been asked.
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
    digest: str | None  # This covers all that the task is. It is None where the task could not be loaded.
    given: str | None = None  # This is a digest of what the agent got.


class Origin(Record):
    """Where the tasks came from."""

    commit: str | None = None
    version: str | None = None
    official: bool = False  # They are the pinned commit, unchanged.
    tasks: Count = 0
    imported: bool = False  # The replies came from a file.
    surplus: Count = 0  # This many of those replies belong to no item.


class SuiteSetup(Record):
    """What a run keeps to from its start to its end, resumed or not."""

    model: str
    openclaw: str | None = None  # This is None where the model is asked directly.
    thinking: str | None = None
    search: str | None = None
    skills: list[str] = []
    my_agent: str | None = None  # This is a digest of the user's prompt files and skills, where the agent had them.
    timeout_multiplier: Amount = 1
    sandbox: bool = True
    network: Network | None = None  # The agent's commands have this, where the tasks may use one.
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
    options: Json = {}  # These are kept as given, for `--resume` and `suite grade`.
    series: Series | None = None
    stopped: Limit | None = None
    agent_parts: dict[str, str] = {}  # With `--my-agent`, each file, each skill and the settings have a digest here.
    tasks: list[PlannedTask]

    def list_changed_parts(self, other: "SuiteRun") -> list[str]:
        """Name what differs between the user's agents of two runs, if both have one."""
        ours, theirs = self.agent_parts, other.agent_parts
        return [name for name in ours | theirs if ours.get(name) != theirs.get(name)] if ours and theirs else []
