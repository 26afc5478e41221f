"""A fitted scikit-learn model as unchecked cell formulas, written with openpyxl.

As a script, the order pipeline: PIPELINE.pickle CASES.csv BOOK.xlsx
"""

import pickle
import sys

import numpy as np
import openpyxl
from openpyxl.utils import get_column_letter as letter

from benchmarks.baselines.plain_workbook import fill_down, read


def write(estimator, x, target):
    """A linear model, forest or network, on features that are already imputed, coded and scaled."""
    book, first = openpyxl.Workbook(), x.shape[1] + 1
    if hasattr(estimator, "estimators_"):
        formulas = [_tree(tree.tree_) for tree in estimator.estimators_]
        formulas.append(f"AVERAGE({_span(first, len(formulas))})")
    elif hasattr(estimator, "coefs_"):
        formulas = _network(estimator, book.create_sheet("Weights"), first)
    else:
        terms = (f"{weight}*{letter(place)}#" for place, weight in enumerate(estimator.coef_, start=1))
        formulas = ["+".join([str(estimator.intercept_), *terms])]
    fill_down(book, x.tolist(), formulas)
    book.save(target)


def _span(first, count, row="#"):
    return f"{letter(first)}{row}:{letter(first + count - 1)}{row}"


def _tree(tree, node=0):
    if tree.feature[node] < 0:
        return str(tree.value[node].item())
    branches = (_tree(tree, children[node]) for children in (tree.children_left, tree.children_right))
    return f"IF({letter(tree.feature[node] + 1)}#<={tree.threshold[node]},{','.join(branches)})"


def _network(network, weights, first):
    formulas, start = [], 1
    for matrix, biases in zip(network.coefs_, network.intercepts_, strict=True):
        activation = "EXP({})" if matrix is network.coefs_[-1] else "MAX(0,{})"
        for unit, bias in zip(matrix.T, biases, strict=True):
            weights.append(unit.tolist())
            own = _span(1, len(unit), len(formulas) + 1)
            formulas.append(activation.format(f"{bias}+SUMPRODUCT({_span(start, len(unit))},Weights!{own})"))
        start += len(matrix)
    return formulas + [f"{letter(start + n)}#/SUM({_span(start, len(biases))})" for n in range(len(biases))]


def write_orders(pipeline, source, target):
    """Each category's weights are looked up."""
    book, ((_, levels, categories), (_, scaled, numbers), *_) = openpyxl.Workbook(), pipeline[0].transformers_
    table, weights = book.create_sheet("Weights"), iter(pipeline[-1].coef_.T.tolist())
    scores = [[str(bias)] for bias in pipeline[-1].intercept_]
    for place, known in enumerate(levels.categories_, start=1):
        top = table._current_row + 1
        for level in known:
            table.append([str(level), *next(weights)])
        area = f"Weights!$A${top}:$D${top + len(known) - 1}"
        for column, score in enumerate(scores, start=2):
            score.append(f"IFERROR(VLOOKUP({letter(place)}#,{area},{column},FALSE),0)")
    standard = np.transpose([scaled[0].statistics_, scaled[1].mean_, scaled[1].scale_])
    for place, (median, mean, scale) in enumerate(standard, start=len(categories) + 1):
        cell = f"{letter(place)}#"
        for score, weight in zip(scores, next(weights), strict=True):
            score.append(f'{weight / scale}*(IF({cell}="",{median},{cell})-{mean})')
    none, few, many, any_given = (f"{letter(len(categories) + len(numbers) + n)}#" for n in (1, 2, 3, 4))
    total = f"SUM({none}:{many})"
    formulas = [f"EXP({'+'.join(score)})" for score in scores]
    formulas += [f"1-{none}/{total}", f"{many}/{total}", f"(1.7*{few}+8*{many})/{total}"]
    formulas.append(f'IF({any_given}<0.02,"no sample",IF({any_given}<0.3,"type and screen","crossmatch"))')
    fill_down(book, read(source, [*categories, *numbers]), formulas)
    book.save(target)


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as file:
        write_orders(pickle.load(file), *sys.argv[2:])
