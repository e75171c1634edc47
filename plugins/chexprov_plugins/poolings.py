"""Registers the five pooling methods. Those that need numpy are imported on use, which spares `validate`."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, Literal

import polars as pl

import chexprov
from chexprov_plugins.means import mean_of_means, weights_in_means


def _on_use(module: str, function: str) -> Callable[[pl.DataFrame], Any]:
    return lambda cells: getattr(import_module(f"chexprov_plugins.{module}"), function)(cells)


def _plain_mean(name: str, unit: Literal["finding", "cohort"] | None, description: str) -> chexprov.Pooling:
    keys: list[str] = [unit] if unit else ["cohort", "finding"]
    return chexprov.Pooling(
        name=name,
        version="1",
        unit=unit,
        pool=partial(mean_of_means, unit=keys),
        weights=partial(weights_in_means, unit=keys),
        separable=True,
        needs_intervals=False,
        description=description,
    )


@chexprov.hookimpl
def chexprov_poolings() -> list[chexprov.Pooling]:
    return [
        chexprov.Pooling(
            name="adjusted",
            version="1",
            unit="finding",
            pool=_on_use("adjusted", "pool"),
            weights=_on_use("adjusted", "weights"),
            fill=_on_use("adjusted", "fill"),
            needs_intervals=False,
            description="Mean over cohorts within each finding, then over findings, after each missing cell "
            "is filled from how the model and that cohort × finding do elsewhere",
        ),
        _plain_mean("per-finding", "finding", "Mean over cohorts within each finding, then over findings"),
        _plain_mean("per-cohort", "cohort", "Mean over findings within each cohort, then over cohorts"),
        _plain_mean("all-cells", None, "Mean over all cells"),
        chexprov.Pooling(
            name="random-effects",
            version="1",
            unit="finding",
            pool=_on_use("random_effects", "random_effects"),
            separable=True,
            description="REML on the logit scale over cohorts within each finding, then the mean",
        ),
    ]
