"""The sheet with each procedure's usual loss."""

from xlcalc.auditing.audit import Audit, Loss
from xlcalc.auditing.usual_loss import FEWEST_TO_PLAN
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.reports.figures import count_column
from xlcalc.sheets.styles import TEAL

_MOST_BARS = 12


def procedures_section(audit: Audit, loss: Loss) -> Section:
    rows, unit, decimals = loss.procedures, loss.outcome.unit, max(loss.outcome.decimals - 1, 0)
    columns = [
        ReportColumn(str(audit.procedure_column or "Cases"), [row.name for row in rows]),
        count_column("Cases", [row.n for row in rows]),
        ReportColumn(f"Median, {unit}", [row.median for row in rows], decimals),
        ReportColumn(f"90th percentile, {unit}", [row.p90 for row in rows], decimals),
        ReportColumn(f"{loss.beside.scale.label}: median, g", [row.beside_median for row in rows], 0),
        ReportColumn("Its 90th percentile, g", [row.beside_p90 for row in rows], 0),
    ]
    note = f"The Planning sheet offers the procedures with {FEWEST_TO_PLAN} cases or more."
    if audit.procedure_column is None:
        note += " To split the cases, give the file a column called procedure."
    if audit.anonymised:
        note += " Rare procedures are left out."
    commonest = sorted(rows, key=lambda row: -(row.n or 0))[:_MOST_BARS]
    names = [row.name[:40] for row in commonest]
    series = [
        Series("Median", names, [row.median for row in commonest], "bars"),
        Series("90th percentile", names, [row.p90 for row in commonest], "bars", TEAL),
    ]
    title = "Loss by procedure" + (f": the {_MOST_BARS} commonest" if len(rows) > _MOST_BARS else "")
    items: list[Item] = [Plot(title, "", f"{loss.outcome.label} ({unit})", series, wide=True)] if rows else []
    items.append(ReportTable(f"{loss.outcome.label} by procedure", columns, note))
    return Section(
        "Procedures", "Typical and 90th-percentile loss, as if nothing had been transfused.", items
    )
