"""`xlcalc fit citrate`: the post-filter band four hours ahead, after Chen et al., on a unit's own chart."""

from xlcalc.fitting.task import Fit, Request
from xlcalc.tasks.citrate.fitting.conducting import as_model, conduct
from xlcalc.tasks.citrate.fitting.records import read_records
from xlcalc.tasks.citrate.report import results_of

OPTIONS = {"patient", "family", "date"}


def run(request: Request) -> Fit:
    study = conduct(read_records(request), request.family, request.seed)
    return Fit(as_model(study), results_of(study))
