"""What a user may say about how to read a file of cases."""

from collections.abc import Mapping
from typing import Any, TypedDict

from xlcalc.core.files import PathLike
from xlcalc.core.site import Site


class Reading(TypedDict, total=False):
    """The keyword arguments of every function that reads cases. They win over the site file."""

    columns: Mapping[str, str]  # input name -> header
    units: Mapping[str, str]  # input name -> unit
    values: Mapping[str, Any]  # input name or column -> one value for all rows
    sheet: str | None
    site: Site | PathLike | None
