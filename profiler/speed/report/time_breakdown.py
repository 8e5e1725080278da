"""Where the time goes, in words and bars."""

from functools import cached_property

from ...core.json_access import Json
from ...core.statistics import median_of_known
from ...core.turn import Turn
from ...render import charts, units
from ...render.report import Bars, Block, Bullets, Graphic, Heading, Section
from ...render.text import Translator
from ..findings.timing import Timing
from ..results.schema import BARE, CHAT, FOLLOW_UP, TESTS, WARM_UP, Result


class TimeBreakdown:
    def __init__(self, result: Result, say: Translator) -> None:
        self._result, self._say, self._timing = result, say, Timing(result)
        self.turns = self._timing.shown_turns

    @property
    def title(self) -> str:
        key = "time.round" if self.turns.keys() >= set(TESTS) else "time.some_tests"
        return self._say(key, time=units.duration(sum(self._timing.shown_ms_by_phase.values())))

    @cached_property
    def bars(self) -> list[charts.Bar]:
        """Draw one round, with its phases end to end."""
        return charts.stack_bars(
            [(p, self._say(f"phase.{p}"), ms) for p, ms in self._timing.shown_ms_by_phase.items()], units.duration
        )

    @cached_property
    def probes(self) -> dict[str, Turn]:
        """Pick a turn for each way of sending the same short message, from the bare model call to the cold start."""
        tests = (BARE, FOLLOW_UP, CHAT, WARM_UP) if self._result.select_turns(CHAT) else ()
        return {test: turn for test in tests if (turn := self._timing.pick_median_turn(test))}

    @property
    def _cold_ms(self) -> float | None:
        return median_of_known(turn.runtime_ms for turn in self._result.select_turns(WARM_UP))

    @property
    def lines(self) -> list[str]:
        timing, result, say, time = self._timing, self._result, self._say, units.duration
        lines = []
        # An upper bound beyond the whole turn, as after a retry, says nothing.
        is_useless_bound = timing.is_bare_upper_bound and (timing.bare_ms or 0) > (timing.chat_ms or 0)
        if timing.bare_ms is not None and timing.chat_ms is not None and not is_useless_bound:
            key = "time.bare_bound" if timing.is_bare_upper_bound else "time.bare"
            lines.append(say(key, bare=time(timing.bare_ms), chat=time(timing.chat_ms)))
        if result.chat_prep_ms is not None and result.prep_ms is not None:
            key = "time.chat" if result.select_turns(CHAT) else "time.own_chat"
            lines.append(say(key, chat=time(result.chat_prep_ms), child=time(result.prep_ms)))
        if self._cold_ms is not None and timing.chat_ms is not None:
            lines.append(say("time.cold", cold=time(self._cold_ms), warm=time(timing.chat_ms)))
        for key, tests in (("tests", TESTS), ("chat", (CHAT,)), ("cold", (WARM_UP,))):
            if stage := timing.find_slowest_stage(*tests):
                lines.append(say(f"time.stage_{key}", stage=stage.name, time=time(stage.ms)))
                break
        if self.bars and result.run and result.run.driver == "agent" and timing.can_time_bare:
            lines.append(say("advice.time_bare"))
        return lines

    def section(self) -> Section:
        say = self._say
        blocks: list[Block] = [Bars(self.bars, stacked=True), Bullets(self.lines)]
        if self.probes:
            waterfall = charts.build_waterfall(self.probes, say)
            blocks += [Heading(say("page.probes")), Graphic("speed.html", "probes", (self.probes, waterfall))]
        return Section(self.title, blocks)

    def as_json(self) -> Json | None:
        timing = self._timing
        stage = (
            timing.find_slowest_stage(*TESTS) or timing.find_slowest_stage(CHAT) or timing.find_slowest_stage(WARM_UP)
        )
        if not timing.turns:
            return None
        return {
            "round_ms": {phase: round(ms, 1) for phase, ms in timing.ms_by_phase.items()},
            "bare_ms": timing.bare_ms,
            "bare_is_upper_bound": timing.is_bare_upper_bound,
            "warm_ms": timing.chat_ms,
            "cold_ms": self._cold_ms,
            "slowest_stage": stage and stage.model_dump(),
        }
