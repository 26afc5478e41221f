"""`xlcalc fit transfusion`: red-cell use in theatre, after Wang et al., and the blood order."""

from xlcalc.fitting.tasks.transfusion.study import run

__all__ = ["OPTIONS", "run"]

OPTIONS = {"outcome", "patient", "features", "family", "date", "sensitivity"}
