"""What a reader must know about the data before acting on the report."""

from collections.abc import Iterator

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.indicators.declared import BETWEEN_SAMPLES
from xlcalc.auditing.operations import REPEATED, SAME_DAY, UNDATED
from xlcalc.auditing.summaries import INCOMPLETE, NO_DATA
from xlcalc.auditing.text.phrases import in_sentence, name_of, some
from xlcalc.reports.words import listed

_MANY_MISSING = 0.1


def cautions(audit: Audit) -> list[str]:
    """Those that bear on the first page, and so stand on it."""
    return [*_case_mix(audit), *_rows(audit), *_names(audit), *_missing(audit), *_red_cells(audit)]


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def _case_mix(audit: Audit) -> Iterator[str]:
    procedure = audit.procedure_column
    if audit.by and procedure not in (None, audit.by, *audit.adjusted_for):
        yield (
            f"The groups are NOT adjusted for {procedure}, so any difference may be case mix. "
            f"Add --adjust {procedure} before naming anyone."
        )


def _rows(audit: Audit) -> Iterator[str]:
    left_out, checks = audit.flow.left_out, audit.checks
    if REPEATED in left_out:
        yield f"Left out as repeated: {some(left_out[REPEATED], 'row')} identical to an earlier row."
    if SAME_DAY in left_out:
        yield (
            f"Left out because the same patient appears twice on one day: {some(left_out[SAME_DAY], 'row')}. "
            "Only the first row counts, so put that day's red cells in it."
        )
    if checks.namesakes != 0:
        yield (
            "The same patient number appears twice on one day with another sex, age or height: "
            f"{some(checks.namesakes, 'row')}. They were counted as different patients, so check them."
        )
    if checks.lookalikes != 0:
        yield _sentence(
            f"{some(checks.lookalikes, 'row')} repeat another in all but the case or patient number. They "
            "were counted: if they are duplicates, remove them, as they make differences look surer than "
            "they are."
        )
    if UNDATED in left_out:
        yield f"Left out for lack of a plausible date: {some(left_out[UNDATED], 'row')}."
    if checks.previous_in_part:
        held = any(one.previous for one in audit.measures)
        yield (
            f"The file holds {'only part' if held else 'none'} of the previous period, "
            f"{audit.previous_period}."
        )


def _names(audit: Audit) -> Iterator[str]:
    checks = audit.checks
    if checks.merged:
        spellings = [f"“{other}” as “{name}”" for name, others in checks.merged.items() for other in others]
        yield f"Different spellings were counted as one group: {listed(spellings)}."
    if checks.near_matches:
        pairs = [f"“{one}” with “{other}”" for one, other in checks.near_matches]
        yield (
            f"These names nearly match, and were kept apart: {listed(pairs)}. Correct the file if they are "
            "one."
        )
    if checks.no_group != 0:
        yield f"No {audit.by} is recorded for {some(checks.no_group, 'case')}. They count in the totals only."


def _missing(audit: Audit) -> Iterator[str]:
    flow, unjudged = audit.flow, dict[str, list[str]]()
    if audit.loss and flow.analysed < (1 - _MANY_MISSING) * flow.operations:
        yield (
            f"{1 - flow.analysed / flow.operations:.0%} of the operations have no blood loss, as an input is "
            "missing or was refused. They may differ from the rest."
        )
    for summary in audit.measures:
        for group in summary.compared:
            tally = summary.groups[group.group]
            is_loss = summary.scale.key not in audit.summaries
            if group.note == INCOMPLETE or (group.note == NO_DATA and is_loss):
                lacking = (
                    f", {tally.missing:,} of {tally.missing + group.n:,} missing or refused"
                    if tally.missing
                    else ""
                )
                unjudged.setdefault(group.group, []).append(in_sentence(name_of(audit, summary)) + lacking)
    if unjudged:
        names = [f"{name} ({own[0]}{'; and more' * (len(own) > 1)})" for name, own in unjudged.items()]
        yield f"Not judged, as their data is far less or more complete than the others': {listed(names)}."
    for key in ("txa", "iron_treated", "salvage"):
        own = audit.summaries[key].overall if key in audit.summaries else None
        if own and own.missing and own.numerator == own.denominator:
            yield (
                f"{audit.summaries[key].scale.label} is never recorded as no. A blank counts as missing, "
                "not as no."
            )


def _red_cells(audit: Audit) -> Iterator[str]:
    checks = audit.checks
    if BETWEEN_SAMPLES.key in audit.summaries:
        yield (
            f"The red cells{f' in “{checks.units_column}”' * bool(checks.units_column)} are only those "
            "given in theatre or between the two samples. The rate for the whole stay needs rbc_units_stay."
        )
    elif audit.settings.units_given:
        yield (
            f"The red cells are only those given {audit.settings.units_given}, so the stay's rate is higher."
        )
    if audit.loss and audit.loss.summary.all_units:
        yield (
            "Red cells are known for the whole stay only. Blood loss counts none of them, so it is too low. "
            "A group is flagged for loss only if counting all of them agrees."
        )
    if audit.loss and not checks.units_known:
        yield "No column gives red cells transfused, so none are assumed. Any transfusion hides loss."


def further_notes(audit: Audit) -> Iterator[str]:
    checks = audit.checks
    if checks.date_problem:
        yield f"The dates were not used. {checks.date_problem}"
    if checks.unreadable:
        columns = [f"{column} ({some(count, 'case')})" for column, count in checks.unreadable.items()]
        yield (
            "Unknown, unreadable or impossible, and so counted as missing: "
            f"{listed(columns, everything=True)}."
        )
    if checks.from_haematocrit != 0:
        yield (
            "The loss rests on haematocrits, for want of two Hb values, in "
            f"{some(checks.from_haematocrit, 'case')}."
        )
    if "major_bleeding" in audit.summaries and checks.no_later_hb != 0:
        yield (
            f"With no Hb after surgery, {some(checks.no_later_hb, 'case')} can show major bleeding only by "
            "transfusion."
        )
    if "screened_in_time" in audit.summaries and not checks.urgency_known:
        yield (
            "No column marks emergencies, so every operation counts as planned, and as one to screen in time."
        )
    if "transfused" in audit.summaries and checks.units_column and not audit.settings.units_given:
        yield f"“{checks.units_column}” was taken to hold all the red cells of the stay."
    if audit.not_computed:
        needs = [f"{key} (needs {needs})" for key, needs in audit.not_computed.items()]
        yield f"Could not be computed: {listed(needs)}."
    for label, share in audit.loss.shares.items() if audit.loss else ():
        yield f"{label}: {share:.0%} of cases."
