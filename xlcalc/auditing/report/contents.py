"""The audit's sheets of text, tables and charts, in order."""

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.report.formulas import formula_sections
from xlcalc.auditing.report.front import front_section
from xlcalc.auditing.report.groups import group_sections
from xlcalc.auditing.report.indicators import indicators_section, run_section
from xlcalc.auditing.report.procedures import procedures_section
from xlcalc.auditing.report.trend import trend_section
from xlcalc.auditing.report.trial import trial_section
from xlcalc.core.calculator import Calculator
from xlcalc.reports.document import Section


def sections(audit: Audit, calculator: Calculator) -> list[Section]:
    found = [front_section(audit), *([trial_section(audit, audit.trial)] if audit.trial else [])]
    found += [indicators_section(audit), *run_section(audit), *group_sections(audit)]
    if loss := audit.loss:
        found += [trend_section(audit, loss, loss.trend)] if loss.trend and loss.trend.periods else []
        found += [
            *formula_sections(loss.formulas, calculator, audit.anonymised),
            procedures_section(audit, loss),
        ]
    return found
