"""The Python side of the Excel functions, through xlwings' CallUDF. COM and Excel are not timed."""

import pickle
import sys
from functools import partial

import numpy as np
import openpyxl

import xlcalc
from benchmarks.baselines import order_pipeline, plain_workbook
from benchmarks.faked_pywin32 import windows_xlwings
from benchmarks.harness import SEED, XLCALC, Row, time_call, time_process
from tests.addin.com_stand_in import column
from tests.addin.test_lambdas import Scratch
from tests.engines import ironcalc_model
from tests.models import families
from xlcalc.addin.lambdas.workbook import write_functions_workbook
from xlcalc.addin.settings import UDF_MODULE
from xlcalc.core.plurals import counted
from xlcalc.tasks.bypass import example as bypass
from xlcalc.tasks.citrate import example as citrate
from xlcalc.tasks.hb_loss import example as hb_loss
from xlcalc.tasks.transfusion import example as transfusion

TITLE = "Excel functions"
PER_CELL, RANGES = "benchmarks.baselines.per_cell_udf", "benchmarks.baselines.range_udfs"
HB_LOSS_INPUTS = plain_workbook.SHEETS["hb-loss"][0]
CALCULATORS = {
    "HB_LOSS": (hb_loss.simulate, HB_LOSS_INPUTS, ()),
    "BYPASS": (bypass.simulate, ("weight_kg", "hb_pre_g_l", "prime_ml", "age"), ()),
    "CITRATE": (citrate.simulate, plain_workbook.SHEETS["citrate"][0], ("mmol/L",)),
}
_FIRST_CALL = """
import sys
from benchmarks.faked_pywin32 import windows_xlwings
with windows_xlwings() as server:
    assert server.CallUDF(*sys.argv[1:], ("M", 180.0, 80.0, 150.0, 120.0))[0] > 0
"""


def run(folder):
    with windows_xlwings() as server:
        yield from _against_filling_down(server, "HB_LOSS", 10_000)
    yield from _lambdas(folder, 1000)


def more(folder):
    with windows_xlwings() as server:
        yield from _against_filling_down(server, "HB_LOSS", 1, 100_000)
        yield from _against_filling_down(server, "BYPASS", 1, 10_000)
        yield from _against_filling_down(server, "CITRATE", 1, 10_000)
        yield from _against_range_functions(server, folder)
    yield from _lambdas(folder, 1)
    first, plain = _first_call(UDF_MODULE, "XC_HB_LOSS"), _first_call(PER_CELL, "HB_LOSS")
    yield Row("Start Python and make the first call", "Excel function", first, "a plain UDF", plain)
    ours = time_process(*XLCALC, "addin", "build", "-o", folder / "a.xlam", repeats=3)
    empty = (sys.executable, "-m", "xlwings.cli", "quickstart", "--addin")
    theirs = min(
        (time_process("env", "-C", folder, *empty, name) for name in "abc"), key=lambda one: one.seconds
    )
    yield Row("addin build", "command", ours, "xlwings quickstart: an empty add-in", theirs)


def _cells(table):
    """Rows as COM delivers them: floats, texts and None."""
    table = table.astype(dict.fromkeys(table.select_dtypes("number"), float)).astype(object)
    return tuple(map(tuple, table.where(table.notna(), None).to_numpy()))


def _ranges(table):
    return [column(*cells) for cells in zip(*_cells(table), strict=True)]


def _first_call(module, name):
    return time_process(sys.executable, "-c", _FIRST_CALL, module, name, repeats=3)


def _against_filling_down(server, name, *sizes):
    simulate, inputs, units = CALCULATORS[name]
    for rows in sizes:
        table = simulate(max(rows, 100), SEED)[list(inputs)][:rows]
        cases = [(*case, *units) for case in _cells(table)]
        ours = partial(server.CallUDF, UDF_MODULE, f"XC_{name}", (*_ranges(table), *units))

        def theirs(cases=cases):
            return [server.CallUDF(PER_CELL, name, case) for case in cases]

        expected = server.CallUDF(PER_CELL, name, cases[0])[0]
        np.testing.assert_allclose(np.array(ours(), object).flat[0], expected)
        job, plain = f"XC_{name}, {counted(rows, 'row')}", time_call(theirs, 1 if rows > 10_000 else 3)
        yield Row(job, "Excel function", time_call(ours, 5), "a plain UDF filled down", plain)


def _against_range_functions(server, folder):
    def row(name, size, own, plain, baseline):
        ours = partial(server.CallUDF, UDF_MODULE, f"XC_{name}", own)
        assert "#VALUE!" not in np.array(ours(), object).flat[:2], ours()
        theirs = time_call(partial(server.CallUDF, RANGES, name, plain))
        return Row(f"XC_{name}, {counted(size, 'row')}", "Excel function", time_call(ours), baseline, theirs)

    orders, forest, model = (folder / name for name in ("orders.pickle", "forest.pickle", "forest.xlmodel"))
    orders.write_bytes(pickle.dumps(order_pipeline.fit(transfusion.simulate(seed=SEED))))
    pipeline, table, loss = families.fitted("forest", 401, 100)
    forest.write_bytes(pickle.dumps(pipeline))
    xlcalc.export(pipeline, table.assign(loss=loss), model, outcome="loss")
    with_pipeline = "a UDF with a scikit-learn pipeline"
    for rows in (1, 10_000):
        cases, inputs = (
            transfusion.simulate(rows, SEED + 1),
            order_pipeline.CATEGORIES + order_pipeline.NUMBERS,
        )
        own = _ranges(cases[[*inputs[:6], "asa", "age", "sex", *inputs[9:]]])
        yield row("TRANSFUSION", rows, own, (str(orders), _cells(cases[inputs])), with_pipeline)
        cases = families.cohort(rows, SEED)[0]
        grid = (tuple(cases.columns), *_cells(cases))
        yield row("PREDICT", rows, (str(model), grid), (str(forest), grid), with_pipeline)
    for rows in (100, 10_000):
        cases = hb_loss.simulate(rows, SEED)
        pairs = _ranges(cases[["hb_pre_g_l", "hb_post_g_l"]])
        yield row("AGREEMENT", rows, pairs, pairs, "a UDF with SciPy")
        grouped = _ranges(cases[["measured_hb_loss_g", "surgeon", "procedure"]])
        yield row("BENCHMARK", rows, grouped, grouped, "a UDF with statsmodels")


def _lambdas(folder, rows):
    write_functions_workbook(folder / f"functions-{rows}.xlsx")
    names = openpyxl.load_workbook(folder / f"functions-{rows}.xlsx").defined_names
    cases, plain = _cells(hb_loss.simulate(rows, SEED)[list(HB_LOSS_INPUTS)]), openpyxl.Workbook()
    plain_workbook.fill_down(plain, cases, plain_workbook.SHEETS["hb-loss"][1][:4])
    plain.save(folder / "plain.xlsx")
    scratch = Scratch({name: defined.value for name, defined in names.items()}, folder)
    ranges = [scratch.column(place, cells) for place, cells in enumerate(zip(*cases, strict=True), 1)]
    ((loss,),), theirs = (
        scratch.spill(f"XCL_HB_LOSS({','.join(ranges)})"),
        ironcalc_model(folder / "plain.xlsx"),
    )
    timings = [time_call(model.evaluate, 2) for model in (scratch.model, theirs)]
    np.testing.assert_allclose(loss, theirs.get_cell_value(0, 1, 7))
    job = f"The LAMBDA XCL_HB_LOSS in IronCalc, {counted(rows, 'row')}"
    yield Row(job, "Excel function", timings[0], "plain formulas with no checks, filled down", timings[1])
