"""Which calculator a call means."""

from xlcalc.calculators import catalogue
from xlcalc.core.calculator import Calculator
from xlcalc.core.files import PathLike
from xlcalc.core.site import Site, load_site


def choose_calculator(
    name: str | None = None, model: PathLike | None = None, site: Site | PathLike | None = None
) -> Calculator:
    """The named calculator (hb-loss by default) or the model file's, with the site's settings."""
    return load_site(site).applied_to(catalogue.calculator(name or "hb-loss"))
