"""The steps of a project that has labels and scores. No other project imports them, or numpy."""

from chexprov.evaluate import align
from chexprov.evaluate.bootstrap import Bootstrap
from chexprov.evaluate.curves import trace_curves
from chexprov.evaluate.estimate import estimate
from chexprov.evaluate.evaluation import list_thresholds, wanted_metrics
from chexprov.read.labels import read_labels
from chexprov.read.scores import read_scores
from chexprov.read.thresholds import read_thresholds
from chexprov.runner import Step

STEPS = (
    Step.of(read_labels, "labelled"),
    Step.of(read_scores, "scored"),
    Step.of(read_thresholds, "threshold_rows"),
    Step.of(align.names_in_images, "in_images"),
    Step.of(align.list_sources, "sources"),
    Step.of(align.align, "images", "flow", "score_sets", "image_faults"),
    Step.of(list_thresholds, "thresholds"),
    Step.of(wanted_metrics, "computable"),
    Step.of(estimate, "computed", "evaluations"),
    Step.of(trace_curves, "roc", "reliability"),
    Step.of(Bootstrap, "bootstrap"),
)
