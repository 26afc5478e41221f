import logging
from pathlib import Path

import xlcalc
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import writing


def demo(folder: Path = Path("xlcalc-demo"), /) -> None:
    """Try it: a simulated cohort, its calculator workbook and its audit report.

    Parameters
    ----------
    folder
        Where to put the files. Their names all start with "simulated-".
    """
    from xlcalc.auditing import example as hospital

    if folder.is_file():
        raise XlcalcError(f"{folder} is a file. Name a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    cases, results = folder / "simulated-cases.csv", folder / "simulated-results.xlsx"
    book, report = folder / "simulated-workbook.xlsx", folder / "simulated-audit.xlsx"
    # Each step would describe the same columns again. `run` resets the level.
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    xlcalc.example("hb-loss", cases, seed=1)
    xlcalc.calc(cases, results)
    xlcalc.workbook("hb-loss", book, cases=cases)
    operations, labs, transfusions = hospital.list_paths(folder / "simulated-hospital.csv")
    with writing("example"):
        hospital.write(operations)
    start, end = hospital.LAST_QUARTER
    xlcalc.audit(
        operations,
        report,
        labs=labs,
        transfusions=transfusions,
        by="surgeon",
        adjust="procedure",
        start=start,
        end=end,
    )
    print("All of these are made from simulated cases, not patients:")
    print(f"  {book}  the calculator: open this first")
    print(f"  {report}     a hospital's quarterly report")
    print(f"  {results}   each case with its results")
    print(f"  {cases}      the cases, laid out as yours could be")
    print(f"  {operations}   that hospital's operations, with its lab and transfusion lists beside them")
