"""The metrics file. docs/metrics-file.md describes it for users."""

from datetime import datetime
from typing import Any, Literal

from pydantic import AwareDatetime, model_validator

from ...core.record import Amount, Count, Record
from ...core.turn import UNTIMED, Source, Turn
from ...openclaw.heartbeat_record import Heartbeat
from .prompt_breakdown import PromptBreakdown

SCHEMA_VERSION = 1

# A hand-written file may describe its set-up in any words ("1M"), and still scores.
FreeForm = Any
Status = Literal["ok", "failed", "timeout", "skipped"]

GENERATION, REASONING, SEARCH, FILE_CHAIN, COMMAND_CHAIN, RECOVERY = TESTS = ("1", "2", "3", "4", "5", "6")
CONTROL = "control"
WARM_UP = "warmup"
# Unscored turns that follow the rounds: a fresh ordinary session, a second message in it, and the model with no prompt.
CHAT, FOLLOW_UP, BARE = PROBES = ("chat", "followup", "bare")
# The name under which clawprof's simulator is configured. A result that it answered is marked, whoever ran it.
SIMULATED_MODEL = "simulated/paced"


def is_simulated(model: str) -> bool:
    return model.partition("/")[0] == SIMULATED_MODEL.partition("/")[0]


class Figures(Record):
    gen_tok_s: float | None = None
    ttft_ms: float | None = None
    tool_avg_ms: float | None = None
    context_ratio: float | None = None
    recovery_rate: float | None = None
    initial_ctx_tokens: int | None = None
    raw_tok_s: float | None = None
    decode_tok_s: float | None = None
    prep_ms: float | None = None
    model_wait_ms: float | None = None
    tool_exec_ms: float | None = None
    chat_prep_ms: float | None = None

    def get_value(self, key: str) -> float | None:
        value: float | None = getattr(self, key)
        return value

    @property
    def is_valid(self) -> bool:
        """Say whether a score of these figures should get a grade."""
        return True


class System(Record):
    os: FreeForm = None
    arch: FreeForm = None
    openclaw_version: FreeForm = None
    node_version: FreeForm = None
    skill_count: FreeForm = None
    system_prompt_tokens: FreeForm = None
    python_version: FreeForm = None
    cpu_count: FreeForm = None
    memory_gb: FreeForm = None


class Model(Record):
    name: FreeForm = None
    context_window: FreeForm = None
    provider: FreeForm = None
    thinking: FreeForm = None
    requested: str | None = None  # The model that was asked for, where `name` is another.
    runtime: str | None = None
    local: bool | None = None
    simulated: bool = False
    usd_per_million_input: Amount | None = None
    usd_per_million_cached: Amount | None = None


class TestSummary(Record):
    __test__ = False  # Not for pytest to collect.

    id: FreeForm = None
    name: FreeForm = None
    duration_s: FreeForm = None
    total_tokens: FreeForm = None
    output_tokens: FreeForm = None
    tool_calls: FreeForm = None
    status: FreeForm = None
    reason: FreeForm = None
    policy: FreeForm = None
    passed: int | None = None
    runs: int | None = None

    @property
    def pass_rate(self) -> float | None:
        """Return the share of runs that passed, or None if a hand-written file uses a status that we do not know."""
        if self.runs and self.passed is not None and self.passed < self.runs:
            return self.passed / self.runs
        return {"ok": 1, "failed": 0, "timeout": 0, "error": 0, "skipped": 0}.get(str(self.status))


class BenchmarkRun(Record):
    id: str
    started_at: AwareDatetime
    clawprof_version: str
    driver: Literal["terminal", "agent"]
    rounds_planned: int
    prompts: str
    prompts_hash: str
    token_counter: str
    stopped: str | None = None


class GatewaySetup(Record):
    search_provider: str | None = None
    compaction: str | None = None
    skills: list[str] = []
    plugins: list[str] = []
    mcp_servers: list[str] = []
    workspace_file_bytes: dict[str, Count] = {}
    heartbeat: Heartbeat | None = None
    fallbacks: list[str] = []  # The fallbacks of the model that the tests ask for.
    # On an untested release: the settings that may be suggested, since its gateway knows their keys.
    confirmed_settings: list[str] = []


class Host(Record):
    """The machine's load during the run. `gateway_cpu_pct` is of one core, and `other_cpu_pct` of all cores."""

    busy: bool = False
    other_cpu_pct: Amount | None = None
    load_per_core: Amount | None = None
    swap_used_mb: Amount | None = None
    swap_in_mb_s: Amount | None = None
    gateway_cpu_pct: Amount | None = None
    gateway_rss_mb: Amount | None = None
    # These four are read before the run.
    gateway_uptime_s: Amount | None = None
    gateway_lifetime_cpu_pct: Amount | None = None
    gateway_heap_mb: Amount | None = None
    event_loop_delay_ms: Amount | None = None


class Sample(Record):
    round: int
    test: str
    status: Status
    reason: str | None = None
    policy: str | None = None  # The config key that withheld a skipped test's tool.
    turn: Turn | None = None

    @property
    def timed_turn(self) -> Turn | None:
        """Return the turn if its timings are usable.

        A wrong answer still has usable timings. An error, a timeout, a skipped test or missing events leave none.
        """
        usable = self.turn is not None and self.turn.outcome == "ok" and UNTIMED not in self.turn.marks
        return self.turn if usable and self.status != "skipped" else None


def select_timed_turns(samples: list[Sample], *tests: str) -> list[Turn]:
    return [
        sample.timed_turn
        for sample in samples
        if sample.test in tests and sample.timed_turn and sample.timed_turn.answered_calls
    ]


class Result(Figures):
    schema_version: int | None = None  # Null in a hand-written file.
    partial: bool = False
    notes: list[str] = []
    sources: dict[str, Source] = {}
    unknown: dict[str, str] = {}  # For a metric that is null, the note that says why.
    system: System = System()
    model: Model = Model()
    tests: list[TestSummary] = []
    run: BenchmarkRun | None = None
    setup: GatewaySetup | None = None
    host: Host | None = None
    context: PromptBreakdown | None = None
    rounds: list[Figures] = []
    samples: list[Sample] = []

    @model_validator(mode="after")
    def _time_unseen_reasoning(self) -> "Result":
        """Derive the time of unstreamed reasoning from the decode speed, since release 1.0.0 did not store it."""
        for call in (call for sample in self.samples if sample.turn for call in sample.turn.answered_calls):
            is_old = "hidden_ms" not in call.model_fields_set and "decoded_tokens" in call.model_fields_set
            if is_old and call.reasoning_tokens and call.first_token_ms == call.first_text_ms:
                silent_ms, speed = max(call.first_output_ms - call.start_ms, 0), self.decode_tok_s
                hidden_ms = min(call.reasoning_tokens / speed * 1000, silent_ms) if speed else 0
                vars(call).update(hidden_tokens=call.reasoning_tokens, hidden_ms=hidden_ms)  # This is not saved.
        return self

    @property
    def started_at(self) -> datetime | None:
        return self.run.started_at if self.run else None

    @property
    def failed_tests(self) -> list[TestSummary]:
        return [test for test in self.tests if test.status != "skipped" and test.pass_rate not in (1, None)]

    @property
    def unreached_tests(self) -> list[TestSummary]:
        return [test for test in self.tests if test.reason == "not_reached"]

    @property
    def is_valid(self) -> bool:
        """Return False for a measured run in which over half of the tests failed or were never reached.

        A test that was skipped for want of a tool does not count. Almost any text passes Test 1, so one passed test
        is never enough.
        """
        rates = [test.pass_rate for test in self.tests if test.status != "skipped" and test.pass_rate is not None]
        passed = round(sum(rates), 9)
        return self.run is None or (passed > 1 and 2 * passed >= len(rates) + len(self.unreached_tests))

    @property
    def is_partial(self) -> bool:
        skipped = any(test.status == "skipped" for test in self.tests)
        return self.partial or skipped or self.ttft_ms is None or self.tool_avg_ms is None

    def get_round_values(self, key: str) -> list[float]:
        return [value for figures in self.rounds if (value := figures.get_value(key)) is not None]

    def select_turns(self, *tests: str) -> list[Turn]:
        return select_timed_turns(self.samples, *tests)

    def get_source(self, key: str) -> Source:
        return self.sources.get(key, "supplied")

    def to_json(self) -> dict[str, Any]:
        """Return the file's JSON content. A result that was loaded gains no keys that its file lacked."""
        version = {} if self.schema_version is None else {"schema_version": self.schema_version}
        return version | self.model_dump(mode="json", exclude_unset=True)
