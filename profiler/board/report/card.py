"""The card of a board: its first ranking."""

from ...core.redaction import make_model_name_public
from ...render.charts import Bar
from ...render.report import Card, Styled
from ...render.text import Translator, plain
from ..board import Board
from .board_view import RankingView


def build_card(board: Board, say: Translator) -> Card:
    view = RankingView(board.rankings[0], board.pricing.currency, say)
    names = [plain(make_model_name_public(row.standing.entry.model), 80) for row in view.scored_rows]
    leaders = [name for name, row in zip(names, view.scored_rows, strict=True) if row.standing.rank == 1]
    return Card(
        say.of("suite.name", view.ranking.suite),
        leaders[0] if len(leaders) == 1 and names[1:] else say("card.no_leader"),
        badges=list(dict.fromkeys(mark for row in view.scored_rows for mark in row.marks)),
        lines=[Styled(say("card.ranks"), "muted")],
        bars_title=say("board.column.score"),
        bars=[
            Bar("total", 0, row.standing.score or 0, f"{row.rank}. {name}", row.score)
            for name, row in zip(names, view.scored_rows, strict=True)
        ],
    )
