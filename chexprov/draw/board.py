"""What the figures of one metric share: its cells, its axis, and the order and looks of the models."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from chexprov.config.file import Origin
from chexprov.config.project import Settings
from chexprov.draw.axis import Axis, shown
from chexprov.draw.dots import Dot
from chexprov.draw.style import Look, looks_of
from chexprov.errors import counted, listing, suggestion
from chexprov.extend.registry import Registry
from chexprov.names import OVERALL, Names
from chexprov.rank.pooling import poolable, rank
from chexprov.rank.selection import in_every_model

METHOD = "per-finding"
MOST_MODELS, MOST_ROWS = 30, 100
Looks = Mapping[str, Look]


@dataclass(frozen=True)
class Board:
    """One metric in its main stratum.

    Attributes:
        suffix: What ends the names of its figures. The first board's is empty.
        cells: Those with a value, of the models that figures have room for.
        shared: Those of them whose cohort × finding every model has, with room or not.
        empty: Their cells without a value.
        pooled: Those models' rows in every stratum and by every method, in rank order.
        notes: What every figure of it must say.
    """

    suffix: str
    label: str
    stratum: str
    axis: Axis
    cells: pl.DataFrame
    shared: pl.DataFrame
    empty: pl.DataFrame
    pooled: pl.DataFrame
    looks: Looks
    notes: list[str]
    registry: Registry

    def stored(self, method: str = METHOD) -> pl.DataFrame:
        return self.pooled.filter(stratum=self.stratum, method=method)

    @property
    def models(self) -> list[str]:
        return self.stored()["model"].to_list()

    def pool(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Rows like the stored ones, for some of the cells."""
        return rank(cells, self.registry.poolings[METHOD], self.registry).sort("rank", "model")

    def pool_by(self, column: str) -> Iterator[tuple[str, pl.DataFrame]]:
        for (name,), cells in (
            self.cells.drop_nulls(column).sort(column).group_by(column, maintain_order=True)
        ):
            yield name, self.pool(cells)

    def dot(self, row: Mapping[str, Any], *about: str) -> Dot:
        told = f"{', '.join([row['model'], *about])}: {shown(row['value'])}"
        told += f", id {row['id']}" if row.get("id") else ""
        return Dot(self.looks[row["model"]], told, row["value"], row["ci_low"], row["ci_high"])


def interval_notes(rows: pl.DataFrame) -> list[str]:
    notes = {
        "units": "Lines are the spread across findings (± 1.96 SE), not 95% intervals.",
        "cells": "With one finding, the line is the mean of its cells' intervals.",
    }
    used = [note for source, note in notes.items() if source in rows["ci_source"]]
    return ["Mean over cohorts within each finding, then over findings.", *used]


def why_missing(rows: pl.DataFrame) -> list[str]:
    reasons = rows["reason"].drop_nulls().unique().sort()
    return [f"A dash marks what is missing: {listing(reasons, 3)}."] if len(reasons) else []


def first_rows(names: list[str], noun: str, most: int = MOST_ROWS) -> tuple[list[str], list[str]]:
    """As many names as a figure has room for, and a note if that is not all."""
    note = f"The first {most} of {len(names):,} {noun}; the page and the tables have all."
    return names[:most], [note] if names[most:] else []


def model_looks(models: pl.DataFrame) -> Looks:
    return looks_of(models["name"])


def choose_boards(
    pooled: pl.DataFrame,
    summary: pl.DataFrame,
    metrics: pl.DataFrame,
    project: Settings,
    spellings: Names,
    looks: Looks,
    registry: Registry,
    origin: Origin,
) -> list[Board]:
    """Those of `figures.metrics`. By default AUROC; else both rates, or what has the most cells."""
    pooled = pooled.drop_nulls("value")
    sizes = pooled.filter(method=METHOD).group_by("metric", "stratum").agg(pl.col("n_cells").sum())
    order = (pl.col("stratum") != OVERALL, pl.col("metric") != "auroc", -pl.col("n_cells"))
    strata = dict(
        sizes.sort(*order, "metric", "stratum")
        .unique("metric", keep="first", maintain_order=True)
        .drop("n_cells")
        .rows()
    )
    boards: list[Board] = []
    pair = ["sensitivity", "specificity"]  # either alone would favour a model that always says the same
    default = pair if "auroc" not in strata and {*pair} <= strata.keys() else list(strata)[:1]
    for name in dict.fromkeys(map(spellings["metric"], project.figures.metrics or default)):
        if name not in strata:
            raise origin.error(
                f"no cell has a value of '{name}'; {suggestion(name, strata)}", "figures", "metrics"
            )
        stratum, rows = strata[name], pooled.filter(metric=name)
        ranked = rows.filter(stratum=stratum, method=METHOD)
        models, notes = first_rows(ranked["model"].to_list(), "models", MOST_MODELS)
        rows = rows.filter(pl.col("model").is_in(models))
        own, has_room = summary.filter(metric=name, stratum=stratum), pl.col("model").is_in(models)
        cells, empty = poolable(own, metrics), own.filter(pl.col("value").is_null())
        if empty.height:
            notes.append(
                f"Left out: {counted(empty.height, 'cell')} ({listing(empty['reason'].unique().sort(), 3)})."
            )
        metric = metrics.filter(name=name).row(0, named=True)
        boards.append(
            Board(
                suffix=f"-{name}" if boards else "",
                label=metric["label"] + ("" if stratum == OVERALL else f", {stratum}"),
                stratum=stratum,
                axis=axis_of(metric, summary, pooled),
                cells=cells.filter(has_room),
                shared=in_every_model(cells).filter(has_room),
                empty=empty,
                pooled=rows,
                looks=looks,
                notes=notes,
                registry=registry,
            )
        )
    return boards


def axis_of(metric: Mapping[str, Any], cells: pl.DataFrame, pooled: pl.DataFrame) -> Axis:
    """One axis for every figure and view of a metric."""
    own, means = (rows.filter(metric=metric["name"]) for rows in (cells, pooled))
    values = pl.concat([own["value"], means["value"], means["ci_high"]])
    return Axis.of(metric, pl.select(low=values.min(), high=values.max()).row(0))
