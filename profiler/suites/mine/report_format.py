"""The keys that `bench-report.json` has for `mine` alone."""

from pydantic import Field

from ...core.record import Amount, Count, Record
from ..report_format import Points
from .sample import WorkKind
from .verdict import Verdict

Bounds = tuple[Points, Points] | None


class WorkVerdict(Record):
    kind: WorkKind
    agent: str
    job: str | None
    name: str | None
    model: str
    verdict: Verdict
    turns: Count
    agreement: Bounds
    interval: Bounds
    compared_agreement: Bounds
    usd_per_month: Amount | None
    saving_usd_per_month: float | None


class OwnTurns(Record):
    agreement: Bounds = None
    undecided: Count = 0
    work: list[WorkVerdict] = Field(default_factory=list)
    saving_usd_per_month: float | None = None
    patch: list[str] = Field(default_factory=list)
    undo: list[str] = Field(default_factory=list)
    left_out: dict[str, Count] = Field(default_factory=dict)
    not_rebuilt: list[str] = Field(default_factory=list)
