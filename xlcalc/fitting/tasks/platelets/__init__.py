"""`xlcalc fit platelets`. A forecast imports parts of this package, so the study loads only when it runs."""

from xlcalc.fitting.task import Fit, Request

OPTIONS = {"family", "sensitivity", "time_budget", "trials", "resume", "list_codes"}


def run(request: Request) -> Fit:
    from xlcalc.fitting.tasks.platelets import task

    return task.listing(request) if request.list_codes else task.fit(request)
