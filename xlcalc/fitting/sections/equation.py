"""A regression model written out in full, where a page can hold it."""

from xlcalc.fitting.families.linear import LinearFit
from xlcalc.fitting.procedure import Developed
from xlcalc.reports.document import Item, ReportColumn, ReportTable


def equation_items(developed: Developed, unit: str) -> list[Item]:
    items: list[Item] = []
    if isinstance(line := developed.fitted, LinearFit):
        terms = ReportColumn("Term", ["Intercept", *(term.label for term in line.slopes)])
        coefficients = ReportColumn("Coefficient", [line.intercept, *line.slopes.values()], 5)
        note = (
            f"The estimate ({unit}) is the intercept plus each coefficient times its term. Logs are natural."
        )
        items.append(ReportTable(developed.family.label, [terms, coefficients], note))
    else:
        items.append(
            f"The model ({developed.family.label}) is too large for a page. "
            "`xlcalc workbook` writes out every coefficient and node."
        )
    if limits := developed.margins:
        titles = {feature.name: feature.title for feature in developed.tuning.data.features}
        labels = [titles.get(term, term.capitalize()) for term in limits.terms]
        columns = [
            ReportColumn("Term", ["Intercept", *labels, "Least margin"]),
            ReportColumn("Margin below", [*limits.lines[0], limits.floors[0]], 5),
            ReportColumn("Margin above", [*limits.lines[1], limits.floors[1]], 5),
        ]
        note = f"Each margin ({unit}) is worked out in the same way, but is never under its least value."
        items.append(ReportTable("The 90% interval around the estimate", columns, note))
    return items
