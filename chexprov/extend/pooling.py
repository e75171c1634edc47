"""What a plugin declares about a pooling method."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Pooling:
    """A way to make one number of a model's cells.

    Attributes:
        version: Part of a build's signature. Change it when the method changes.
        pool: Takes the rows of `summary` for one metric and stratum, sorted by their keys and with no
            null value. Further columns are the metric's `low`, `high` and `higher_is_better`, and each
            cell's `standard_error`. Returns one row per model with `model`, `value` and `n_units`, and
            optionally `mean`, `spread_low`, `spread_high`, `pi_low`, `pi_high` and the `reason` for a null
            value. Without `weights`, it may give its own `ci_low`, `ci_high` and `ci_source`; with them, a
            `fill_variance` to add to the sampling variance.
        weights: For a method that is a weighted sum of the cells. Takes the same rows, and yields each
            model that has a value with a numpy array: every row's weight in that value. chexprov then gives
            the value its 95% interval.
        fill: For a method that fills in missing cells. Takes the same rows, and returns the `model`,
            `cohort`, `finding` and `value` of those that it adds, and `how`, for `trace` to show.
        unit: The key whose groups of cells are its units, for `trace` to show.
        needs_intervals: Whether its values depend on the cells' intervals. If not, a claim of a value
            needs no bootstrap.
        separable: Whether a model's value depends on that model's cells alone, which lets
            `--interval bootstrap` pool all replicates in one call.
    """

    name: str
    version: str
    pool: Callable[["pl.DataFrame"], "pl.DataFrame"]
    weights: Callable[["pl.DataFrame"], Iterable[tuple[str, "NDArray[np.float64]"]]] | None = None
    fill: Callable[["pl.DataFrame"], "pl.DataFrame"] | None = None
    description: str = ""
    unit: Literal["finding", "cohort"] | None = None
    needs_intervals: bool = True
    separable: bool = False
