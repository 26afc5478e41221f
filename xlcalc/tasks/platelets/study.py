"""From a request to a model and its results."""

from functools import partial

import pandas as pd

from xlcalc.core.site import load_site
from xlcalc.fitting.results import Results
from xlcalc.fitting.task import Fit, Request
from xlcalc.fitting.typical import typical_patient
from xlcalc.models import Model
from xlcalc.reports.document import Section
from xlcalc.tasks.platelets.calculator import week
from xlcalc.tasks.platelets.calculator.ward import COMPACT_RISK, COMPACT_THRESHOLD
from xlcalc.tasks.platelets.fitting.conducting import COMPACT, MODEL, RULE, conduct, prepare
from xlcalc.tasks.platelets.fitting.features import as_typed
from xlcalc.tasks.platelets.fitting.recipes import arms
from xlcalc.tasks.platelets.fitting.stored import RISK
from xlcalc.tasks.platelets.forecast.totals import table_of
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import list_codes, read_events
from xlcalc.tasks.platelets.report import completed, summary_of

OPTIONS = {"family", "sensitivity", "time_budget", "trials", "resume", "list_codes"}
_KEPT = (
    ("AUCPR of the full model", MODEL, "aucpr"),
    ("AUCPR of the compact model", COMPACT, "aucpr"),
    ("AUCPR of the last count alone", RULE, "aucpr"),
    ("Sensitivity of the full model", MODEL, "sensitivity"),
    ("Sensitivity of the compact model", COMPACT, "sensitivity"),
    ("Specificity of the compact model", COMPACT, "specificity"),
)


def run(request: Request) -> Fit:
    codes = Codes().with_site(load_site(request.reading.get("site")))
    if request.list_codes:
        return listing(list_codes(request.source, codes, request.reading))
    searched = arms(request.family)
    study = conduct(prepare(read_events(request.source, codes, request.reading)), searched, request)
    summary, trained = summary_of(study), study.trained
    model = Model(
        task="platelets",
        family=f"{trained.developed.family.label}, with a compact logistic model",
        parts=(*trained.developed.form.parts, *trained.compact.parts),
        heads=(RISK, COMPACT_RISK),
        simulated=summary.simulated,
        facts=summary.about,
        validation={f"{label}, on the test patients": study.score(*which) for label, *which in _KEPT},
        extras={**study.stored.extras(), COMPACT_THRESHOLD: trained.thresholds[COMPACT]},
        limits=summary.limits,
    )
    typed = as_typed(study.prepared.features)
    example = typical_patient({one: typed[one.name] for one in week.INPUTS}, study.prepared.data.patients)
    return Fit(model, summary, example, partial(completed, study))


def listing(found: pd.DataFrame) -> Fit:
    lines = [
        f"  {row.setting:<18} {row.code:<12} {row.records:>9,} records  {row.name}"
        f"{f' [{row.unit}]' if row.unit else ''}{'  (in use)' if row.in_use else ''}"
        for row in found.itertuples()
    ]
    advice = (
        "Put the right ones under [platelets] in the site file, "
        'as count_codes = ["CODE"] and transfusion_codes = ["CODE"].'
    )
    none = "No code is named like platelets. Ask the laboratory."
    findings = ["Likely codes:" if lines else none, *lines, advice]
    named = found.rename(columns=lambda name: name.replace("_", " ").capitalize())
    section = Section("Codes", "Candidates for the site file", [table_of("Likely codes", named)])
    figures = {"codes": found.to_dict("records")}
    return Fit(None, Results(title="Platelet codes", findings=findings, sections=[section], figures=figures))
