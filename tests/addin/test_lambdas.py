import re
import zipfile
from dataclasses import replace
from itertools import chain

import ironcalc
import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils import get_column_letter

from tests.addin import parity
from xlcalc.addin import examples
from xlcalc.addin.functions.generated import Kind, recipes
from xlcalc.addin.functions.listing import all_recipes
from xlcalc.addin.lambdas.definitions import as_lambda, define
from xlcalc.addin.lambdas.syntax import LambdaNames
from xlcalc.addin.lambdas.workbook import write_functions_workbook
from xlcalc.core.constants import Table
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import maximum, minimum, normal_cdf, rounded, tanh, where
from xlcalc.core.site import parse_site
from xlcalc.core.steps import Block, Check, Output, Step
from xlcalc.core.units import ML
from xlcalc.sheets.limits import check_formula

RECIPES = [as_lambda(recipe, parity.SITE) for recipe in all_recipes()]
# Every other function that the LAMBDAs use is newer than Excel 2007, and needs _xlfn. in a file.
CLASSIC = """
ABS AND CHOOSE COLUMNS COS COUNT EXP FALSE IF IFERROR INDEX INT ISBLANK ISLOGICAL ISNUMBER ISTEXT LN LOWER
MATCH MAX MIN NA NOT OR ROUND ROWS SMALL SQRT SUBSTITUTE SUM SUMPRODUCT TANH TRANSPOSE TRIM TRUE
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("lambdas") / "functions.xlsx"
    write_functions_workbook(path, parity.SITE)
    return path


class Scratch:
    """An empty sheet with the names of a workbook. Inputs go from column A, and a result from column BA."""

    def __init__(self, formulas, folder):
        with xlsxwriter.Workbook(folder / "scratch.xlsx") as book:
            for name, formula in formulas.items():
                book.define_name(name, formula)
        self.model = ironcalc.load_from_xlsx(str(folder / "scratch.xlsx"), "en", "UTC", "en")

    def column(self, number, cells):
        for row, cell in enumerate(cells, start=1):
            place = (0, row, number)
            if cell is None:
                self.model.clear_cell_contents(*place)
            elif isinstance(cell, bool):
                self.model.update_cell_with_bool(*place, cell)
            elif cell == "#DIV/0!":
                self.model.update_cell_with_formula(*place, "=1/0")
            elif isinstance(cell, str):
                self.model.update_cell_with_text(*place, cell)
            else:
                self.model.update_cell_with_number(*place, float(cell))
        return f"{get_column_letter(number)}1:{get_column_letter(number)}{len(cells)}"

    def spill(self, formula, rows=1, columns=1):
        self.model.update_cell_with_formula(0, 1, 53, f"={formula}")
        self.model.evaluate()
        value = self.model.get_cell_value
        return [[value(0, 1 + row, 53 + column) for column in range(columns)] for row in range(rows)]


@pytest.fixture(scope="module")
def formulas(path):
    return {name: defined.value for name, defined in openpyxl.load_workbook(path).defined_names.items()}


@pytest.fixture(scope="module")
def scratch(formulas, path):
    return Scratch(formulas, path.parent)


def alone(name, site_text, folder):
    names = LambdaNames()
    define(names, next(recipe for recipe in RECIPES if recipe.name == name), parse_site(site_text))
    return Scratch(names.formulas, folder)


def over_cases(scratch, recipe, columns):
    ranges = {name: [scratch.column(place, cells)] for place, (name, cells) in enumerate(columns.items(), 1)}
    values = examples.arguments(recipe, ranges, parity.SITE)
    texts = (value[0] if isinstance(value, list) else f'"{value or ""}"' for value in values)
    rows = len(next(iter(columns.values()))) + recipe.headed
    return scratch.spill(f"XCL_{recipe.name}({','.join(texts)})", rows, len(recipe.headers))


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_each_lambda_matches_python(scratch, recipe):
    columns = parity.cases(recipe, 24)
    parity.assert_matches_python(recipe, columns, over_cases(scratch, recipe, columns))


def test_the_comparison_notices_a_wrong_constant(tmp_path):
    columns, other = (
        parity.cases(RECIPES[0], 24),
        alone("HB_LOSS", "[hb-loss]\nunit_hb_g = 55.000001", tmp_path),
    )
    with pytest.raises(AssertionError):
        parity.assert_matches_python(RECIPES[0], columns, over_cases(other, RECIPES[0], columns))


def test_stored_example_results_are_what_the_lambdas_give(path):
    model = ironcalc.load_from_xlsx(str(path), "en", "UTC", "en")
    model.evaluate()
    for place, sheet in enumerate(openpyxl.load_workbook(path, data_only=True)):
        for cell in (cell for row in sheet.iter_rows(min_col=4) for cell in row if cell.value is not None):
            assert model.get_cell_value(place, cell.row, cell.column) == pytest.approx(cell.value)
    cells = (cell for sheet in openpyxl.load_workbook(path) for cell in sheet["D"] if cell.data_type == "f")
    shown = {re.search(r"XCL_(\w+)", cell.value.text)[1] for cell in cells}
    assert shown == {recipe.name for recipe in RECIPES}


def test_every_example_has_the_dynamic_array_mark(path):
    with zipfile.ZipFile(path) as parts:
        sheets = "".join(parts.read(n).decode() for n in parts.namelist() if n.startswith("xl/worksheets/s"))
        assert 'fDynamic="1"' in parts.read("xl/metadata.xml").decode()
    calling = re.findall(r"<c ([^>]*)><f([^>]*)>[^<]*XCL_", sheets)
    assert len(calling) == sheets.count("</f>") > len(RECIPES)
    assert all('cm="1"' in cell and 't="array"' in formula for cell, formula in calling)


def own_lambdas(calculator, folder):
    names, recipe = LambdaNames(), next(recipe for recipe in recipes(calculator) if recipe.kind is Kind.ALL)
    define(names, recipe, parity.SITE)
    for name, formula in names.formulas.items():
        check_formula(formula, name)
    return Scratch(names.formulas, folder), recipe


def test_a_calculator_ten_times_as_large_keeps_within_excels_limits(tmp_path):
    extra = [Input(f"extra_volume_{n}", f"Volume {n}", ML, (0, 100), blank=Blank.OPTIONAL) for n in range(30)]
    base = RECIPES[0].calculator
    step = base.headline[0]
    for n in range(400):
        step = Step(f"a_step_with_a_long_name_{n}", maximum(step * 1.001, extra[n % 30].or_else(n / 4)))
    long = Output("long_sum", sum((minimum(step, n) * 1.234567 for n in range(300)), step) / 1000)
    checks = [Check(f"over_{n}", step > 100 + n, f"The last step is over {100 + n}.") for n in range(200)]
    large = replace(
        base, inputs=(*base.inputs, *extra), outputs=(*base.outputs, long), checks=(*base.checks, *checks)
    )
    scratch, recipe = own_lambdas(large, tmp_path)
    columns = parity.cases(recipe, 12)
    parity.assert_matches_python(recipe, columns, over_cases(scratch, recipe, columns))


def test_operations_that_go_case_by_case(tmp_path):
    base = RECIPES[0].calculator
    weight, age = base.input("weight"), base.input("age")
    block = Block([Step("tenth", weight / 10), Step("years", age.or_else(7) + 0), Step("three", 3)])
    table = Table("weights", [[1, 2, 4], [5, 6, 7]], "", "", headers=("a", "b", "c"))
    values = {
        "dot": block.dot(table.row(0)),
        "middle": block.ranked(2),
        "curve": tanh(age / 50) + rounded(weight, 1) + normal_cdf(weight / 100),
        "guarded": where(weight > 70, table.pick("b", where(weight > 70, 2, 0)), -1),
    }
    outputs = (*base.outputs, *(Output(name, value) for name, value in values.items()))
    scratch, recipe = own_lambdas(replace(base, outputs=outputs), tmp_path)
    columns = parity.cases(recipe, 24)
    parity.assert_matches_python(recipe, columns, over_cases(scratch, recipe, columns))


def test_a_deleted_part_gives_errors_and_no_number(tmp_path):
    names = LambdaNames()
    define(names, RECIPES[0], parity.SITE)
    call = 'XCL_HB_LOSS({"M";"F"},180,80,150,100,"g/L",45,30,50,"no",24,2,,300)'
    whole = Scratch(names.formulas, tmp_path).spill(call, 2, 3)
    for deleted in names.formulas:
        others = {name: formula for name, formula in names.formulas.items() if name != deleted}
        found = Scratch(others, tmp_path).spill(call, 2, 3)
        for cell, right in zip(chain(*found), chain(*whole), strict=True):
            assert cell == right or not isinstance(cell, float), deleted


def test_ranges(scratch):
    weights, man = scratch.column(1, [80, None, "80"]), pytest.approx(5319.1, abs=0.05)
    assert scratch.spill(f'XCL_NADLER("M",180,{weights})', 3) == [[man], [""], ["#VALUE!"]]
    assert scratch.spill('XCL_NADLER("M",{180,18},80)', 1, 2) == [[man, "#VALUE!"]]
    assert scratch.spill('XCL_HB_LOSS_ALL("M",{180,18},80,150,120)', 1, 3)[0][::2] == [
        "blood_volume_ml",
        "#VALUE!",
    ]
    for heights in ("{180;180}", "{180,180,180}", "B:B"):
        assert scratch.spill(f'XCL_NADLER("M",{heights},{weights})') == [["#VALUE!"]]
    assert "whole column" in scratch.spill("XCL_NOTES(A:A,B:B,C:C,D:D,E:E)")[0][0]


@pytest.mark.parametrize(
    ("arguments", "works"),
    [
        ('180,80,15,12,"g/dL"', True),
        ('1.8,80/0.45359237,15,120," G/DL; lb , m, hb_post = g/L"', True),
        ('180,80,150,120,""', True),
        ('180,80,150,120,"stone"', False),
        ('180,80,150,120,"*"', False),
        ('180,80,150,120,"g/L, g/dL"', False),
        ("180,80,150,120,45", False),
    ],
)
def test_units(scratch, arguments, works):
    expected = pytest.approx(134.7954, abs=1e-9) if works else "#VALUE!"
    assert scratch.spill(f'XCL_HB_LOSS_VALUE("M",{arguments})') == [[expected]]


def test_units_that_may_not_be_assumed(scratch, tmp_path):
    assert scratch.spill("XCL_CALCIUM_RATIO(2.2,1.1)") == [["#VALUE!"]]
    assert scratch.spill('XCL_CALCIUM_RATIO("n/a",1.1,,"mmol/L")') == [["#N/A"]]
    pounds = alone("NADLER", '[units]\nweight = "lb"', tmp_path)
    assert pounds.spill('XCL_NADLER("M",180,80)') == [["#VALUE!"]]
    assert pounds.spill('XCL_NADLER("M",180,80/0.45359237,"site")') == [[pytest.approx(5319.1, abs=0.05)]]


def unprefixed(formula):
    """What Excel would not know in a file, though IronCalc would."""
    code = re.sub(r'"(?:[^"]|"")*"|#VALUE!', "", formula)
    words = set(re.findall(r"(?<![\w.])[A-Za-z_][\w.]*", code))
    return {
        w for w in words - set(CLASSIC.split()) if not w.startswith(("_xlfn.", "_xlpm.", "_xlop.", "XCP_"))
    }


def test_every_name_is_stored_as_excel_needs_it(formulas):
    assert unprefixed("_xlfn.LAMBDA(x,LET(_xlpm.y,1,2))") == {"x", "LET"}
    for name, formula in formulas.items():
        assert name.startswith(("XCL_", "XCP_")) and formula.startswith("_xlfn.LAMBDA(")
        assert not unprefixed(formula), name
        assert re.fullmatch(r"_xlfn\.LAMBDA\((_xl(pm|op)\.\w+,)*((?!_xlop).)*", formula), name


def test_a_long_list_is_split_over_names():
    names = LambdaNames()
    names.array("long", [f"procedure {number}" for number in range(2000)])
    assert len(names.formulas) > 2 and max(map(len, names.formulas.values())) <= 8192
    assert sum(formula.count("procedure") for formula in names.formulas.values()) == 2000


def test_the_same_bytes_each_time(path, tmp_path):
    write_functions_workbook(tmp_path / "again.xlsx", parity.SITE)
    assert (tmp_path / "again.xlsx").read_bytes() == path.read_bytes()
