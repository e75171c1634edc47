"""Pairs the cells of A and B, and tests each difference and their mean."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from chexprov.config.project import Comparison
from chexprov.errors import UsageError, counted, notice
from chexprov.names import KEYS
from chexprov.rank.selection import IMAGES_NEEDED, present, selected
from chexprov.runner import Runner
from chexprov.stats import differences
from chexprov.stats.differences import Test
from chexprov.stats.sample import Floats
from chexprov.tabulate.cells import row_ids
from chexprov.tabulate.merge import FROM_SCORES
from chexprov_schemas import from_rows

if TYPE_CHECKING:
    from chexprov.evaluate.bootstrap import Bootstrap


def resolved(comparison: Comparison, tables: Runner) -> Comparison:
    """The comparison with its names as the cells spell them."""
    by = comparison.by
    names = {side: present(getattr(comparison, side), by, tables) for side in "ab"}
    if names["a"] == names["b"]:
        raise UsageError(f"A and B are both the {by} '{names['a']}'")
    names["metric"] = present(comparison.metric, "metric", tables)
    if by != "stratum":
        names["stratum"] = present(comparison.stratum, "stratum", tables)
    return comparison.model_copy(update=names)


def compare(comparison: Comparison, tables: Runner) -> pl.DataFrame:
    """A − B for each cell that both have, then the mean over findings of the mean within each."""
    by, others = comparison.by, [name for name in KEYS if name != comparison.by]
    keys = {name: getattr(comparison, name) for name in ("metric", "stratum") if name != by}
    cells = selected(tables, keys, comparison.where).drop_nulls("value").sort(others)
    a, b = (cells.filter(pl.col(by) == side) for side in (comparison.a, comparison.b))
    if unmatched := a.height + b.height - 2 * a.join(b, on=others, how="semi").height:
        notice(f"{comparison.name}: left out {counted(unmatched, 'cell')} that only one side has")
    a, b = (own.join(other, on=others, how="semi", maintain_order="left") for own, other in ((a, b), (b, a)))
    if not a.height:
        notice(f"{comparison.name}: the two sides have no cell with a value in common")
        return from_rows("comparisons", [])

    values = np.array([a["value"], b["value"]])
    shares = _shares(a["finding"].to_list())
    tests, pooled = _tests(a, b, values[0] - values[1], shares, by, tables["bootstrap"])
    rows: list[dict[str, Any]] = [
        cell | test._asdict() | {"value_a": value_a, "value_b": value_b, "p_holm": p_holm}
        for cell, test, value_a, value_b, p_holm in zip(
            a.select(others).to_dicts(),
            tests,
            *values,
            differences.holm([test.p for test in tests]),
            strict=True,
        )
    ]
    sole = {name: a[name][0] for name in others if name != "finding" and a[name].n_unique() == 1}
    means = [_mean(shares, side) for side in values]
    rows.append(sole | pooled._asdict() | {"value_a": means[0], "value_b": means[1]})

    about = comparison.model_dump(include={"name", "a", "b", "by"}) | {"selection": comparison.where}
    table = from_rows("comparisons", [row | about for row in rows])
    ids = row_ids(table.with_columns(pl.col(*KEYS).fill_null("")), ("name", *KEYS))
    return table.with_columns(id=ids, difference=pl.col("value_a") - pl.col("value_b"))


def _shares(findings: list[str]) -> Floats:
    """Each cell's share in the mean over findings of the mean within each."""
    _, groups, sizes = np.unique(findings, return_inverse=True, return_counts=True)
    return 1 / (len(sizes) * sizes[groups])


def _mean(shares: Floats, values: Floats) -> Any:
    return (shares * values.T).T.sum(axis=0)


def _tests(
    a: pl.DataFrame, b: pl.DataFrame, observed: Floats, shares: Floats, by: str, bootstrap: "Bootstrap | None"
) -> tuple[list[Test], Test]:
    computed = (a.select(FROM_SCORES).to_series() & b.select(FROM_SCORES).to_series()).to_numpy()
    tests = [Test(None)] * a.height
    if computed.any():
        if bootstrap is None:
            raise UsageError(f"a test of computed cells {IMAGES_NEEDED}")
        sides = a.filter(computed), b.filter(computed)
        replicates = np.subtract(*np.split(bootstrap.replicates(pl.concat(sides)), 2))
        for place, cell_a, cell_b, own in zip(
            np.flatnonzero(computed), *(s.to_dicts() for s in sides), replicates, strict=True
        ):
            exact = by == "model" and cell_a["metric"] == "auroc" and _delong(cell_a, cell_b, bootstrap)
            tests[place] = exact or differences.bootstrap_test(observed[place], own)
    if computed.all():
        pooled = _mean(shares, replicates)
        if dropped := int(np.isnan(pooled).sum()):
            notice(
                f"the pooled test leaves out {counted(dropped, 'replicate')} in which a cell lacks a class"
            )
        return tests, differences.bootstrap_test(_mean(shares, observed), pooled)
    by_finding = defaultdict(list)
    for finding, difference in zip(a["finding"], observed, strict=True):
        by_finding[finding].append(difference)
    return tests, differences.paired_t(np.array([np.mean(some) for some in by_finding.values()]))


def _delong(cell_a: dict[str, Any], cell_b: dict[str, Any], bootstrap: "Bootstrap") -> Test | None:
    """DeLong's test holds for the same images, one for each patient."""
    first, second = bootstrap.evaluation(cell_a), bootstrap.evaluation(cell_b)
    if not np.array_equal(first.mask(), second.mask()):
        return None
    sample = first.sample()
    return differences.delong(sample, second.sample()) if np.bincount(sample.patients).max() == 1 else None
