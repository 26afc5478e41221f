"""`xlcalc fit hb-loss`: the study of Hahn-Klimroth et al., on a hospital's own measured losses."""

from xlcalc.fitting.task import Fit, Request
from xlcalc.tasks.hb_loss.fitting.cohort import read_cohort
from xlcalc.tasks.hb_loss.fitting.conducting import conduct
from xlcalc.tasks.hb_loss.fitting.model import as_model
from xlcalc.tasks.hb_loss.report import results_of

OPTIONS = {"outcome", "patient", "features", "family", "date"}


def run(request: Request) -> Fit:
    study = conduct(read_cohort(request), request.family, request.seed)
    return Fit(as_model(study), results_of(study))
