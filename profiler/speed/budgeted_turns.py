"""Take a run's turns within its token budget."""

from ..openclaw.events.turn_builder import Observation
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.turn_guard import TurnGuard
from ..openclaw.rpc.turn_request import TurnRequest
from .driver import Driver
from .plan import BenchmarkPlan
from .preflight import Preflight
from .token_budget import LimitReached, TokenBudget, turn_limit

# The reason of a test that was stopped at the limit of one turn.
LOOPED = "token_limit"
# Of a limit that the user gave, the share of one round's that a single turn may take.
_TURN_SHARE = 0.25


class BudgetedTurns:
    def __init__(self, recorder: Recorder, driver: Driver, plan: BenchmarkPlan, budget: TokenBudget) -> None:
        self._recorder, self._driver, self._budget = recorder, driver, budget
        self._granted = _TURN_SHARE * (plan.max_tokens or 0) / plan.rounds
        self._first_prompts: dict[bool, int] = {}  # The largest so far, by whether the session is an ordinary one.
        self._chat_tokens = 0
        self._chat_step = 0  # What the agent took to spawn the last test.

    async def perform(self, assignment: TurnRequest, checked: Preflight) -> tuple[Observation, bool]:
        """The turn, and whether it was stopped for looping. One that the run's own limit stops is no result."""
        budget, ordinary = self._budget, assignment.ordinary
        guessed = checked.prompt_tokens if ordinary else checked.subagent_prompt_tokens
        prompt = 0 if assignment.bare else self._first_prompts.get(ordinary, guessed)
        self._count_chat()
        # An agent calls its model for the spawn and for `next`, and then once more to show the result.
        left, most = budget.left - 1.5 * self._chat_step, max(turn_limit(prompt), self._granted)
        if prompt > left:
            raise LimitReached(budget.limit)
        if left < most:
            self._driver.get_ready()
        guard = TurnGuard(self._recorder, self._driver, min(left, most), prompt)
        async with guard:
            seen = await self._driver.perform(assignment)
        self._count(seen, guard.tokens, prompt)
        if not assignment.bare and seen.turn.answered and (first := seen.turn.answered[0].prompt_tokens):
            self._first_prompts[ordinary] = max(first, guessed, self._first_prompts.get(ordinary, 0))
        stopped = guard.tripped and seen.turn.outcome != "ok"
        if stopped and left < most:
            raise LimitReached(budget.limit)
        return seen, stopped

    def _count(self, seen: Observation, live_tokens: int, prompt: int) -> None:
        calls = seen.turn.calls
        reported = sum((call.prompt_tokens or 0) + (call.output_tokens or 0) for call in calls)
        uncounted = sum(call.prompt_tokens is None for call in seen.turn.answered) * prompt
        if uncounted or live_tokens > 2 * reported:
            self._budget.spent_source = "estimated"
        self._budget.spent += max(reported + uncounted, live_tokens)

    def _count_chat(self) -> None:
        step = max(self._driver.chat_tokens - self._chat_tokens, 0)
        self._chat_tokens += step
        self._budget.spent += step
        self._chat_step = step
