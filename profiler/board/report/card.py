"""The card of a board: its first ranking."""

from ...core.redaction import make_model_name_public
from ...render.charts import Bar
from ...render.report import Card, Styled
from ...render.text import Translator, plain
from ...suites.report.card import name_publicly
from ..board import Board
from .board_view import RankingView


def build_card(board: Board, say: Translator) -> Card:
    view = RankingView(board.rankings[0], board.pricing.currency, say)
    names = [plain(make_model_name_public(row.standing.entry.model), 80) for row in view.scored_rows]
    leaders = [name for name, row in zip(names, view.scored_rows, strict=True) if row.standing.rank == 1]
    return Card(
        name_publicly(view.ranking.suite, view.ranking.dataset, say),
        leaders[0] if len(leaders) == 1 and names[1:] else say("card.no_leader"),
        badges=list(dict.fromkeys(mark for row in view.scored_rows for mark in row.marks)),
        subject=[say("card.tasks", count=max((len(row.standing.entry.means) for row in view.scored_rows), default=0))],
        lines=[Styled(say("card.ranks"), "muted")] if len({row.rank for row in view.scored_rows}) < len(names) else [],
        bars_title=say("card.score_and_price" if any(row.source for row in view.scored_rows) else "board.column.score"),
        bars=[
            Bar(
                "total",
                0,
                row.standing.score or 0,
                f"{row.rank}. {name}",
                f"{row.score} · {row.price}" if row.source else row.score,
            )
            for name, row in zip(names, view.scored_rows, strict=True)
        ],
    )
