"""From a request to a model and its results."""

from xlcalc.core.site import load_site
from xlcalc.fitting.results import Results
from xlcalc.fitting.task import Fit, Request
from xlcalc.models import Model
from xlcalc.reports.document import Column, Section, Table
from xlcalc.tasks.platelets.calculator.ward import COMPACT_RISK, COMPACT_THRESHOLD
from xlcalc.tasks.platelets.fitting.conducting import COMPACT, MODEL, RULE, prepare, run_study
from xlcalc.tasks.platelets.fitting.recipes import arms
from xlcalc.tasks.platelets.fitting.stored import RISK
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import list_codes, read_events
from xlcalc.tasks.platelets.report import LIMITS, results_of

OPTIONS = {"family", "sensitivity", "time_budget", "trials", "resume", "list_codes"}


def run(request: Request) -> Fit:
    return listing(request) if request.list_codes else fit(request)


def _codes(request: Request) -> Codes:
    return Codes().with_site(load_site(request.reading.get("site")))


def fit(request: Request) -> Fit:
    searched = arms(request.family)
    study = run_study(
        prepare(read_events(request.source, _codes(request), request.reading)), searched, request
    )
    results = results_of(study, request.sensitivity)
    scores = results.figures["scores"]
    model = Model(
        task="platelets",
        family=f"{study.chosen.arm.family.label}, with a compact logistic model",
        parts=(*study.developed.form.parts, *study.compact.form.parts),
        heads=(RISK, COMPACT_RISK),
        simulated=study.prepared.events.simulated,
        facts=results.about,
        validation={
            f"{label}, on the test patients": scores[name][score].value
            for label, name, score in (
                ("AUCPR of the full model", MODEL, "aucpr"),
                ("AUCPR of the compact model", COMPACT, "aucpr"),
                ("AUCPR of the last count alone", RULE, "aucpr"),
                ("Sensitivity of the full model", MODEL, "sensitivity"),
                ("Sensitivity of the compact model", COMPACT, "sensitivity"),
                ("Specificity of the compact model", COMPACT, "specificity"),
            )
        },
        extras={**study.stored.extras(), COMPACT_THRESHOLD: study.compact_threshold},
        limits=LIMITS,
    )
    return Fit(model, results)


def listing(request: Request) -> Fit:
    found = list_codes(request.source, _codes(request), request.reading)
    lines = [
        f"  {row.setting:<18} {row.code:<12} {row.records:>9,} records  {row.name}"
        f"{f' [{row.unit}]' if row.unit else ''}{'  (in use)' if row.in_use else ''}"
        for row in found.itertuples()
    ]
    advice = (
        "Put the right ones under [platelets] in the site file, "
        'as count_codes = ["CODE"] and transfusion_codes = ["CODE"].'
    )
    findings = (
        ["Likely codes:", *lines, advice]
        if lines
        else [f"No code is named like platelets. Ask the laboratory. {advice}"]
    )
    columns = [
        Column(name.replace("_", " ").capitalize(), values.tolist(), 0 if name == "records" else None)
        for name, values in found.items()
    ]
    section = Section("Codes", "Candidates for the site file", [Table("Likely codes", columns)])
    figures = {"codes": found.to_dict("records")}
    return Fit(None, Results(title="Platelet codes", findings=findings, sections=[section], figures=figures))
