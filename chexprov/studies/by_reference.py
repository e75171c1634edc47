"""The table `by_reference`: whether the ranking depends on how the labels were made."""

from dataclasses import replace

import polars as pl

from chexprov.config.project import Settings
from chexprov.evaluate.bootstrap import Bootstrap
from chexprov.evaluate.evaluation import Evaluation
from chexprov.extend.registry import Registry
from chexprov.names import OVERALL
from chexprov.places import place
from chexprov.stats.votes import RULES
from chexprov.studies.measured import measured
from chexprov.studies.panels import Reading
from chexprov.tabulate.cells import results
from chexprov.tabulate.merge import WITHHELD

_PLACE = ("cohort", "finding", "rule")


def rank_by_reference(
    readings: list[list[Reading]],
    evaluations: dict[tuple[str, ...], Evaluation],
    bootstrap: Bootstrap,
    project: Settings,
    registry: Registry,
) -> pl.DataFrame:
    """Each rule takes the reference's own readers, and its way with ties."""
    rows, auroc = [], [registry.metrics["auroc"]]
    for cohort in readings:
        own = [
            e
            for e in evaluations.values()
            if e.keys[1::2] == (cohort[0].cohort, OVERALL) and e.output != "binary"
        ]
        weights = bootstrap.weights(cohort[0].cohort) if own else None
        fewest = project.evaluation.withhold_below * (project.cohort(cohort[0].cohort).access == "private")
        for reading in cohort:
            found = []
            for rule in RULES:
                labels = reading.ballot.labels(reading.reference, rule)
                for evaluation in (e for e in own if e.finding == reading.finding):
                    images = replace(
                        evaluation.images, labels={reading.finding: labels[evaluation.images.rows]}
                    )
                    [row] = measured(replace(evaluation, images=images).sample(), auroc, weights)
                    found.append((reading.keys | {"model": evaluation.model, "rule": rule}, row))
            few = reading.withheld or any(
                0 < row[name] < fewest for _, row in found for name in ("n_pos", "n_neg")
            )
            rows += [
                keys | ({"reason": WITHHELD} if few else row | {"auroc": row.get("value")})
                for keys, row in found
            ]
    return results("by_reference", rows).with_columns(rank=place(pl.col("auroc")).over(_PLACE))
