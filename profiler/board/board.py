"""Build the board: a ranking for each suite and dataset, and the speed results of the other models."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from . import labels, ranks, run_differences, speed_results, tags
from .attempt_costs import Pricing
from .entry import BoardEntry
from .run_differences import Differences
from .sources import Sources
from .speed_results import SpeedResult
from .standing import Standing, score_dimensions
from .tags import TagAverage, Tags


@dataclass(frozen=True)
class Ranking:
    suite: str
    dataset: str | None
    scored: list[Standing]  # Best first.
    unscored: list[Standing]
    differences: Differences
    averages: list[TagAverage]

    @property
    def standings(self) -> list[Standing]:
        return self.scored + self.unscored


class Board:
    def __init__(self, sources: Sources, pricing: Pricing, tag_patterns: Tags) -> None:
        self.sources, self.pricing, self._tag_patterns = sources, pricing, tag_patterns
        self._speeds = speed_results.pick_latest(sources.speeds)
        models = {entry.model for entry in sources.entries}
        self.tags = tags.match_models(tag_patterns, models | self._speeds.keys())
        groups = defaultdict(list)
        for entry in sources.entries:
            groups[entry.suite, entry.setup.get("dataset")].append(entry)
        largest_first = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0][0], group[0][1] or ""))
        self.rankings = [self._build_ranking(suite, dataset, entries) for (suite, dataset), entries in largest_first]
        others = (speed for model, speed in self._speeds.items() if model not in models)
        self.other_speeds: list[SpeedResult] = sorted(others, key=lambda s: (-s.score.exact if s.score else 1, s.model))

    def _build_standing(self, entry: BoardEntry, label: str) -> Standing:
        return Standing(
            entry=entry,
            label=label,
            mean=entry.weights.compute_mean(entry.tasks, entry.means),
            dimensions=score_dimensions(entry),
            cost=self.pricing.compute_cost(entry),
            speed=self._speeds.get(entry.model),
            tags=self.tags[entry.model],
            marks=list(entry.flags),
        )

    def _build_ranking(self, suite: str, dataset: str | None, entries: Sequence[BoardEntry]) -> Ranking:
        # The order in which the paths were given must not matter.
        entries = sorted(entries, key=lambda entry: (entry.model, entry.path))
        standings = list(map(self._build_standing, entries, labels.choose_labels(entries)))
        scored = sorted((each for each in standings if each.mean), key=lambda each: -(each.score or 0))
        run_differences.mark_tasks(scored)
        settings = run_differences.mark_settings(scored)
        ranks.assign(scored)
        ranks.mark_fronts(scored)
        unscored = [each for each in standings if not each.mean]
        return Ranking(suite, dataset, scored, unscored, settings, tags.compute_averages(self._tag_patterns, scored))
