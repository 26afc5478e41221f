"""Each calculator's standalone workbook: writing, verifying, opening and recalculating it."""

import pickle
from itertools import islice

import xlcalc
from benchmarks.baselines import order_pipeline
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from tests.engines import ironcalc_model
from xlcalc.tasks.transfusion import example as transfusion

TITLE = "Calculator workbooks"
PLAIN = "unchecked formulas"
SIZES = {"hb-loss": (10, 1000, 5000), "transfusion": (10, 500), "bypass": (10, 1000), "citrate": (10, 1000)}
# LibreOffice otherwise keeps the stored values.
_ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item></oor:items>"""


def in_libreoffice(book):
    """Starts LibreOffice, which opens the workbook, recalculates it and saves its first sheet as text."""
    settings = book.parent / "profile" / "user" / "registrymodifications.xcu"
    if not settings.exists():
        settings.parent.mkdir(parents=True)
        settings.write_text(_ALWAYS_RECALCULATE)
    options = (f"-env:UserInstallation={settings.parents[1].as_uri()}", "--headless", "--convert-to", "csv")
    return time_process("soffice", *options, "--outdir", book.parent / "out", book, repeats=2)


def workbook_rows(folder, name, rows):
    """Writing, for hb-loss verifying, then recalculating in IronCalc and in LibreOffice."""
    book, plain, job = folder / f"{name}-{rows}.xlsx", folder / "plain.xlsx", f"{name}, {rows:,} cases"
    writer = (*script("plain_workbook"), "write", name)
    if name == "transfusion":
        pipeline = folder / "pipeline.pickle"
        pipeline.write_bytes(pickle.dumps(order_pipeline.fit(transfusion.simulate(seed=SEED))))
        writer = (*script("plain_model_workbook"), pipeline)
    cases = xlcalc.example(name, folder / f"{name}-{rows}.csv", rows=rows, seed=SEED)
    ours = time_process(*XLCALC, "workbook", name, "-o", book, "--cases", cases, "--rows", rows, repeats=2)
    theirs = time_process(*writer, cases, plain, repeats=2)
    yield Row(f"Write a workbook: {job}", "command", ours, f"openpyxl, {PLAIN}", theirs)
    if name == "hb-loss":
        ours = time_process(*XLCALC, "verify", book, repeats=2)
        theirs = time_process(*script("plain_workbook"), "compare", book, book)
        yield Row(f"Verify a workbook: {job}", "command", ours, "openpyxl, against the original", theirs)
    yield from recalculation_rows(job, book, plain)


def recalculation_rows(job, book, plain):
    ours, theirs = map(in_libreoffice, (book, plain))
    yield Row(f"Open and recalculate in LibreOffice: {job}", "workbook", ours, PLAIN, theirs)
    ours, theirs = (time_call(ironcalc_model(path).evaluate, 2) for path in (book, plain))
    yield Row(f"Recalculate in IronCalc: {job}", "workbook", ours, PLAIN, theirs)


def run(folder):
    yield from islice(workbook_rows(folder, "hb-loss", 1000), 3)


def more(folder):
    for name, sizes in SIZES.items():
        for rows in sizes:
            yield from workbook_rows(folder, name, rows)
