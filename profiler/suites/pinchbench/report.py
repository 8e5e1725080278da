"""A PinchBench run's report names the tasks' commit, and says whether the score is comparable with official ones."""

from ...render.text import plain
from ..report.suite_view import SuiteView


class PinchBenchView(SuiteView):
    @property
    def subject(self) -> list[str]:
        commit = (self.report.task_commit or self.say("suite.unknown"))[:7]
        return [*super().subject, f"{self.say('suite.setup.commit')} {plain(commit)}"]

    @property
    def comparability(self) -> str:
        reasons = [self.say(f"suite.departure.{reason}") for reason in self.report.departures]
        joined = self.say("text.semicolon").join(reasons)
        return self.say("suite.not_comparable", reasons=joined) if reasons else self.say("suite.comparable")
