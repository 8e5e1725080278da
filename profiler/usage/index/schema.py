"""The stored format of the usage index. It has no place for message text or a session key. Times are Unix ms."""

import hashlib
import json
from dataclasses import dataclass, field

from ...core.record import Amount, Count, Record
from ...core.turn import Turn
from ...llm.usage import Prices, TokenUsage
from ...openclaw.events.past_turns import YIELD_TOOL, Continuation, Origin
from ...openclaw.past.inventory import Inventory

# This is SQLite's `user_version`. Raise it, and migrate, when an older index would be misread.
VERSION = 1
APPLICATION_ID = int.from_bytes(b"clpf", "big")
SHOWN_ID_CHARS = 8

TABLES = """
    CREATE TABLE records (name TEXT PRIMARY KEY, json TEXT NOT NULL);
    -- How far each transcript has been read.
    CREATE TABLE sources (
        id TEXT PRIMARY KEY, agent TEXT NOT NULL, version TEXT NOT NULL, position INTEGER, checksum INTEGER);
    -- Each transcript's tokens as the gateway counts them, by UTC day, to hold against its totals.
    CREATE TABLE stored_tokens (
        source TEXT, position INTEGER, day INTEGER, tokens INTEGER NOT NULL, PRIMARY KEY (source, position, day));
    -- `key` is a keyed hash of the session key, and `parent_turn` is the turn that spawned the session.
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, agent TEXT NOT NULL, key TEXT, job TEXT, parent_turn TEXT,
        is_benchmark INTEGER NOT NULL DEFAULT 0, is_damaged INTEGER NOT NULL DEFAULT 0, updated_at REAL NOT NULL);
    CREATE INDEX sessions_by_key ON sessions (key);
    CREATE INDEX sessions_by_parent ON sessions (parent_turn);
    -- The slot columns hold a wait for a free slot, and `figures` holds a TurnFigures.
    CREATE TABLE turns (
        id TEXT PRIMARY KEY, session TEXT NOT NULL, at REAL NOT NULL, first_call_at REAL NOT NULL, end_at REAL NOT NULL,
        origin TEXT NOT NULL, job TEXT, continuation TEXT, has_opening INTEGER NOT NULL, is_answered INTEGER NOT NULL,
        fingerprint TEXT NOT NULL, completeness TEXT NOT NULL, slot_asked_at REAL, slot_given_at REAL,
        figures TEXT NOT NULL);
    CREATE INDEX turns_by_time ON turns (at);
    CREATE INDEX turns_by_session ON turns (session, at);
    -- `usd` is the cost that OpenClaw recorded. `took_ms` is an upper bound on the time of a compaction.
    CREATE TABLE calls (
        session TEXT NOT NULL, turn TEXT, at REAL NOT NULL, origin TEXT NOT NULL, model TEXT, purpose TEXT NOT NULL,
        input INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, output INTEGER NOT NULL,
        usd REAL, took_ms REAL);
    CREATE INDEX calls_by_time ON calls (at);
    CREATE INDEX calls_by_session ON calls (session, at);
    CREATE INDEX calls_by_turn ON calls (turn);
    -- Spawned sessions that have not yet been tied to their turn.
    CREATE TABLE spawns (child_key TEXT, turn TEXT, PRIMARY KEY (child_key, turn));
    -- Turns whose usage no record holds. `kind` is `unanswered` or `memory_flush`.
    CREATE TABLE unrecorded_turns (session TEXT, at REAL, kind TEXT NOT NULL, PRIMARY KEY (session, at));
    CREATE TABLE jobs (id TEXT PRIMARY KEY, name TEXT NOT NULL)"""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class TurnFigures(Record):
    """The stored part of a `PastTurn`, which explains the fields."""

    turn: Turn
    timed: bool
    prep_known: bool
    is_open: bool = False
    is_start_ambiguous: bool = False
    is_estimated: bool = False
    is_benchmark: bool = False
    queued_ms: Amount = 0
    compactions: tuple[tuple[Amount, Amount], ...] = ()
    skills_read: tuple[str, ...] = ()  # Digests, since a name is cut from a tool call's text.

    @property
    def has_yielded(self) -> bool:
        """Whether the turn ended in order to wait for its subagents."""
        return any(tool.name == YIELD_TOOL and tool.ok for tool in self.turn.tools)

    def to_column(self) -> str:
        return json.dumps(self.model_dump(exclude_defaults=True), separators=(",", ":"))


class TotalsCheck(Record):
    """How many tokens an agent's totals at the gateway held beyond the transcripts, from one UTC day on."""

    first_day: Count
    stored_tokens: Count
    remainder_tokens: Count


class IndexState(Record):
    """What the last whole update found."""

    updated_at: Amount = 0
    covered_from: Amount | None = None  # Every session that was in use since then has been read.
    from_files: bool = True
    incomplete: bool = False
    agents: tuple[str, ...] = ()
    inventories: dict[str, Inventory] = {}  # By the agent that was asked for, which is empty for the default one.
    prices: dict[str, Prices] = {}
    totals: dict[str, TotalsCheck] = {}


class RecordedPrices(Record):
    by_model: dict[str, Prices] = {}


@dataclass(frozen=True)
class IndexedCall:
    at: float
    model: str | None
    # `reply`, `failed_call`, `compaction`, or `job_run` for the sum of a run that only the scheduler's log has.
    purpose: str
    usage: TokenUsage
    took_ms: float | None = None


@dataclass(frozen=True)
class IndexedTurn:
    id: str
    session: str
    at: float
    origin: Origin
    job: str | None
    continuation: Continuation | None
    slot_wait: tuple[float, float] | None
    figures: TurnFigures
    calls: list[IndexedCall] = field(default_factory=list)

    @property
    def end_at(self) -> float:
        return self.at + self.figures.turn.end_ms


@dataclass(frozen=True)
class IndexedSession:
    """The part of a session that lies in some period."""

    id: str
    agent: str
    turns: list[IndexedTurn]
    compactions: list[IndexedCall]
    has_calls_without_turn: bool

    @property
    def own_turns(self) -> list[IndexedTurn]:
        """The turns that did not drive a benchmark."""
        return [turn for turn in self.turns if not turn.figures.is_benchmark]
