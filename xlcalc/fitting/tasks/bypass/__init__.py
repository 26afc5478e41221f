"""`xlcalc fit bypass`: Hb at the start of bypass, from a hospital's own cases."""

from xlcalc.fitting.task import Fit, Request
from xlcalc.fitting.tasks.bypass.cohort import read_cohort
from xlcalc.fitting.tasks.bypass.reporting import results_of
from xlcalc.fitting.tasks.bypass.study import as_model, conduct

OPTIONS = {"outcome", "patient", "features", "family"}


def run(request: Request) -> Fit:
    study = conduct(read_cohort(request), request.family, request.seed)
    return Fit(as_model(study), results_of(study))
