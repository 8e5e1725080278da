"""Put together all that `history` says of a period, from the index alone."""

from dataclasses import dataclass

from ..openclaw.past.inventory import Inventory
from ..speed.findings.finding import Diagnosis
from . import findings, fixes
from .bill import Bill, read_bill
from .bill_change import BillChange, compare_bills
from .index import queries
from .index.database import UsageIndex
from .index.queries import DAY_MS, Period
from .index.schema import IndexState
from .profile import UsageProfile
from .savings import name_fix, sum_saving_usd
from .waterfall import Waterfall, build_waterfall


@dataclass(frozen=True)
class History:
    state: IndexState
    inventory: Inventory
    profile: UsageProfile
    bill: Bill
    change: BillChange | None
    diagnosis: Diagnosis
    monthly_saving_usd: float | None  # Of all the findings together.
    saved: list[fixes.MeasuredSaving]
    slowest_turns: list[Waterfall]
    job_names: dict[str, str]


def build_history(index: UsageIndex, period: Period, earlier: Period) -> History:
    """Build the history, and remember its findings, so that a later one can say what fixing them saved."""
    state, record_name = index.load_state(), f"shown_findings/{period.agent or ''}"
    inventory = state.inventories.get(period.agent or "") or _strip_inventory(next(iter(state.inventories.values())))
    profile, bill = (
        UsageProfile(index, period, state.prices),
        read_bill(index, period, state.prices, _sum_remainders(state, period)),
    )
    shown = index.load(fixes.ShownFindings, record_name)
    saved = fixes.measure_savings(shown, profile.turn_costs, bill, inventory.heartbeat)
    # A heartbeat is judged by its present settings, so one that is still costly stays a finding.
    diagnosis = findings.diagnose(profile, bill, inventory, {saving.fix for saving in saved} - {"heartbeat"})
    predicted = {fix: found.monthly_usd for found in diagnosis.findings if (fix := name_fix(found))}
    known = shown.model_copy(deep=True)
    fixes.remember(shown, predicted, profile.turn_costs, inventory.heartbeat, period.until)
    if shown != known:
        index.save(record_name, shown)
    saving_usd = sum_saving_usd(profile.turn_costs, predicted)
    return History(
        state,
        inventory,
        profile,
        bill,
        compare_bills(read_bill(index, earlier, state.prices), bill),
        diagnosis,
        None if saving_usd is None else saving_usd / bill.months,
        saved,
        [build_waterfall(index, turn_id, state) for _, _, turn_id in profile.slowest_turns],
        queries.read_job_names(index),
    )


def _strip_inventory(other: Inventory) -> Inventory:
    """Keep of another agent's inventory what holds for the whole gateway."""
    return other.model_copy(update={"heartbeat": None, "skill_folders": {}})


def _sum_remainders(state: IndexState, period: Period) -> int | None:
    checks = [state.totals.get(agent) for agent in ([period.agent] if period.agent else state.agents)]
    current = [check for check in checks if check and check.first_day == period.since // DAY_MS]
    return sum(check.remainder_tokens for check in current) if len(current) == len(checks) else None
