"""`xlcalc.stock`."""

from __future__ import annotations

import datetime
import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike, check_output
from xlcalc.core.site import load_site
from xlcalc.intake.columns.dates import as_date
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.sheets.tables import SUFFIXES, write_table
from xlcalc.tasks.stock.plan import StockPlan
from xlcalc.tasks.stock.policy.rules import MOST_DAYS
from xlcalc.tasks.stock.reader.history import read_history
from xlcalc.tasks.stock.supply import supply_of
from xlcalc.tasks.stock.today import Evening, dated

if TYPE_CHECKING:
    from xlcalc.tasks.platelets.forecast.forecasting import Forecast

Units = Mapping[Any, float] | Sequence[str] | str


def stock(
    daily: Source,
    output: PathLike | None = None,
    *,
    on: datetime.date | str | None = None,
    stock: Units | None = None,
    on_order: Units | None = None,
    lead_days: int | None = None,
    shelf_days: int | None = None,
    delivery_days: Sequence[str] | str | None = None,
    shortage_cost: float | None = None,
    minimum_stock: float | None = None,
    holidays: Sequence[datetime.date | str] | str | None = None,
    no_delivery: Sequence[datetime.date | str] | str | None = None,
    backtest: PathLike | None = None,
    forecast: Forecast | None = None,
    **reading: Unpack[Reading],
) -> StockPlan:
    """Work out the platelet order for the evening of `on`, by default the last day in `daily`.

    `daily` holds daily totals, or a row for each unit issued. `stock` maps last usable days to units, and
    `on_order` days of delivery; `stock={}` is an empty shelf. A `forecast` from `xlcalc.forecast` takes over
    the next three days. `output` is the daily workbook, and `backtest` a table with a row a day.
    """
    wanted = ((output, (".xlsx",)), (backtest, SUFFIXES))
    targets = [check_output(path, daily, reading.get("site"), suffixes=ends) for path, ends in wanted if path]
    if len({target.resolve() for target in targets}) < len(targets):
        raise XlcalcError("--output and --backtest name the same file. Choose two names.")
    supply = supply_of(
        load_site(reading.get("site")),
        lead_days=lead_days,
        shelf_days=shelf_days,
        delivery_days=delivery_days,
        shortage_cost=shortage_cost,
        minimum_stock=minimum_stock,
        holidays=holidays,
        no_delivery=no_delivery,
    )
    history = read_history(daily, reading, None if on is None else as_date(on, "--on"))
    today = history.today
    if stock is None and on_order is not None:
        raise XlcalcError("--on-order needs --stock too. For an empty shelf, give --stock 0.")
    if forecast and forecast.date != today:
        raise XlcalcError(
            f"The patients' forecast was made on {forecast.date}, but the daily totals end on {today}. "
            "Export both up to the same day."
        )
    evening = Evening(
        supply,
        history.days["used"],
        None if stock is None else dated(stock, "--stock", today, MOST_DAYS),
        {} if on_order is None else dated(on_order, "--on-order", today, supply.lead),
        forecast.by_date if forecast else {},
    )
    plan = StockPlan(history, evening, bool(forecast and forecast.simulated))
    if not (on or history.simulated) and abs((datetime.date.today() - today).days) > 1:
        logging.getLogger("xlcalc").warning(
            "The history ends on %s, so the order is for that evening, not for today.", today
        )
    if output:
        from xlcalc.tasks.stock.workbook import write_plan

        write_plan(plan, output)
    if backtest:
        write_table(plan.backtest.days, backtest)
    return plan
