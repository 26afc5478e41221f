"""Score intervals in plain arithmetic, so that they compute on numbers and print as cell formulas."""

from statistics import NormalDist
from typing import Any

Z_95 = NormalDist().inv_cdf(0.975)


def wilson(events: Any, n: Any, z: Any = Z_95) -> tuple[Any, Any]:
    """The limits of a share, for `n` over 0."""
    centre = events + z * z / 2
    margin = z * (events * (n - events) / n + z * z / 4) ** 0.5
    return (centre - margin) / (n + z * z), (centre + margin) / (n + z * z)


def rate_limits(total: Any, squares: Any, exposure: Any, z: Any = Z_95) -> tuple[Any, Any]:
    """The limits of `total / exposure`, where the total adds up counts whose squares add up to `squares`.

    It is Poisson's score interval, widened because units come several to a patient.
    """
    spread = z * z * (squares + 1) / (total + 1)
    centre, margin = total + spread / 2, (spread * (total + spread / 4)) ** 0.5
    return (centre - margin) / exposure, (centre + margin) / exposure
