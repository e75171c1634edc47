"""What each `[[transport]]` fixes on one cohort, and then takes to the others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from chexprov.config.file import Origin
from chexprov.config.project import Settings
from chexprov.config.transport import Target, Transport
from chexprov.errors import InputError, notice, suggestion
from chexprov.evaluate.evaluation import Evaluation, as_stored
from chexprov.evaluate.withholding import withheld_overall
from chexprov.names import OVERALL, Names
from chexprov.stats.sample import Floats, Sample
from chexprov.stats.thresholds import threshold_for
from chexprov.tabulate.merge import WITHHELD
from chexprov_schemas import from_rows

Evaluations = Mapping[tuple[str, ...], Evaluation]


class Lacking(Exception):
    """Why some rows have no value."""


@dataclass(frozen=True)
class Frozen:
    """One finding of one transport. The `block` has every name as it shows, and no name left to default.

    Attributes:
        rule: `youden`, `declared` for a threshold on the scores as they come, or the key of the
            threshold's table. `target` is its number.
        hidden: The models, cohorts and findings whose overall cells are withheld.
    """

    block: Transport
    finding: str
    output: str
    rule: str
    target: float
    evaluations: Evaluations
    hidden: set[tuple[str, ...]]

    @property
    def cohorts(self) -> list[str]:
        return [self.block.source, *self.block.targets]

    @property
    def fitted_on(self) -> str | None:
        return self.block.threshold_from if self.is_chosen or self.block.temperature else None

    @property
    def is_chosen(self) -> bool:
        return self.rule not in ("value", "declared")

    @property
    def gives_probabilities(self) -> bool:
        return self.output == "probability" or self.block.temperature

    def evaluation(self, cohort: str, model: str | None = None) -> Evaluation:
        keys = (model or self.block.model, cohort, self.finding, OVERALL)
        if keys not in self.evaluations:
            raise Lacking(f"{cohort} lacks its labels or scores")
        if keys[:3] in self.hidden:
            raise Lacking(WITHHELD)
        return self.evaluations[keys]

    @cached_property
    def temperature(self) -> float | None:
        if not self.block.temperature:
            return None
        from chexprov.stats.calibrators import temperature  # scipy

        sample = self._fitting()
        return float(1 / temperature(sample.labels[None], self.logits(sample.scores)[None])[0])

    def logits(self, scores: Floats) -> Floats:
        """Scores that are no probabilities are taken to be logits."""
        from chexprov.stats.calibrators import logit

        return logit(scores) if self.output == "probability" else scores

    def scaled(self, scores: Floats) -> Floats:
        """The scores as the threshold sees them."""
        if self.temperature is None:
            return scores
        from scipy.special import expit

        return np.asarray(expit(self.logits(scores) / self.temperature))

    @cached_property
    def _chosen(self) -> float:
        if self.rule == "declared":
            return self.target
        if (threshold := threshold_for(self._fitting(), self.rule, self.target)) is None:
            raise Lacking(f"no score on {self.fitted_on} gives a {self.rule} of {self.target:g}")
        return threshold

    @property
    def threshold(self) -> float:
        return self.target if self.rule == "value" else float(self.scaled(np.array([self._chosen]))[0])

    def at_threshold(self, sample: Sample) -> Sample:
        """The sample with the threshold on its own scores, since scaling can round neighbours into a tie."""
        if self.rule != "value":
            return replace(sample, threshold=self._chosen)
        reaching = sample.scores[self.scaled(sample.scores) >= as_stored(self.target, sample.scores)]
        return replace(sample, threshold=float(reaching.min(initial=np.inf)))

    def _fitting(self) -> Sample:
        if (self.block.model, cohort := self.block.threshold_from or "", self.finding) in self.hidden:
            raise Lacking(f"it is fitted on {cohort}, which is {WITHHELD}")
        sample = self.evaluation(cohort).sample()
        if not (sample.n_pos and sample.n_neg):
            raise Lacking(f"{cohort} has no {'negatives' if sample.n_pos else 'positives'} to fit on")
        return sample


def freeze(
    project: Settings,
    origin: Origin,
    spellings: Names,
    evaluations: Evaluations,
    computed: pl.DataFrame,
    image_faults: pl.DataFrame,
) -> list[Frozen]:
    """Nothing is fitted until a result needs it."""
    hidden = withheld_overall(computed)
    found: list[Frozen] = []
    for number, block in enumerate(project.transport):
        try:
            found += _frozen(_spelt(block, spellings), number, origin, evaluations, hidden)
        except InputError as error:
            if not image_faults.filter(problem="unscored", detail="all").height:
                raise
            notice(str(error))  # ids that match nothing may be the cause, and a rule tells of those
    return found


def _spelt(block: Transport, names: Names) -> Transport:
    def each(kind: str, texts: list[str]) -> list[str]:
        return list(dict.fromkeys(map(names[kind], texts)))

    recovery = block.recovery and block.recovery.model_copy(
        update={"cohort": names["cohort"](block.recovery.cohort or block.targets[0])}
    )
    return block.model_copy(
        update={
            "model": names["model"](block.model),
            "shortcuts": each("model", block.shortcuts),
            "findings": each("finding", block.findings or []),
            "source": names["cohort"](block.source),
            "targets": each("cohort", block.targets),
            "threshold_from": names["cohort"](block.threshold_from or block.source),
            "recovery": recovery,
        }
    )


def _frozen(
    block: Transport, number: int, origin: Origin, evaluations: Evaluations, hidden: set[tuple[str, ...]]
) -> Iterator[Frozen]:
    def error(cause: str, *keys: str) -> InputError:
        return origin.error(f"transport '{block.name}': {cause}", "transport", number, *keys)

    def require(names: list[str], known: set[str], what: str, *keys: str) -> None:
        if unknown := next((name for name in names if name not in known), None):
            raise error(f"{what} '{unknown}'; {suggestion(unknown, sorted(known))}", *keys)

    models = {keys[0] for keys in evaluations}
    require([block.model], models, "there are no labelled scores of", "model")
    require(block.shortcuts, models, "there are no labelled scores of", "shortcuts")
    own = {
        keys[1:3]: evaluation
        for keys, evaluation in evaluations.items()
        if keys[::3] == (block.model, OVERALL)
    }
    cohorts = [*((name, "targets") for name in block.targets), (block.source, "source")]
    cohorts += [(block.threshold_from or "", "threshold_from")]
    cohorts += [(block.recovery.cohort or "", "recovery")] if block.recovery else []
    for name, option in cohorts:
        require([name], {cohort for cohort, _ in own}, f"{block.model} has no labelled scores on", option)
    findings = {finding for cohort, finding in own if cohort == block.source}
    require(block.findings or [], findings, f"{block.source} has no labels and scores of", "findings")

    for finding in block.findings or sorted(findings):
        at_source = own[block.source, finding]
        outputs = {evaluation.output for (_, name), evaluation in own.items() if name == finding}
        output = "score" if "score" in outputs else at_source.output
        if output == "binary" and (block.temperature or block.recovery):
            raise error(
                f"{block.model} puts out only yes or no, so nothing can be fitted to its scores", "model"
            )
        rule, target = "youden", 0.0
        if output == "binary":
            rule, target = "value", 0.5
            if block.threshold:
                notice(
                    f"transport '{block.name}': the model puts out yes or no, so `threshold` has no effect"
                )
        elif isinstance(block.threshold, Target):
            [(rule, target)] = block.threshold.model_dump(exclude_none=True).items()
        elif block.threshold is None and at_source.threshold is not None:
            rule, target = "declared", at_source.threshold
        frozen = Frozen(block, finding, output, rule, target, evaluations, hidden)
        if frozen.gives_probabilities and rule == "value" and not 0 <= target <= 1:
            raise error(
                "the scores are from 0 to 1, and the threshold is not; is it a percentage?", "threshold"
            )
        recovery = block.recovery
        lowest = np.nanmin(at_source.images.scores[block.model, finding], initial=np.inf)
        if output == "score" and (block.temperature or recovery) and lowest >= 0:
            notice(f"transport '{block.name}': scores count as logits, yet none is negative; see `percent`")
        if (
            recovery
            and recovery.cutoff is None
            and not frozen.gives_probabilities
            and {*recovery.methods} - {"threshold"}
        ):
            raise error(
                "the scores are no probabilities, so give the `cutoff` for the recalibrated ones", "recovery"
            )
        yield frozen


def list_fits(transports: list[Frozen], project: Settings, origin: Origin) -> pl.DataFrame:
    """The table `fits`."""
    numbers, rows = {block.name: number for number, block in enumerate(project.transport)}, []
    for frozen in transports:
        block, fits = frozen.block, []
        if frozen.fitted_on:
            what = "threshold" if frozen.is_chosen else "temperature"
            fits.append((frozen.fitted_on, what, ["threshold_from"]))
        if block.recovery:
            fits.append((block.recovery.cohort or "", "recovery", ["recovery", "cohort"]))
        rows += [
            {"name": block.name, "model": block.model, "cohort": cohort, "what": what, "file": origin.name}
            | {
                "line": origin.line("transport", numbers[block.name], *keys),
                "untouched": project.cohort(cohort).untouched,
            }
            for cohort, what, keys in fits
        ]
    return from_rows("fits", rows).unique(maintain_order=True)
