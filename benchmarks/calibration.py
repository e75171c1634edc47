"""How often 95% intervals hold the truth, and how often tests reject a true null, in simulation.

python benchmarks/calibration.py [--trials 1000] [--replicates 1000] [--csv FILE]

The grid is every combination of the AUROCs, prevalences, images per patient and positive patients below.
The number of positive patients is binomial around that, and at least 2. Scores are binormal.
A patient's images share a label, and half of their scores' variance.
"""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl
from scipy import integrate, special

from chexprov.extend.registry import Registry
from chexprov.stats import differences
from chexprov.stats.combination import Terms
from chexprov.stats.estimates import Estimate, estimates_of
from chexprov.stats.intervals import percentile
from chexprov.stats.measure import Counting, measure
from chexprov.stats.poisson import Poisson
from chexprov.stats.sample import Once, Sample
from chexprov.stats.thresholds import threshold_for

AUROCS = (0.75, 0.9, 0.97)
PREVALENCES = (0.01, 0.1, 0.3)
IMAGES_PER_PATIENT = (1, 3)
POSITIVE_PATIENTS = (5, 10, 30, 100, 300)
POOLED_CELLS = (3, 12)

METRICS = Registry().metrics
OF_THE_CURVE = ("auroc", "auprc", "sens_at_95spec", "spec_at_95sens", "ppv_at_95sens", "npv_at_95sens")
RATES = ("sensitivity", "specificity")
OF_BOTH_CLASSES = ("balanced_accuracy", "mcc", "f1")
FIXED = "at a fixed threshold"
YOUDEN = "at Youden's point"


@dataclass(frozen=True)
class Population:
    auroc: float
    prevalence: float
    images_per_patient: int
    positive_patients: int

    @property
    def skill(self) -> float:
        """The positives' mean score. The negatives' is 0, and both have a standard deviation of 1."""
        return float(np.sqrt(2) * special.ndtri(self.auroc))

    @property
    def n_patients(self) -> int:
        return round(self.positive_patients / self.prevalence)

    def rates_at(self, threshold: float) -> dict[str, float]:
        sensitivity = special.ndtr(self.skill - threshold)
        specificity = special.ndtr(threshold)
        tp = self.prevalence * sensitivity
        tn = (1 - self.prevalence) * specificity
        fp = 1 - self.prevalence - tn
        fn = self.prevalence - tp
        return {"sens": sensitivity, "spec": specificity, "ppv": tp / (tp + fp), "npv": tn / (tn + fn)}

    @cached_property
    def truth(self) -> dict[str, float]:
        """Each metric in the population, at the population's own threshold where one is chosen."""
        z95 = special.ndtri(0.95)
        at_95sens = self.rates_at(self.skill - z95)
        at_youden = self.rates_at(self.skill / 2)

        def precision(sensitivity: float) -> float:
            return self.rates_at(self.skill - special.ndtri(sensitivity))["ppv"]

        return {
            "auroc": self.auroc,
            "auprc": integrate.quad(precision, 0, 1)[0],
            "sens_at_95spec": self.rates_at(z95)["sens"],
            **{f"{rate}_at_95sens": at_95sens[rate] for rate in ("spec", "ppv", "npv")},
            **{f"{rate} {point}": at_youden[rate[:4]] for rate in RATES for point in (FIXED, YOUDEN)},
        }

    def draw(self, random: np.random.Generator, n_models: int) -> list[Sample]:
        """Draw one cohort, with the scores of some equally good models. Their errors correlate at 0.5."""
        patients = np.arange(self.n_patients, dtype=np.uint32).repeat(self.images_per_patient)
        labels = patients < max(2, random.binomial(self.n_patients, self.prevalence))

        def noise() -> np.ndarray:
            return random.normal(size=self.n_patients)[patients] + random.normal(size=len(patients))

        shared = noise()
        return [
            Sample(labels, self.skill * labels + (shared + noise()) / 2, patients) for _ in range(n_models)
        ]


def resampled(sample: Sample, names: tuple[str, ...], weights: Poisson, whole: Counting | None = None):
    """Return the sample's counting, and the estimate of each of the metrics that is defined on it."""
    values = dict(zip(names, measure(sample, [METRICS[name] for name in names], Once())[:, 0], strict=True))
    values = {name: value for name, value in values.items() if not np.isnan(value)}
    counting = Counting(sample, [METRICS[name] for name in values], weights, whole)
    return counting, dict(zip(values, estimates_of(counting, list(values.values())), strict=True))


def at_point(estimates: dict[str, Estimate], point: str) -> dict[str, Estimate]:
    return {f"{name} {point}": estimates[name] for name in RATES}


class Cohort:
    """One simulated cohort, with the estimates of two equally good models and of the first one's strata."""

    def __init__(self, population: Population, seed: int, replicates: int) -> None:
        random = np.random.default_rng([round(1000 * number) for number in astuple(population)] + [seed])
        weights = Poisson(map(str, range(population.n_patients)), cohort="", seed=seed, replicates=replicates)
        self.samples = population.draw(random, 2)
        self.models, self.tuned, self.untuned, self.strata = [], [], [], []
        for sample in self.samples:
            whole, tuned = resampled(sample, (*OF_THE_CURVE, *RATES, *OF_BOTH_CLASSES), weights)
            _, fixed = resampled(
                replace(sample, threshold=population.skill / 2), (*RATES, *OF_BOTH_CLASSES), weights
            )
            of_curve = {name: tuned[name] for name in OF_THE_CURVE if name in tuned}
            self.models.append(of_curve | at_point(fixed, FIXED) | at_point(tuned, YOUDEN))
            self.tuned.append(tuned)
            self.untuned.append(fixed)

        at_youden = replace(sample, threshold=threshold_for(sample, "youden"))
        for inside in (sample.patients % 3 == 0, sample.patients % 3 > 0):
            self.strata.append(at_point(resampled(at_youden.at(inside), RATES, weights, whole)[1], YOUDEN))
        self.samples = self.samples if population.images_per_patient == 1 else None

    def model_difference(self, name: str) -> differences.Difference | None:
        a, b = (model.get(name) for model in self.models)
        return a and b and paired(a, b)


def paired(a: Estimate, b: Estimate) -> differences.Difference:
    return differences.paired_difference(a, b) or differences.unpaired_difference(a, b)


def outcomes_of(cohort: Cohort, population: Population) -> Iterator[tuple[str, str, float]]:
    """Yield a question, a metric, and what happened in one cohort."""
    for name, estimate in cohort.models[0].items():
        low, high = estimate.bounds
        narrow = percentile(estimate.replicates)
        yield "cell covers", name, low <= population.truth[name] <= high
        yield "width", name, high - low
        yield "percentile width", name, narrow.ci_high - narrow.ci_low
        if difference := cohort.model_difference(name):
            yield "models differ", name, difference.test.p < 0.05
    if cohort.samples:
        yield "models differ", "auroc, by DeLong", (differences.delong(*cohort.samples).p or 1) < 0.05

    smaller, larger = cohort.strata
    for name in smaller:
        low, high = larger[name].bounds
        yield "stratum covers", name, low <= population.truth[name] <= high
        gap = differences.unpaired_difference(smaller[name], larger[name], shared_threshold=True)
        yield "strata differ", name, gap.test.p < 0.05

    for name in OF_BOTH_CLASSES:
        tuned, untuned = cohort.tuned[0].get(name), cohort.untuned[1].get(name)
        if tuned and untuned:
            corrected = differences.unpaired_difference(tuned.shifted(-tuned.optimism), untuned)
            yield "tuned and fixed differ", name, corrected.test.p < 0.05
            yield "gain from tuning, uncorrected", name, tuned.value - untuned.value
            yield "gain from tuning, corrected", name, corrected.estimate.value


def outcomes_across(cohorts: list[Cohort], population: Population) -> Iterator[tuple[str, str, float]]:
    """Yield what happened in pairs and random sets of cohorts, which are independent of each other."""
    random = np.random.default_rng(0)
    for name, truth in population.truth.items():
        cells = [cohort.models[0][name] for cohort in cohorts if name in cohort.models[0]]
        pairs = list(filter(None, (cohort.model_difference(name) for cohort in cohorts)))
        for a, b in itertools.pairwise(cells):
            yield "cohorts differ", name, differences.unpaired_difference(a, b).test.p < 0.05
        for size, _ in itertools.product(POOLED_CELLS, range(len(cohorts))):
            shares = np.full(size, 1 / size)
            drawn = random.choice(len(pairs), size, replace=False)
            terms = Terms([cells[number] for number in drawn])
            below, above = terms.margins(shares)
            yield f"mean of {size} covers", name, -below <= truth - terms.values.mean() <= above
            test = differences.mean_difference([pairs[number] for number in drawn], shares)
            yield f"mean of {size}: models differ", name, test.p < 0.05


def outcomes_in(population: Population, trials: int, replicates: int = 1000) -> list[dict]:
    """Return the mean of each outcome over the trials."""
    seen = defaultdict(list)
    cohorts = []
    for seed in range(trials):
        cohorts.append(cohort := Cohort(population, seed, replicates))
        for question, name, outcome in outcomes_of(cohort, population):
            seen[question, name].append(outcome)
        cohort.samples = cohort.tuned = cohort.untuned = cohort.strata = None  # to save memory
    for question, name, outcome in outcomes_across(cohorts, population):
        seen[question, name].append(outcome)
    return [
        asdict(population) | {"question": question, "metric": name, "share": float(np.mean(outcomes))}
        for (question, name), outcomes in seen.items()
    ]


def summary(rows: pl.DataFrame) -> str:
    """Tabulate the range of each outcome over the grid, by the number of positive patients."""
    keys = [name for name in rows.columns if name not in ("question", "share")]
    widths = rows.filter(question="width").join(rows.filter(question="percentile width"), on=keys)
    ratios = widths.with_columns(
        question=pl.lit("width / percentile width"), share=pl.col("share") / pl.col("share_right")
    )
    rows = pl.concat([rows.filter(~pl.col("question").str.contains("width")), ratios.select(rows.columns)])

    percent = (100 * pl.col("share")).round(1)
    ranges = rows.group_by("question", "metric", "positive_patients", maintain_order=True).agg(
        range=pl.format("{} to {}", percent.min(), percent.max())
    )
    table = ranges.pivot("positive_patients", values="range").sort("question", maintain_order=True)
    with pl.Config(
        tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, fmt_str_lengths=50
    ):
        return str(table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--positives", type=int, nargs="+", default=POSITIVE_PATIENTS)
    parser.add_argument("--csv", help="also write every point of the grid here")
    options = parser.parse_args()

    grid = itertools.product(AUROCS, PREVALENCES, IMAGES_PER_PATIENT, options.positives)
    measure_one = partial(outcomes_in, trials=options.trials, replicates=options.replicates)
    with ProcessPoolExecutor() as processes:
        found = pl.DataFrame(
            itertools.chain(*processes.map(measure_one, itertools.starmap(Population, grid)))
        )
    if options.csv:
        found.write_csv(options.csv)
    print(summary(found))
