"""An audit's figures. Fields marked `PER_CASE` hold single cases, and serve charts only."""

from collections.abc import Mapping
from dataclasses import dataclass

from xlcalc.auditing.distributions import ByAnaemia, Distribution
from xlcalc.auditing.flow import CaseFlow, DataChecks
from xlcalc.auditing.formulas import Formulas
from xlcalc.auditing.indicators.settings import AuditSettings
from xlcalc.auditing.measures import BY_KEY
from xlcalc.auditing.outcomes import LossOutcome
from xlcalc.auditing.summaries import Summary
from xlcalc.auditing.trend import Trend
from xlcalc.auditing.trial import Trial
from xlcalc.auditing.usual_loss import UsualLoss
from xlcalc.stats.intervals import Figure

AS_BLOOD = "hb_balance_ml"  # the key of a trial's Hb balance as whole blood
ALL_UNITS = "_all_units"  # ends the key of a loss with red cells of unknown timing counted


@dataclass(frozen=True, kw_only=True)
class Loss:
    outcome: LossOutcome
    summary: Summary
    beside: Summary  # the published formula beside the Hb balance, or the Hb balance beside any other
    median: Figure
    ml_per_g: float  # of blood, at the cohort's mean Hb before surgery
    shares: Mapping[str, float]  # of the cases, as the calculator declares them
    formulas: Formulas
    trend: Trend | None
    procedures: tuple[UsualLoss, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit:
    hospital: str
    period: str
    previous_period: str
    model: str
    settings: AuditSettings
    by: str | None
    adjusted_for: dict[str, str]  # each column, with how it enters
    procedure_column: str | None
    simulated: bool
    anonymised: bool
    too_small: tuple[str, ...]  # the groups left out of an anonymised audit
    flow: CaseFlow
    checks: DataChecks
    warnings: tuple[str, ...]
    loss: Loss | None
    summaries: Mapping[str, Summary]  # the indicators, by key
    outcomes: tuple[Summary, ...]  # the user's others
    main: str  # the key of the first outcome
    not_computed: Mapping[str, str]  # each key with what it needs
    distributions: tuple[Distribution, ...]
    by_anaemia: tuple[ByAnaemia, ...]
    trial: Trial | None

    @property
    def measures(self) -> list[Summary]:
        """Everything on which a group may be flagged."""
        return [*([self.loss.summary] if self.loss else []), *self.outcomes, *self.summaries.values()]

    def target(self, summary: Summary) -> float | None:
        """The site's, on the scale of the summary's figures."""
        if summary.scale.key not in self.summaries:
            return None
        set_to = self.settings[BY_KEY[summary.scale.key].target]
        return set_to / (100 if summary.scale.kind == "share" else 1) or None
