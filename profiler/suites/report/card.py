"""The card of a suite run. It has scores, and nothing of a task or a reply."""

from ...core.redaction import make_model_name_public
from ...render.charts import Bar
from ...render.report import Card, Figure, Styled
from ...render.text import Translator, catalogue, plain
from ...render.units import points
from .. import registry
from ..summary import Summary


def name_publicly(suite: str, dataset: str | None, say: Translator) -> str:
    """Name the tasks without the name of a folder or a dataset that the user chose."""
    title = say.of("suite.name", suite) if suite in registry.NAMES else say("card.own_tasks")
    if dataset in (None, registry.load(suite).default_dataset):
        return title
    return f"{title} · {say(key if (key := f'suite.dataset.{dataset}') in catalogue() else 'card.other_dataset')}"


def build_card(summary: Summary, say: Translator) -> Card:
    view = summary.suite.import_view()(summary, None, say)
    report = view.report
    categories = view.categories if view.has_public_categories else view.difficulties
    return Card(
        name_publicly(report.suite, report.dataset, say),
        f"{view.score} / 100" if view.has_score else say("suite.attempt.ungraded"),
        badges=view.badges,
        subject=[plain(make_model_name_public(report.model), 120), *view.precision.split(" · ")],
        lines=[Styled(view.comparability, "muted")],
        figures=[Figure(label, value) for label, value in view.figures[:4]],
        bars_title=view.categories_heading[0] if view.has_public_categories else say("suite.difficulties"),
        bars=[Bar("total", 0, one.score or 0, one.name, points(one.score)) for one in categories],
    )
