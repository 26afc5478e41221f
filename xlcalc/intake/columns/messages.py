"""The parts of the message that says how a table was understood, and what is still needed."""

from collections.abc import Collection, Mapping

from xlcalc.core import catalogue
from xlcalc.core.inputs import Input
from xlcalc.intake.columns.finding import option
from xlcalc.intake.columns.header_index import Headers
from xlcalc.intake.columns.quantities import Quantity

_MOST_LINES = 30


def no_column(wanted: Input, similar: list[str]) -> str:
    offers = [option("--column", wanted.name, header) for header in similar[:5]]
    offers = offers or [f'--column {wanted.name}="HEADER"']
    if wanted.name in ("hb_pre", "hb_post"):
        offers.append("--labs FILE to pick it from a list of lab results")
    else:
        offers.append(f"--set {wanted.column}={'|'.join(list(wanted.choices or ['VALUE'])[:3])} for all rows")
    return f"No column for “{wanted.label}”. Give {', or '.join(offers)}."


def other_calculators(headers: Collection[str], own: set[str]) -> list[str]:
    """Where a required column is missing, the file may be meant for a calculator with inputs beyond `own`."""
    hints = []
    for other in catalogue.calculators():
        index = Headers(headers, other.inputs)
        found = {wanted.name for wanted in other.inputs if index.fitting(wanted)}
        required = {w.name for w in other.inputs if w.essential and w.alternative not in found}
        if required <= found and (required or found) - own:
            hints.append(f"It has the columns for `xlcalc calc --calculator {other.name}`.")
    return hints


def unit_text(quantity: Quantity) -> str:
    if quantity.unit is None:
        return ""
    others = {
        unit.symbol for unit in quantity.typed_units.values() if unit not in (None, quantity.unit) and unit
    }
    basis = [
        quantity.basis,
        f"converting cells typed in {' or '.join(sorted(others))}" * bool(others and not quantity.stated),
    ]
    reasons = "; ".join(filter(None, basis))
    return f"{quantity.unit.symbol} ({reasons})" if reasons else quantity.unit.symbol


def aligned(lines: Mapping[str, str]) -> list[str]:
    names = list(lines)[:_MOST_LINES]
    width = max(map(len, names), default=0)
    shown = [f"  {name:<{width}}  {lines[name]}".replace("\n", "\n" + " " * (width + 4)) for name in names]
    return shown + [f"  and {len(lines) - _MOST_LINES:,} more"] * (len(lines) > _MOST_LINES)
