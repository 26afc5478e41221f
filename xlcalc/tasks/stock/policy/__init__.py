"""The forecast and the order, declared once. Python computes these operands, and the workbook prints them."""

from xlcalc.core.calculator import Calculator
from xlcalc.tasks.stock.policy import forecast, ordering
from xlcalc.tasks.stock.policy.checks import CHECKS
from xlcalc.tasks.stock.policy.days import days_needed

POLICY = Calculator(
    name="stock",
    title="Platelet order",
    purpose="Forecasts a blood bank's use of platelets from its daily totals, and works out today's order.",
    inputs=(),
    outputs=(*forecast.OUTPUTS, *ordering.OUTPUTS),
    headline=(ordering.ORDER,),
    checks=CHECKS,
    model="forecast from daily totals",
)
DAYS_NEEDED = days_needed(list(POLICY.steps.values()))
