"""`xlcalc fit hb-loss`: the study of Hahn-Klimroth et al., on a hospital's own measured losses."""

from xlcalc.fitting.task import Fit, Request
from xlcalc.fitting.tasks.hb_loss.cohort import read_cohort
from xlcalc.fitting.tasks.hb_loss.model import as_model
from xlcalc.fitting.tasks.hb_loss.reporting import results_of
from xlcalc.fitting.tasks.hb_loss.study import conduct

OPTIONS = {"outcome", "patient", "features", "family", "date"}


def run(request: Request) -> Fit:
    study = conduct(read_cohort(request), request.family, request.seed)
    return Fit(as_model(study), results_of(study))
