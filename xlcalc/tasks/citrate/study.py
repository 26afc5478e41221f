"""`xlcalc fit citrate`: the post-filter band four hours ahead, after Chen et al., on a unit's own chart."""

from xlcalc.fitting.concluding import conclude
from xlcalc.fitting.task import Fit, Request
from xlcalc.tasks.citrate.fitting.conducting import conduct
from xlcalc.tasks.citrate.fitting.records import read_records

OPTIONS = {"patient", "family", "date"}


def run(request: Request) -> Fit:
    records = read_records(request)
    study = conduct(records.data, request.family, request.seed)
    # Only now, as it loads scikit-learn, which would hold up the start of the helper processes.
    from xlcalc.tasks.citrate.report import results_of, validation_of

    results = results_of(records, study)
    return conclude("citrate", records, study, results, validation_of(results), records.data.places)
