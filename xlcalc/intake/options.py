"""What a user may say about how to read a file of cases."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from xlcalc.core.files import PathLike
from xlcalc.core.site import Site

if TYPE_CHECKING:
    import pandas as pd


class Reading(TypedDict, total=False):
    """The keyword arguments of every function that reads cases. They win over the site file."""

    columns: Mapping[str, str | Sequence[str]]  # input name -> header, several to add up, or "" for none
    ignore: str | Sequence[str] | None  # headers that hold no input, whatever they seem to say
    units: Mapping[str, str]  # input name -> unit
    values: Mapping[str, Any]  # input name or column -> one value for all rows
    codes: Mapping[str, Mapping[Any, Any]]  # input name -> {code in the file: what it stands for}
    sheet: str | None
    date_order: str | None  # dmy, mdy or ymd
    decimal: str | None  # point or comma
    encoding: str | None  # of a text file that is not UTF-8, UTF-16 or Windows-1252
    timezone: str | None  # the hospital's, as Europe/Berlin; times with an offset are converted to it
    labs: "PathLike | pd.DataFrame | None"  # a long list of lab results
    transfusions: "PathLike | pd.DataFrame | None"  # a timed list of transfusions
    lab_codes: Mapping[str, str | int | Sequence[str | int]]  # hb, rbc and so on -> codes or names in a list
    lab_columns: Mapping[str, str]  # patient, time, code, label, value or unit -> header in the lab list
    transfusion_columns: Mapping[str, str | Sequence[str]]  # the same for the transfusion list
    post_sample: str | None  # 24h, dayN, nadir or nadirN
    lists_complete: bool  # the lists are whole, though they miss most patients or part of the period
    site: Site | PathLike | None
    save_site: PathLike | None  # a site file to which to add all this, once the reading has worked
