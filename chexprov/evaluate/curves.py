"""The tables `roc` and `reliability`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from chexprov.config.project import Settings
from chexprov.evaluate.evaluation import EVALUATION, Evaluation
from chexprov.names import OVERALL
from chexprov.stats.curves import FPR, TENTHS, binned, roc, sums_in
from chexprov.stats.sample import Floats
from chexprov_schemas import from_rows


def trace_curves(
    evaluations: Mapping[tuple[str, ...], Evaluation], computed: pl.DataFrame, project: Settings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """For the overall cells that have both classes. A withheld cell has no counts, and so no curve."""
    shown = computed.filter(pl.col("n_pos") > 0, pl.col("n_neg") > 0, stratum=OVERALL)
    curves, bins = [from_rows("roc", [])], []
    for keys in shown.select(EVALUATION).unique().sort(EVALUATION).rows():
        evaluation, names = evaluations[keys], dict(zip(EVALUATION[:3], keys, strict=False))
        if evaluation.output != "binary":
            sample = evaluation.sample()
            curves.append(pl.DataFrame(names | {"fpr": FPR, "sensitivity": roc(sample)}))
            if evaluation.output == "probability":
                bins += [
                    names | row for row in bin_rows(sums_in(sample, TENTHS), TENTHS, names["cohort"], project)
                ]
    return pl.concat(curves), from_rows("reliability", bins)


def bin_rows(sums: Floats, edges: Floats, cohort: str, project: Settings) -> Iterator[dict[str, Any]]:
    """No bin holds so few images that it tells of one, or shows a count that a private cohort withholds."""
    private = project.cohort(cohort).access == "private"
    bins = binned(sums, edges, max(2, project.evaluation.withhold_below), of_each_class=private)
    for values in zip(*(column.tolist() for column in bins), strict=True):
        row = dict(zip(bins._fields, values, strict=True))
        yield row | {"share_positive": row["n_pos"] / (row["n_pos"] + row["n_neg"])}
