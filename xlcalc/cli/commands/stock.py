"""`xlcalc stock`."""

import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from xlcalc.cli.options import CaseOptions, OptionalOutputPath
from xlcalc.core.errors import XlcalcError

Texts = Annotated[list[str] | None, Parameter(negative=())]


def stock(
    daily: Path,
    /,
    *,
    stock: Texts = None,
    on_order: Texts = None,
    on: str | None = None,
    output: OptionalOutputPath = None,
    lead_days: int | None = None,
    shelf_days: int | None = None,
    delivery_days: Texts = None,
    shortage_cost: float | None = None,
    minimum_stock: float | None = None,
    holidays: Texts = None,
    no_delivery: Texts = None,
    backtest: Path | None = None,
    events: str | None = None,
    model: Path | None = None,
    options: CaseOptions | None = None,
) -> None:
    """Work out today's platelet order from daily totals.

    Parameters
    ----------
    daily
        A table of date and units used, or a log with a row for each unit.
    stock
        Tonight's units by their last usable day, as 2026-12-15=4,2026-12-16=9. For an empty shelf, 0.
    on_order
        The units on their way, by day of delivery, as 2026-12-15=12.
    on
        The day of the order, as 2026-12-14. By default, the last day in the table.
    output
        An .xlsx workbook with the order and the backtest, into which later days can be typed.
    lead_days
        Days from an order to its delivery. By default, 2.
    shelf_days
        Days on which a unit can be used, counting the day of its delivery. By default, 4.
    delivery_days
        As Tue,Wed,Fri or Mon-Fri. By default, every day.
    shortage_cost
        One unit short is as bad as this many wasted. By default, 2.
    minimum_stock
        Units that you want left on the evening before a delivery.
    holidays
        Days that are as quiet as a weekend: dates, or a region such as DE-NW or GB-ENG.
    no_delivery
        Dates with no delivery, or a region whose public holidays have none.
    backtest
        A .csv file for the replay of your history, with a row a day.
    events
        Patients' records, as for xlcalc forecast. With --model, they forecast the next three days.
    model
        The .xlmodel file from xlcalc fit platelets.
    """
    from xlcalc.api.stock import stock as make_plan

    reading, forecast = (options or CaseOptions()).reading(), None
    if bool(events) != bool(model):
        raise XlcalcError("--events and --model go together.")
    if events and model:
        from xlcalc.api.forecast import forecast as make_forecast

        # The other reading options describe the daily totals.
        forecast = make_forecast(events, model, on=on, site=reading["site"], timezone=reading["timezone"])
    plan = make_plan(
        daily,
        output,
        on=on,
        stock=stock,
        on_order=on_order,
        lead_days=lead_days,
        shelf_days=shelf_days,
        delivery_days=delivery_days,
        shortage_cost=shortage_cost,
        minimum_stock=minimum_stock,
        holidays=holidays,
        no_delivery=no_delivery,
        backtest=backtest,
        forecast=forecast,
        **reading,
    )
    print(plan)
    if backtest:
        logging.getLogger("xlcalc").info("Wrote %s.", backtest)
