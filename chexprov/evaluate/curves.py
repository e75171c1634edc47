"""The tables `roc` and `reliability`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from chexprov.config.project import Settings
from chexprov.evaluate.evaluation import EVALUATION, Evaluation
from chexprov.evaluate.withholding import withheld_overall
from chexprov.names import OVERALL
from chexprov.stats.curves import FPR, TENTHS, binned, roc, sums_in
from chexprov.stats.sample import Floats
from chexprov_schemas import from_rows


def trace_curves(
    evaluations: Mapping[tuple[str, ...], Evaluation], computed: pl.DataFrame, project: Settings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """For the overall cells that have both classes. A withheld cell has no curve."""
    hidden, curves, bins = withheld_overall(computed), [from_rows("roc", [])], []
    for keys, evaluation in sorted(evaluations.items()):
        if (
            keys[3] != OVERALL
            or keys[:3] in hidden
            or evaluation.output == "binary"
            or not evaluation.metrics
        ):
            continue
        names, sample = dict(zip(EVALUATION[:3], keys, strict=False)), evaluation.sample()
        if sample.n_pos and sample.n_neg:
            curves.append(pl.DataFrame(names | {"fpr": FPR, "sensitivity": roc(sample)}))
            if evaluation.output == "probability":
                bins += [names | row for row in bin_rows(sums_in(sample, TENTHS), TENTHS, keys[1], project)]
    return pl.concat(curves), from_rows("reliability", bins)


def bin_rows(sums: Floats, edges: Floats, cohort: str, project: Settings) -> Iterator[dict[str, Any]]:
    """No bin holds so few images that it tells of one, or shows a count that a private cohort withholds."""
    private = project.cohort(cohort).access == "private"
    bins = binned(sums, edges, max(2, project.evaluation.withhold_below), of_each_class=private)
    for values in zip(*(column.tolist() for column in bins), strict=True):
        row = dict(zip(bins._fields, values, strict=True))
        yield row | {"share_positive": row["n_pos"] / (row["n_pos"] + row["n_neg"])}
