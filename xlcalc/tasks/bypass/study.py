"""`xlcalc fit bypass`: Hb at the start of bypass, from a hospital's own cases."""

from xlcalc.fitting.task import Fit, Request
from xlcalc.tasks.bypass.fitting.cohort import read_cohort
from xlcalc.tasks.bypass.fitting.conducting import as_model, conduct
from xlcalc.tasks.bypass.report import results_of

OPTIONS = {"outcome", "patient", "features", "family"}


def run(request: Request) -> Fit:
    study = conduct(read_cohort(request), request.family, request.seed)
    return Fit(as_model(study), results_of(study))
