"""`xlcalc fit citrate`: the post-filter band four hours ahead, after Chen et al., on a unit's own chart."""

from xlcalc.fitting.task import Fit, Request
from xlcalc.fitting.tasks.citrate.records import read_records
from xlcalc.fitting.tasks.citrate.reporting import results_of
from xlcalc.fitting.tasks.citrate.study import as_model, conduct

OPTIONS = {"patient", "family", "date"}


def run(request: Request) -> Fit:
    study = conduct(read_records(request), request.family, request.seed)
    return Fit(as_model(study), results_of(study))
