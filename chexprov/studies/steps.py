"""The steps of the studies, which only a project with images imports."""

from chexprov.runner import Step
from chexprov.studies.frozen import freeze, list_fits
from chexprov.studies.overlaps import find_overlaps
from chexprov.studies.recovery import recover
from chexprov.studies.transport import carry, distribute, study_metrics

STEPS = (
    Step.of(freeze, "transports"),
    Step.of(list_fits, "fits"),
    Step.of(find_overlaps, "overlaps"),
    Step.of(study_metrics, "transport_metrics"),
    Step.of(carry, "transport"),
    Step.of(distribute, "distributions"),
    Step.of(recover, "recovery", "recalibration"),
)
