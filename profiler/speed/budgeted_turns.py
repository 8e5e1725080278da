"""Run a benchmark's turns within its token budget."""

from ..openclaw.events.turn_builder import Observation
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.turn_guard import TurnGuard
from ..openclaw.rpc.turn_request import TurnRequest
from .driver import Driver
from .plan import BenchmarkPlan
from .preflight import Preflight
from .token_budget import LimitReached, TokenBudget, compute_turn_limit

# The failure reason of a test that was stopped at the token limit for one turn.
LOOP_REASON = "token_limit"
# If the user gave a limit, a single turn may use this share of one round's part of it.
_TURN_SHARE = 0.25


class BudgetedTurns:
    def __init__(self, recorder: Recorder, driver: Driver, plan: BenchmarkPlan, budget: TokenBudget) -> None:
        self._recorder, self._driver, self._budget = recorder, driver, budget
        self._user_turn_limit = _TURN_SHARE * (plan.max_tokens or 0) / plan.rounds
        self._first_prompts: dict[bool, int] = {}  # The largest so far, by whether the session is an ordinary one.
        self._chat_tokens = 0
        self._last_spawn_tokens = 0  # What the agent used to spawn the last test.

    async def run_turn(self, request: TurnRequest, preflight: Preflight) -> tuple[Observation, bool]:
        """Run a turn, and return it with whether it was stopped for looping.

        Raise `LimitReached` if the whole run's limit stops it, since such a turn is not a valid sample.
        """
        budget, ordinary = self._budget, request.ordinary
        estimate = preflight.prompt_tokens if ordinary else preflight.subagent_prompt_tokens
        prompt_tokens = 0 if request.bare else self._first_prompts.get(ordinary, estimate)
        self._charge_chat()
        # An agent calls its model for the spawn and for `next`, and then once more to show the result.
        left, limit = (
            budget.remaining - 1.5 * self._last_spawn_tokens,
            max(compute_turn_limit(prompt_tokens), self._user_turn_limit),
        )
        if prompt_tokens > left:
            raise LimitReached(budget.limit)
        if left < limit:
            self._driver.prepare_to_stop()
        guard = TurnGuard(self._recorder, self._driver, min(left, limit), prompt_tokens)
        async with guard:
            observation = await self._driver.run_turn(request)
        self._charge_turn(observation, guard.tokens, prompt_tokens)
        if (
            not request.bare
            and observation.turn.answered_calls
            and (first := observation.turn.answered_calls[0].prompt_tokens)
        ):
            self._first_prompts[ordinary] = max(first, estimate, self._first_prompts.get(ordinary, 0))
        stopped = guard.limit_reached and observation.turn.outcome != "ok"
        if stopped and left < limit:
            raise LimitReached(budget.limit)
        return observation, stopped

    def _charge_turn(self, observation: Observation, live_tokens: int, prompt_tokens: int) -> None:
        calls = observation.turn.calls
        reported = sum((call.prompt_tokens or 0) + (call.output_tokens or 0) for call in calls)
        uncounted = sum(call.prompt_tokens is None for call in observation.turn.answered_calls) * prompt_tokens
        if uncounted or live_tokens > 2 * reported:
            self._budget.spent_source = "estimated"
        self._budget.spent += max(reported + uncounted, live_tokens)

    def _charge_chat(self) -> None:
        new_tokens = max(self._driver.chat_tokens - self._chat_tokens, 0)
        self._chat_tokens += new_tokens
        self._budget.spent += new_tokens
        self._last_spawn_tokens = new_tokens
