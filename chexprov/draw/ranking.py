"""The ranking: each model's pooled value, with its interval and what it rests on."""

from collections.abc import Iterator

import polars as pl

from chexprov.draw.axis import shown
from chexprov.draw.board import Board, interval_notes
from chexprov.draw.dots import Row, dot_chart
from chexprov.draw.figure import Figure
from chexprov.errors import counted


def draw_rankings(boards: list[Board]) -> list[Figure]:
    return [figure for board in boards for figure in _rankings(board)]


def _rankings(board: Board) -> Iterator[Figure]:
    """Where the models have different cells, a second figure ranks them on those that they share."""
    rows, shared = board.stored(), board.shared
    uneven = shared.height < board.cells.height
    notes = ["The models are ranked on different cells."] * uneven
    yield _ranking(board, "ranking", f"Models by {board.label}", rows, notes, rows["id"])
    if uneven and shared.height:
        pairs = counted(shared.n_unique(["cohort", "finding"]), "cohort × finding pair")
        title = f"Models by {board.label}, on the {pairs} that all have"
        yield _ranking(board, "ranking-matched", title, board.pool(shared), [], shared["id"])


def _ranking(
    board: Board, name: str, title: str, pooled: pl.DataFrame, notes: list[str], ids: pl.Series
) -> Figure:
    rows = [
        Row(
            f"{row['rank']}. {row['model']}",
            [board.dot(row)],
            [shown(row["value"]), f"{row['n_units']:,}", f"{row['n_cells']:,}"],
        )
        for row in pooled.to_dicts()
    ]
    notes = [*interval_notes(pooled), *notes, *board.axis.notes(pooled["value"]), *board.notes]
    chart = dot_chart(rows, board.axis, ["Mean", "Findings", "Cells"])
    return Figure(name + board.suffix, title, chart, notes, ids.to_list())
