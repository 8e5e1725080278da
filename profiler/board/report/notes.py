"""What has to be said beside a ranking, so that its figures are not taken for more than they are."""

from collections.abc import Callable, Iterable, Sequence

from ...render.text import Translator, plain
from ...suites.report.suite_view import describe_setting
from ..board import Ranking
from ..run_differences import SETTINGS
from ..standing import Standing

# Flags describe a run by itself, and placings describe its place in the ranking.
_FLAGS = ("simulated", "partial", "unconfined", "imported", "upstream")
_PLACINGS = ("untested", "ahead")
_MOST_NAMED = 5


def translate_marks(marks: Iterable[str], say: Translator) -> list[str]:
    return [say(f"board.mark.{mark}") for mark in marks]


def join_names(names: Sequence[str], say: Translator, separator: str = "board.comma") -> str:
    """Join the first few names and count the rest. Nothing is lost, since every run shows its own marks."""
    shown = say(separator).join(plain(name, 400) for name in names[:_MOST_NAMED])
    return shown + (say("board.more", count=len(names) - _MOST_NAMED) if names[_MOST_NAMED:] else "")


class RankingNotes:
    def __init__(self, ranking: Ranking, say: Translator) -> None:
        self._ranking, self._say = ranking, say

    def _detail(self, standing: Standing, mark: str) -> str:
        say, versus = self._say, standing.versus
        if mark == "partial":
            return say("board.detail.partial", graded=standing.entry.graded, planned=standing.entry.planned)
        if mark == "tasks":
            counts = standing.task_differences.items()
            return say("board.comma").join(say(f"board.detail.{kind}", count=count) for kind, count in counts if count)
        return (
            say("board.detail.versus", count=versus.paired, name=versus.label) if versus and mark in _PLACINGS else ""
        )

    def _format_note(self, mark: str, runs: str) -> str:
        say = self._say
        cause = say("board.why.setting", setting=say(f"board.setting.{mark}")) if mark in SETTINGS else ""
        return say.sentences([f"[{say(f'board.mark.{mark}')}] {cause or say(f'board.why.{mark}')}", runs])

    def _add_detail(self, name: str, detail: str) -> str:
        return self._say("board.with", name=name, detail=detail) if detail else name

    def _describe_mark(self, mark: str, standings: Sequence[Standing]) -> str:
        say = self._say
        names = [self._add_detail(each.label, self._detail(each, mark)) for each in standings if mark in each.marks]
        return self._format_note(mark, join_names(names, say)) if names else ""

    def _describe_setting(self, name: str) -> str:
        say, values = self._say, self._ranking.differences[name].items()
        groups = [
            self._add_detail(describe_setting(name, value, say), join_names(labels, say)) for value, labels in values
        ]
        return self._format_note(name, join_names(groups, say, "text.semicolon"))

    def _describe(self, standings: Sequence[Standing], differs: Callable[[str], bool]) -> list[str]:
        lines = [self._describe_mark("tasks", standings)]
        lines += [self._describe_setting(name) for name in self._ranking.differences if differs(name)]
        lines += [self._describe_mark(mark, standings) for mark in (*_FLAGS, *_PLACINGS)]
        return list(filter(None, lines))

    def describe_all(self) -> list[str]:
        return self._describe(self._ranking.standings, lambda _: True)

    def describe_run(self, standing: Standing) -> list[str]:
        return self._describe([standing], lambda name: name in standing.marks)
