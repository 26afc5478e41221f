"""What the tests and validation/models.py both ask of an exported model."""

import json
import re
import zipfile
from collections import defaultdict

import numpy as np
import openpyxl
import pandas as pd

import xlcalc
from tests.models.families import cohort, fitted, outcome_for
from xlcalc.core.evaluate import evaluate_values
from xlcalc.models import Impute, Trees, predict
from xlcalc.models.as_calculator import calculator_for
from xlcalc.tasks.hb_loss.calculator.fitted import feature_values

HB_LOSS_NUMBERS = ["height_cm", "weight_kg", "hb_pre_g_l", "hb_post_g_l"]


def identifiers(numbers):
    return [f"MRN{73_914_001 + 7 * number}" for number in numbers]


def with_identifiers(table, outcome, start=0):
    return table.assign(patient=identifiers(range(start, start + len(table))), loss=outcome)


def exported(name, rows=200, trees=7):
    """The family's model, with an interval if it is a regression, and its training table."""
    pipeline, table, outcome = fitted(name, rows, trees)
    unseen, loss = cohort(150, seed=1)
    held_out = with_identifiers(unseen, outcome_for(len(getattr(pipeline, "classes_", ())), loss), rows)
    training = with_identifiers(table, outcome)
    return xlcalc.export(pipeline, training, outcome="loss", patient="patient", held_out=held_out), training


def typed(model, table):
    if model.task == "hb-loss":
        return {name: table[name].tolist() for name in ("sex", "age", *HB_LOSS_NUMBERS)}
    return {wanted.name: table[wanted.label].tolist() for wanted in model.inputs}


def _feature_values(model, table):
    cells = evaluate_values(calculator_for(model), typed(model, table)).cells
    if model.task == "hb-loss":
        return feature_values(cells)
    return {name: column.values for name, column in cells.items()}


def splits(model, table):
    """For each node that a row reaches: the trees, the node, and those rows."""
    values = _feature_values(model, table)
    for trees in (part for part in model.parts if isinstance(part, Trees)):
        read = list(predict(model.parts, values, trees.reads).values())
        pending = [(root, np.arange(len(table))) for root in trees.roots]
        while pending:
            node, rows = pending.pop()
            yield trees, node, rows
            if trees.feature[node] >= 0:
                left = read[trees.feature[node]][rows] <= trees.cut[node]
                pending += [(trees.left[node], rows[left]), (trees.right[node], rows[~left])]


def on_the_cuts(model, table, most):
    """Rows that reach a node and lie exactly on its cut, on the round number by it, and just past it."""
    header = {wanted.name: wanted.label for wanted in model.inputs if not wanted.choices}
    header = header or {name: name for name in ("age", *HB_LOSS_NUMBERS)}
    for part in (part for part in model.parts if isinstance(part, Impute)):
        header |= {
            given: header[read] for read, given in zip(part.reads, part.gives, strict=True) if read in header
        }
    found = {}
    for trees, node, rows in splits(model, table):
        name, cut = trees.reads[trees.feature[node]], trees.cut[node]
        if trees.feature[node] >= 0 and name in header and abs(cut) < 1e30:
            found.setdefault((header[name], cut), rows[0])
    chosen = list(found.items())[:: max(1, len(found) // most)][:most]
    rows = [
        {**table.iloc[row], column: value}
        for (column, cut), row in chosen
        for value in (
            cut,
            round(cut, 3),
            float(f"{cut + abs(cut) * 1e-7:.12g}"),
            float(f"{cut + abs(cut) * 1e-11:.12g}"),
        )
    ]
    return pd.DataFrame(rows, columns=table.columns)


def lines_of_workbook(path):
    """The numbers in each row and each column of every sheet, those inside formulas too."""
    lines = defaultdict(list)
    for stored in (True, False):
        book = openpyxl.load_workbook(path, read_only=True, data_only=stored)
        for sheet in book:
            for row, cells in enumerate(sheet.iter_rows(values_only=True)):
                for column, value in enumerate(cells):
                    if isinstance(value, str) or (stored and value is not None):
                        numbers = [float(text) for text in re.findall(r"(?<![\w$])-?\d+\.?\d*", str(value))]
                        lines[sheet.title, "row", row] += numbers
                        lines[sheet.title, "column", column] += numbers
        book.close()
    return list(lines.values())


def lines_of_file(text):
    """Each list of numbers in a model file."""
    return [json.loads(found) for found in re.findall(r"\[[-+\d.e, ]+\]", text)]


def rows_found(lines, numbers):
    """How many training rows stand side by side in a line, in any order, as typed or standardised."""
    numbers = numbers.dropna().to_numpy(float)
    width = numbers.shape[1]
    forms = (numbers, (numbers - numbers.mean(axis=0)) / numbers.std(axis=0))
    row_of = {tuple(sorted(row)): place for form in forms for place, row in enumerate(form.round(6).tolist())}
    found = set()
    for line in (np.round(line, 6).tolist() for line in lines):
        found.update(row_of.get(tuple(sorted(line[at : at + width]))) for at in range(len(line) - width + 1))
    return len(found - {None})


def identifiers_found(path, patients):
    """Anywhere in the file, with or without their letters."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            content = b" ".join(map(book.read, book.namelist())).decode()
    else:
        content = path.read_text()
    runs = set(re.findall(r"(?<![\d.])\d{8}(?!\d)", content))
    return len(runs & {patient.removeprefix("MRN") for patient in patients})
