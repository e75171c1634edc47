"""The pooling `adjusted`: a model gains nothing by lacking a hard cohort or finding.

A pair is a cohort × finding. Least squares fits value = model effect + pair effect to the cells that
there are. Each missing cell is filled from that fit, and the whole table is pooled per finding.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chexprov_plugins.means import mean_of_means, weights_in_means
from chexprov_plugins.reml import Floats

PAIR = ["cohort", "finding"]
UNLINKED = "no chain of shared cohort × finding cells links it to the largest group of models"


class AdditiveFit:
    """The fit on the largest group of models that shared pairs link. Matrices are models × pairs.

    Given the model effects a, the best pair effect is the mean of value − a over that pair's cells. Putting
    that into the normal equations leaves one equation for each model, L a = r. There r is the sum of the
    model's values less their pairs' means, and L = diag(cells of each model) − X diag(1 / cells of each
    pair) Xᵀ, with X the matrix that says which cells there are. Adding a constant to every model effect
    changes no fitted value, so we add 1 to each entry of L, which makes the effects sum to 0.
    """

    def __init__(self, cells: pl.DataFrame) -> None:
        self.in_group = _in_largest_group(cells)
        self.cells = cells.filter(self.in_group)
        self.models = self.cells["model"].unique().sort()
        self.pairs = self.cells.select(PAIR).unique().sort(PAIR)
        self.model_of, self.pair_of = _numbered(self.cells)
        self.observed = np.zeros((len(self.models), self.pairs.height))
        self.observed[self.model_of, self.pair_of] = 1
        self.pair_sizes = self.observed.sum(axis=0)
        shared = (self.observed / self.pair_sizes) @ self.observed.T
        self.inverse = np.linalg.inv(np.diag(self.observed.sum(axis=1)) - shared + 1)

        self.values = self.cells["value"].to_numpy()
        totals = (np.bincount(by, self.values).astype(np.float64) for by in (self.model_of, self.pair_of))
        self.model_effects, self.pair_effects = self.solve(*totals)
        self.fitted = self.model_effects[:, None] + self.pair_effects
        low, high = cells.select(pl.col("low").fill_null(-np.inf), pl.col("high").fill_null(np.inf)).row(0)
        self.clipped = self.fitted.clip(low, high)
        in_finding = self.pairs.select(pl.len().over("finding")).to_series().to_numpy()
        self.pair_shares = 1 / (in_finding * self.pairs["finding"].n_unique())

    def solve(self, model_totals: Floats, pair_totals: Floats) -> tuple[Floats, Floats]:
        """Solve the normal equations for a right-hand side: a total for each model and for each pair."""
        model_effects = self.inverse @ (model_totals - self.observed @ (pair_totals / self.pair_sizes))
        return model_effects, (pair_totals - model_effects @ self.observed) / self.pair_sizes

    def filled_cells(self) -> pl.DataFrame:
        models, pairs = np.nonzero(self.observed == 0)
        return self.pairs[pairs].with_columns(
            model=self.models[models],
            value=self.clipped[models, pairs],
            model_effect=self.model_effects[models],
            pair_effect=self.pair_effects[pairs],
        )

    def residual_variance(self) -> float | None:
        """Estimate how far a cell lies from the fit. Where the fit is exact, use the cells' own error."""
        freedom = self.cells.height - (len(self.models) + self.pairs.height - 1)
        if freedom > 0:
            return float(((self.values - self.fitted[self.model_of, self.pair_of]) ** 2).sum() / freedom)
        errors = self.cells["standard_error"].drop_nulls().to_numpy()
        return float((errors**2).mean()) if len(errors) else None

    def weights(self, model: int) -> Floats:
        """Return each cell's weight in a model's pooled value.

        The filled part is cᵀ(effects), where c has the filled pairs' shares. The normal equations are
        symmetric, so solving them for c gives the weights. A filled cell that was clipped has none.
        """
        is_free = (self.observed[model] == 0) & (self.fitted[model] == self.clipped[model])
        filled_shares = self.pair_shares * is_free
        of_model = np.where(np.arange(len(self.models)) == model, filled_shares.sum(), 0)
        by_model, by_pair = self.solve(of_model, filled_shares)
        through_fit = by_model[self.model_of] + by_pair[self.pair_of]
        through_fit[np.abs(through_fit) < 1e-14] = 0  # a cell that takes no part must not decide the interval

        weights = np.zeros(len(self.in_group))
        weights[self.in_group] = through_fit + self.pair_shares[self.pair_of] * (self.model_of == model)
        return weights


def _numbered(cells: pl.DataFrame) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number each cell's model and pair from 0, in the order of their names."""
    numbers = cells.select(pl.col("model").rank("dense"), pl.struct(PAIR).rank("dense")).to_numpy()
    return numbers[:, 0].astype(np.intp) - 1, numbers[:, 1].astype(np.intp) - 1


def _in_largest_group(cells: pl.DataFrame) -> NDArray[np.bool_]:
    """Mark the cells of the linked group with the most models, then the most cells, then the first name."""
    model_of, pair_of = _numbered(cells)
    # Each model takes the lowest number among those that it shares a pair with, until none changes.
    groups = np.arange(model_of.max() + 1)
    while True:
        of_pairs = np.full(pair_of.max() + 1, len(groups))
        np.minimum.at(of_pairs, pair_of, groups[model_of])
        joined = groups.copy()
        np.minimum.at(joined, model_of, of_pairs[pair_of])
        if np.array_equal(joined, groups):
            break
        groups = joined
    sizes = np.bincount(groups) * (cells.height + 1) + np.bincount(groups[model_of])
    return np.asarray(groups[model_of] == sizes.argmax())


def _is_complete(cells: pl.DataFrame) -> bool:
    return cells.height == cells["model"].n_unique() * cells.n_unique(PAIR)


def pool(cells: pl.DataFrame) -> pl.DataFrame:
    """Pool the filled table per finding. `mean` is the same mean of the real cells alone."""
    plain = mean_of_means(cells, ["finding"])
    if _is_complete(cells):
        return plain.with_columns(mean="value")

    fit = AdditiveFit(cells)
    adjusted = mean_of_means(pl.concat([fit.cells, fit.filled_cells()], how="diagonal"), ["finding"])
    squared_shares = (1 - fit.observed) @ fit.pair_shares**2
    variances = pl.DataFrame(
        {"model": fit.models, "fill_variance": squared_shares * (fit.residual_variance() or 0)}
    )
    return (
        plain.select("model", mean="value")
        .join(adjusted.join(variances, on="model"), on="model", how="left")
        .with_columns(reason=pl.when(pl.col("value").is_null()).then(pl.lit(UNLINKED)))
    )


def weights(cells: pl.DataFrame) -> Iterator[tuple[str, Floats]]:
    if _is_complete(cells):
        yield from weights_in_means(cells, ["finding"])
        return
    fit = AdditiveFit(cells)
    for number, model in enumerate(fit.models):
        yield model, fit.weights(number)


def fill(cells: pl.DataFrame) -> pl.DataFrame:
    """Return the filled cells, each with the two effects that it is the sum of."""
    filled = AdditiveFit(cells).filled_cells()
    how = [
        f"{pair_effect:.7g} for the average model here, {model_effect:+.7g} for this one"
        for pair_effect, model_effect in filled.select("pair_effect", "model_effect").rows()
    ]
    return filled.with_columns(how=pl.Series(how, dtype=pl.String))
