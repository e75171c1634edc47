"""The `pool` command: chooses the cells, and ranks the models on them."""

from collections.abc import Mapping

import polars as pl

from chexprov.errors import UsageError, counted, listing, notice, suggestion
from chexprov.extend.pooling import Pooling
from chexprov.extend.registry import Registry
from chexprov.names import Names
from chexprov.rank.pooling import identified, poolable, rank
from chexprov.runner import Runner, cites_intervals
from chexprov.tabulate.merge import FROM_SCORES, add_intervals
from chexprov_schemas import conform

IMAGES_NEEDED = "needs the images, and a build holds none; run it on the project"


def present(name: str, kind: str, tables: Runner) -> str:
    """A model, cohort, metric or stratum as the cells spell it. It is an error if no cell has it."""
    names: Names = tables["spellings"]
    used = sorted(tables["estimates"][kind].unique())
    if not used:
        raise UsageError("there are no cells; they come from [[results]], [[scores]] or [[detections]]")
    if names[kind](name) not in used:
        cure = f"choose from {listing(used, 24)}" if name in names[kind] else suggestion(name, used)
        raise UsageError(f"no cell has the {kind} '{name}'; {cure}")
    return names[kind](name)


def selected(tables: Runner, keys: Mapping[str, str], where: str | None) -> pl.DataFrame:
    """Rows of `summary`. They have their bootstrap intervals only if `where` needs those."""
    summary: pl.DataFrame = tables["estimated_summary"]
    cells = summary.filter(**keys)
    if where is None:
        return cells
    cells = add_intervals(cells, tables["bootstrap"]) if cites_intervals(where) else cells
    return tables.rows_where(where, cells)


def in_every_model(cells: pl.DataFrame) -> pl.DataFrame:
    """Of the cells of one metric and stratum, those whose cohort × finding all their models have."""
    return cells.filter(pl.len().over("cohort", "finding") == pl.col("model").n_unique())


def ranked(
    cells: pl.DataFrame, pooling: Pooling, tables: Runner, *, bounds: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ranking, and the cells that it was made of. They are bootstrapped only if that changes it.

    `bounds` says whether the ranking's intervals are wanted too.
    """
    registry: Registry = tables["registry"]
    if not pooling.needs_intervals:
        rows = rank(cells, pooling, registry)
        if not (bounds and tables["bootstrap"] and rows["ci_low"].has_nulls()):
            return rows, cells
    cells = add_intervals(cells, tables["bootstrap"])
    return rank(cells, pooling, registry), cells


def pool_selection(
    tables: Runner,
    *,
    metric: str,
    method: str,
    stratum: str,
    where: str | None,
    matched: bool,
    resample: bool,
) -> pl.DataFrame:
    """Rows like those of `pooled`. With `where`, `matched` or `resample` they are others, and have no id."""
    registry: Registry = tables["registry"]
    pooling = registry.poolings[method]
    chosen = selected(tables, {"metric": metric, "stratum": stratum}, where)
    cells = poolable(chosen, tables["metrics"])
    if left_out := chosen["value"].null_count():
        notice(f"left out {counted(left_out, 'cell')} without a value; `reason` in `cells` says why")

    shared = in_every_model(cells)
    if matched:
        notice(f"matched: kept the {shared.height:,} of {counted(cells.height, 'cell')} that all models have")
        cells = shared
    elif shared.height < cells.height:
        notice("the models are ranked on different cells; --matched keeps those that all of them have")
    if not cells.height:
        notice("no cell is selected")
        return conform("pooled", identified([]))

    if resample and (reported := cells.filter(~FROM_SCORES).height):
        cause = f"a bootstrap interval needs cells computed from scores, and {reported:,} of these are not"
        raise UsageError(f"{cause}; --where can choose by `evidence`")
    if resample and not tables["bootstrap"]:
        raise UsageError(f"a bootstrap interval {IMAGES_NEEDED}")
    rows, cells = ranked(cells, pooling, tables, bounds=not resample)
    if resample:
        from chexprov.rank.resampled import with_bootstrap_intervals  # numpy

        rows = with_bootstrap_intervals(rows, cells, pooling, registry, tables["bootstrap"])
    rows = conform("pooled", identified([rows]))
    return rows.with_columns(id=pl.lit(None, pl.String)) if where is not None or matched or resample else rows
