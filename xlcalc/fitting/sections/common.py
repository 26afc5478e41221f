"""Tables and charts for any model."""

from collections.abc import Mapping, Sequence

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.data import Data
from xlcalc.fitting.family import Settings
from xlcalc.fitting.preparing import Preparation
from xlcalc.fitting.procedure import Developed
from xlcalc.fitting.tuning import Tuning
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Series, Values
from xlcalc.stats.intervals import Figure

CONFIDENCE_NOTE = "In brackets, 95% confidence intervals, which allow for a patient's rows being alike."
CASE_COLOUR = "#8FA9C9"  # pale, so that lines show through a cloud of points

_MOST_ROWS = 40
_MOST_CORRELATED = 11
_MOST_BARS = 15
_MOST_COMPONENTS = 8


def cohort_table(data: Data) -> ReportTable:
    """The median and quartiles of each feature, or the share of its commonest level."""
    shown = data.features[:_MOST_ROWS]
    columns = [data.column(feature.name) for feature in shown]
    summaries = [_summary(values, feature.levels) for feature, values in zip(shown, columns, strict=True)]
    return ReportTable(
        f"The {len(data):,} cases of {data.patient_count:,} patients",
        [
            ReportColumn("Feature", [feature.title for feature in shown]),
            ReportColumn("Median (quartiles), or share", summaries),
            ReportColumn("Blank", [np.isnan(values).mean() for values in columns], 1, percent=True),
        ],
        f"The first {_MOST_ROWS} of {len(data.features):,} features."
        if len(data.features) > _MOST_ROWS
        else "",
    )


def _summary(values: Floats, levels: Sequence[str]) -> str:
    known = values[~np.isnan(values)]
    if not len(known):
        return "always blank"
    if levels:
        counts = np.bincount(known.astype(int))
        return f"{counts.max() / len(known):.0%} {('other', *levels)[counts.argmax()]}"
    if np.isin(known, (0, 1)).all():
        return f"{known.mean():.0%}"
    if not np.ptp(known):
        return f"always {figure(known[0])}"
    return median_with_quartiles(known)


def median_with_quartiles(values: Floats) -> str:
    lower, middle, upper = map(figure, np.nanquantile(values, [0.25, 0.5, 0.75]))
    return f"{middle} ({lower} to {upper})"


def correlation_table(data: Data, recipe: Preparation, outcome: str) -> ReportTable:
    """Of the outcome and the first few terms, as the models see them."""
    prepared = recipe.fit(data)
    labels = [outcome, *(term.label for term in prepared.terms[:_MOST_CORRELATED])]
    matrix = np.asarray(np.corrcoef([data.y, *prepared.unscaled(data.x).T[:_MOST_CORRELATED]]))
    numbered = [f"{number}. {label}" for number, label in enumerate(labels, start=1)]
    columns = [
        ReportColumn(str(n + 1), np.where(np.arange(len(row)) > n, row, np.nan), 2)
        for n, row in enumerate(matrix)
    ]
    return ReportTable("Pearson correlations", [ReportColumn("Term", numbered), *columns[:-1]])


def figure(value: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 9) + 0:.3g}"


def p_value(p: float) -> float | str:
    """For a column of three decimals."""
    return "<0.001" if p < 0.001 else p


def settings_text(settings: Settings) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())


def model_text(developed: Developed) -> str:
    """The family, with its settings."""
    settings = settings_text(developed.settings)
    return developed.family.label + (f" ({settings})" if settings else "")


def comparison_table(tuning: Tuning, loss_label: str, decimals: int = 3) -> ReportTable:
    trials, count = tuning.trials, len(tuning.splits)
    differences, errors = zip(*(trial.behind(tuning.best, tuning.data) for trial in trials), strict=True)
    verdicts = {t: f"dropped after fold {len(t.fitted)}" for t in trials if len(t.fitted) < count}
    losses = [np.nan if trial in verdicts else trial.loss for trial in trials]
    verdicts |= {tuning.best: "lowest", tuning.chosen: "chosen"}
    return ReportTable(
        f"Choosing the family, by {count}-fold cross-validation",
        [
            ReportColumn("Family", [trial.family.label for trial in trials]),
            ReportColumn(loss_label, losses, decimals),
            ReportColumn("Behind the best by", differences, decimals),
            ReportColumn("Standard error of that", errors, decimals),
            ReportColumn("Verdict", [verdicts.get(trial, "") for trial in trials]),
        ],
        "Simplest first. The choice is the simplest that is within one standard error of the best. "
        "A family is dropped once it has under one chance in ten of being chosen. "
        "These figures guided the choice, so they flatter it a little."
        + "".join(
            f" {trial.family.label}: {settings_text(trial.settings)}." for trial in trials if trial.settings
        ),
    )


def score_table(
    title: str,
    rows: Mapping[str, Mapping[str, Figure | float]],
    decimals: Mapping[str, int] | int = 3,
    percent: Sequence[str] = (),
    note: str = CONFIDENCE_NOTE,
    first: str = "Model",
) -> ReportTable:
    """A row for each model or group, and a column for each score. `percent` names the shares among them."""
    columns = [ReportColumn(first, list(rows))]
    for header in dict.fromkeys(header for scores in rows.values() for header in scores):
        places = decimals if isinstance(decimals, int) else decimals.get(header, 3)
        values = [scores.get(header, np.nan) for scores in rows.values()]
        columns.append(ReportColumn(header, values, 1 if header in percent else places, header in percent))
    return ReportTable(title, columns, note)


def importance_plot(names: Sequence[str], values: Values, axis: str, title: str = "The top features") -> Plot:
    top = np.argsort(-np.abs(values), kind="stable")[:_MOST_BARS]
    return Plot(
        title, "", axis, [Series("", [names[place] for place in top], np.asarray(values)[top], "bars")]
    )


def pca_items(data: Data, recipe: Preparation, share: float) -> list[Item]:
    """The scree plot, and the loadings of the components that hold `share` of the variance."""
    from sklearn.decomposition import PCA

    prepared = recipe.fit(data)
    pca = PCA().fit(prepared.transform(data.x))
    shares, loadings = pca.explained_variance_ratio_, pca.components_
    numbers, totals = np.arange(1, len(shares) + 1), np.cumsum(shares)
    kept = int(np.searchsorted(totals, share)) + 1
    scree = [Series("Each", numbers, 100 * shares), Series("Cumulative", numbers, 100 * totals)]
    columns = [
        ReportColumn(f"PC {n}", row, 2) for n, row in enumerate(loadings[: min(kept, _MOST_COMPONENTS)], 1)
    ]
    return [
        Plot("Scree plot", "Principal component", "Variance explained (%)", scree, y_range=(0, 100)),
        ReportTable(
            "Loadings",
            [ReportColumn("Feature", [term.label for term in prepared.terms]), *columns],
            f"{kept} of {len(shares)} components hold {share:.0%} of the standardised variance.",
        ),
    ]
