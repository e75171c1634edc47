"""The steps of a project that has a row for each image. No other project imports them, or numpy."""

from chexprov.evaluate.align import align
from chexprov.evaluate.bootstrap import Bootstrap
from chexprov.evaluate.completion import complete_labels
from chexprov.evaluate.curves import trace_curves
from chexprov.evaluate.estimate import estimate
from chexprov.evaluate.evaluation import list_thresholds, wanted_metrics
from chexprov.evaluate.explanations import explain_differences
from chexprov.evaluate.faults import list_faults
from chexprov.evaluate.localisation import localise, trace_froc
from chexprov.evaluate.private_images import find_private_images
from chexprov.evaluate.reference import make_reference
from chexprov.evaluate.sources import list_sources, names_in_images
from chexprov.evaluate.withholding import count_located, count_scored, withhold_cells, withhold_flow
from chexprov.read.labels import read_labels
from chexprov.read.reads import read_reads
from chexprov.read.scores import read_scores
from chexprov.read.shapes import read_detections, read_lesions
from chexprov.read.thresholds import read_thresholds
from chexprov.read.usability import read_usability
from chexprov.runner import Step

STEPS = (
    Step.of(read_reads, "reads"),
    Step.of(read_lesions, "lesions"),
    Step.of(read_labels, "given_labels"),
    Step.of(read_scores, "scored"),
    Step.of(read_detections, "detections"),
    Step.of(complete_labels, "completed_labels"),
    Step.of(make_reference, "labelled", "ballots"),
    Step.of(read_usability, "answers"),
    Step.of(read_thresholds, "threshold_rows"),
    Step.of(names_in_images, "in_images"),
    Step.of(list_sources, "sources"),
    Step.of(align, "images", "eligible", "whole_flow", "score_sets", "mismatches"),
    Step.of(list_faults, "image_faults"),
    Step.of(list_thresholds, "thresholds"),
    Step.of(wanted_metrics, "computable"),
    Step.of(localise, "localisations"),
    Step.of(estimate, "measured", "evaluations"),
    Step.of(find_private_images, "private"),
    Step.of(count_scored, "scored_images", "counted"),
    Step.of(count_located, "cell_images"),
    Step.of(withhold_cells, "computed"),
    Step.of(withhold_flow, "flow", "published"),
    Step.of(explain_differences, "explanations"),
    Step.of(trace_curves, "roc", "reliability"),
    Step.of(trace_froc, "froc"),
    Step.of(Bootstrap, "bootstrap"),
)
