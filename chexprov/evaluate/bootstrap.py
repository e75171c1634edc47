"""Runs the bootstrap for some computed cells: one cohort's weights at a time, on every core."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import polars as pl

from chexprov import limits
from chexprov.config.project import Settings
from chexprov.errors import UsageError
from chexprov.evaluate.cohort import Images
from chexprov.evaluate.evaluation import EVALUATION, Evaluation, naming_packages
from chexprov.extend.metric import Metric
from chexprov.extend.registry import Registry
from chexprov.names import key
from chexprov.stats.intervals import Interval, cell_interval
from chexprov.stats.measure import measure
from chexprov.stats.sample import Floats, Sample, Weights
from chexprov.tabulate.merge import FROM_SCORES
from chexprov_schemas.tables import INTERVAL

Result = TypeVar("Result")


class Bootstrap:
    """The resampling of one project. It keeps no replicates: each call draws the same ones again."""

    def __init__(
        self,
        evaluations: Mapping[tuple[str, ...], Evaluation],
        localisations: Mapping[tuple[str, ...], Evaluation],
        images: list[Images],
        project: Settings,
        registry: Registry,
    ) -> None:
        self._evaluations, self._localisations = evaluations, localisations
        self._settings, self._registry = project.evaluation, registry
        self._patients = {cohort.name: cohort.patients for cohort in images}

    def evaluation(self, cell: Mapping[str, Any]) -> Evaluation:
        located = self._registry.metrics[cell["metric"]].lesions
        return (self._localisations if located else self._evaluations)[
            tuple(cell[name] for name in EVALUATION)
        ]

    def weights(self, cohort: str) -> Weights | None:
        """Those of its evaluated images. None if there are no replicates."""
        return self.weights_of(cohort, self._patients[cohort])

    def weights_of(self, cohort: str, patients: pl.Series) -> Weights | None:
        if not (replicates := self._settings.replicates):
            return None
        limits.WEIGHTS.check(len(patients) * replicates, lambda cause: UsageError(f"{cohort}: {cause}"))
        from chexprov.stats.poisson import Poisson  # numba

        return Poisson(patients, cohort=key(cohort), seed=self._settings.seed, replicates=replicates)

    def with_intervals(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The cells, with an interval for each that is computed and has a value."""
        wanted = cells.select(FROM_SCORES & pl.col("value").is_not_null()).to_series()
        if not self._settings.replicates or not wanted.any():
            return cells
        found = pl.DataFrame(
            self._each(cells.filter(wanted), cell_interval),
            list(Interval._fields),
            orient="row",
            infer_schema_length=None,
        )
        places = wanted.arg_true()
        return cells.with_columns(
            cells[name].clone().scatter(places, found[name].cast(cells[name].dtype)) for name in INTERVAL
        )

    def replicates(self, cells: pl.DataFrame) -> Floats:
        """Cells × replicates, NaN where a replicate lacks a class that the metric needs."""
        if not self._settings.replicates:
            raise UsageError("this needs the bootstrap, and `replicates` under [evaluation] is 0")
        found = self._each(cells, lambda sample, metric, value, replicates: replicates)
        return np.array(found).reshape(cells.height, self._settings.replicates)

    def _each(
        self, cells: pl.DataFrame, reduce: Callable[[Sample, Metric, float, Floats], Result]
    ) -> list[Result]:
        """What `reduce` makes of each cell's replicates."""
        jobs = defaultdict[tuple[str, ...], list[tuple[int, Metric, float]]](list)
        for place, (*keys, metric, value) in enumerate(cells.select(*EVALUATION, "metric", "value").rows()):
            measuring = self._registry.metrics[metric]
            jobs[*keys, "lesions" if measuring.lesions else "scores"].append((place, measuring, value))
        results: list[Any] = [None] * cells.height

        def run(keys: tuple[str, ...], weights: Any) -> None:
            wanted = jobs[keys]
            sample = (self._localisations if keys[-1] == "lesions" else self._evaluations)[keys[:-1]].sample()
            replicates = measure(sample, [metric for _, metric, _ in wanted], weights)
            for (place, metric, value), values in zip(wanted, replicates, strict=True):
                results[place] = reduce(sample, metric, value, values)

        with _progress(len(jobs)) as advance, naming_packages(self._registry), _threads() as threads:
            for cohort, same in groupby(sorted(jobs, key=lambda keys: keys[1]), lambda keys: keys[1]):
                batch, weights = list(same), self.weights(cohort)
                for _ in threads.map(run, batch, [weights] * len(batch)):
                    advance()
        return results


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    import numba

    threads = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)  # by default, the usable cores
    try:
        yield threads
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Resampling", total=total)
        yield lambda: bar.advance(task)
