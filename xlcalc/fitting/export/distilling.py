"""Row-free forms of models that are made of training rows: kernel machines and nearest neighbours.

The estimator answers for made-up patients near the cohort, and a straight line plus random Fourier
features (Rahimi and Recht, 2007) is fitted to those answers. Nothing in the result belongs to one row.
"""

from typing import Any

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.export.linear import linear_regressor
from xlcalc.fitting.export.translation import Columns, Goal, Translation, as_fitted, link, response

WAVES = 160
_MADE_UP_ROWS = 2_400
_ROWS_PER_COLUMN = 20
_POOL = 800
_FREQUENCIES = (0.4, 3.0)  # in standard deviations of all the columns together
_JITTER = (0.1, 0.6)  # standard deviations
_PENALTY = 0.03


def support_vectors(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    is_a_line = estimator.kernel == "linear" and len(goal.names) == 1
    exact = is_a_line and (goal.score or not hasattr(estimator, "classes_"))
    (linear_regressor if exact else distilled)(translation, estimator, columns, goal)


def distilled(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    name = type(estimator).__name__
    translation.notes[f"{name} is made of training rows, so a smooth row-free form stands in for it."] = None
    columns = translation.looked_up(columns)
    matrix = translation.matrix(columns)
    if translation.fewest_patients == 1:
        answers = response(estimator, as_fitted(estimator, matrix), goal.score)
        translation.values.update(zip(goal.names, answers.T, strict=True))
        return
    random = np.random.default_rng(translation.seed)
    rows = _made_up(matrix, random)
    answers = response(estimator, as_fitted(estimator, rows), goal.score)
    centre, spread = rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), np.inf)
    standard = (rows - centre) / spread
    directions, phases = _best_waves(standard, answers, random)
    basis = np.hstack([standard, np.cos(standard @ directions.T + phases)])
    gives_odds = hasattr(estimator, "classes_") and not goal.score
    weights, bias = (_log_odds if gives_odds else _ridge)(basis, answers)
    scaled = [column.scaled(1 / s, -c / s) for column, c, s in zip(columns, centre, spread, strict=True)]
    waves = translation.affine(scaled, directions, phases, translation.numbered("wave", WAVES), "cos")
    translation.affine([*scaled, *waves], weights, bias, goal.names, link(goal) if gives_odds else "identity")


def _made_up(matrix: Floats, random: np.random.Generator) -> Floats:
    """Training rows moved at random. A column of two values keeps to them, but now and then changes."""
    count = max(_MADE_UP_ROWS, _ROWS_PER_COLUMN * matrix.shape[1])
    rows, others = matrix[random.integers(len(matrix), size=(2, count))]
    two_valued = ((matrix == matrix.min(axis=0)) | (matrix == matrix.max(axis=0))).all(axis=0)
    noise = random.normal(size=rows.shape) * matrix.std(axis=0) * random.uniform(*_JITTER, (count, 1))
    return np.where(two_valued, np.where(random.random(rows.shape) < 0.05, others, rows), rows + noise)


def _best_waves(standard: Floats, answers: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The directions and phases that explain most, from a larger random pool of mixed frequencies."""
    width = standard.shape[1]
    frequencies = np.geomspace(*_FREQUENCIES, _POOL)[:, None]
    directions = random.normal(size=(_POOL, width)) * frequencies / np.sqrt(width)
    phases = random.uniform(0, 2 * np.pi, _POOL)
    # Single precision is enough for choosing, and many times faster.
    pool = np.cos((standard @ directions.T + phases).astype(np.float32))
    line = np.linalg.qr(np.column_stack([np.ones(len(standard)), standard]))[0].astype(np.float32)
    pool -= line @ (line.T @ pool)
    chosen = _forward_selection(pool.T @ pool + _PENALTY * np.eye(_POOL), pool.T @ answers)
    return directions[chosen], phases[chosen]


def _forward_selection(gram: Floats, overlaps: Floats) -> list[int]:
    """Adds the column that most lowers the squared error, keeping a Cholesky factor of those chosen."""
    factor, unexplained = np.zeros((WAVES, len(gram))), gram.diagonal().copy()
    chosen: list[int] = []
    for count in range(WAVES):
        gains = np.square(overlaps).sum(axis=1) / np.maximum(unexplained, _PENALTY)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        length = np.sqrt(max(unexplained[best], _PENALTY))
        factor[count] = (gram[best] - factor[:count, best] @ factor[:count]) / length
        overlaps = overlaps - np.outer(factor[count], overlaps[best] / length)
        unexplained -= factor[count] ** 2
    return sorted(chosen)


def _ridge(basis: Floats, answers: Floats) -> tuple[Floats, Floats]:
    from sklearn.linear_model import Ridge

    fitted = Ridge(_PENALTY).fit(basis, answers)
    return fitted.coef_, fitted.intercept_


def _log_odds(basis: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Logistic regression in which each row counts for every class, by its probability."""
    from sklearn.linear_model import LogisticRegression

    shares = np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares
    count, classes = shares.shape
    fitted = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky").fit(
        np.tile(basis, (classes, 1)), np.repeat(np.arange(classes), count), shares.T.ravel().clip(1e-6)
    )
    return fitted.coef_, fitted.intercept_
