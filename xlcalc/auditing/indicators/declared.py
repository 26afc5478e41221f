"""Every indicator. An unreadable or impossible cell reaches these equations as a missing value."""

from xlcalc.auditing.indicators import inputs, thresholds
from xlcalc.auditing.indicators.indicator import Comparator, Indicator, Per
from xlcalc.auditing.indicators.inputs import FERRITIN, HB_BEFORE_EPISODE, RECORDED
from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, Operand, maximum, where
from xlcalc.core.quantities import HB_PRE, MALE, RBC_UNITS, RBC_UNITS_STAY, SEX
from xlcalc.core.steps import Step
from xlcalc.tasks.hb_loss.calculator.case import HB_POST, PREGNANT, SALVAGED

_NHSBT = "England, NHSBT audit 2023"
_STAY = "rbc_units_stay, or a transfusion list"
_BOTH_LISTS = "a lab list and a transfusion list, with times"


def _one_if(condition: Operand, known: Operand) -> Operand:
    return where(known.given, where(condition, 1, 0), MISSING)


def _or_none(wanted: Input) -> Operand:
    return where(RECORDED[wanted].equals(1), wanted.or_else(0), MISSING)


_ANAEMIA_HB = where(
    MALE,
    thresholds.ANAEMIA_MEN,
    where(PREGNANT.is_("yes"), thresholds.ANAEMIA_PREGNANT, thresholds.ANAEMIA_WOMEN),
)
ANAEMIC = Step("anaemic", _one_if(HB_PRE < _ANAEMIA_HB, HB_PRE + SEX), "Anaemic before surgery")
# Units between the samples are part of the stay, even where its total was left blank.
STAY_UNITS = Step("stay_units", maximum(_or_none(RBC_UNITS_STAY), RBC_UNITS.or_else(0)), "Units in the stay")
_IS_ANAEMIC = ANAEMIC.equals(1)
_LOW_AFTER = (
    (HB_POST < thresholds.BLEEDING_HB)
    | (inputs.HB_DISCHARGE < thresholds.BLEEDING_HB)
    | (inputs.HB_LOWEST_AFTER < thresholds.BLEEDING_HB)
)

INDICATORS = (
    Indicator(
        key="anaemia",
        label="Anaemic before surgery",
        numerator="Hb before surgery under {anaemia_men_g_l} g/L in men, {anaemia_women_g_l} in women "
        "and {anaemia_pregnant_g_l} in pregnancy",
        denominator="operations with that Hb and sex",
        source="WHO; MAPBM 21",
        better="lower",
        needs="hb_pre and sex",
        amount=ANAEMIC,
    ),
    Indicator(
        key="hb_under_130",
        label="Low Hb before surgery, either sex",
        numerator="Hb before surgery under {low_hb_g_l} g/L",
        denominator="operations with that Hb",
        source="MAPBM 1 and 22",
        better="lower",
        needs="hb_pre",
        amount=_one_if(HB_PRE < thresholds.LOW_HB, HB_PRE),
    ),
    Indicator(
        key="screened_in_time",
        label="Hb checked in time to treat",
        numerator="an Hb {screen_from_days} to {screen_to_days} days before surgery",
        denominator="planned operations",
        source="MAPBM 5",
        better="higher",
        needs="a lab list that reaches back before surgery",
        amount=_one_if(inputs.SCREENING_HB > 0, inputs.SCREENING_HB),
        among=~inputs.EMERGENCY.is_("yes"),
        timed=True,
    ),
    Indicator(
        key="iron_studies",
        label="Ferritin measured in anaemia",
        numerator="a ferritin before surgery",
        denominator="anaemic patients",
        source="MAPBM 6",
        better="higher",
        needs="ferritin, with hb_pre and sex",
        amount=_one_if(FERRITIN.given, _or_none(FERRITIN)),
        among=_IS_ANAEMIC,
        perhaps=~ANAEMIC.given,
    ),
    Indicator(
        key="iron_treated",
        label="Iron given for iron-deficiency anaemia",
        numerator="iron given before surgery",
        denominator="anaemic patients with a ferritin under {low_ferritin_ug_l} µg/L",
        source="NICE QS138, statement 1",
        better="higher",
        needs="iron_given and ferritin, with hb_pre and sex",
        amount=_one_if(inputs.IRON_GIVEN.is_("yes"), inputs.IRON_GIVEN),
        among=_IS_ANAEMIC & (FERRITIN < thresholds.LOW_FERRITIN),
        perhaps=(_IS_ANAEMIC & ~FERRITIN.given) | (~ANAEMIC.given & (FERRITIN < thresholds.LOW_FERRITIN)),
        comparator=Comparator(0.68, _NHSBT),
    ),
    Indicator(
        key="txa",
        label="Tranexamic acid given",
        numerator="tranexamic acid given",
        denominator="operations where that is recorded, among the site's procedures if it lists any",
        source="NICE QS138, statement 2; MAPBM 26",
        better="higher",
        needs="txa",
        amount=_one_if(inputs.TXA.is_("yes"), inputs.TXA),
        among=~inputs.TXA_EXPECTED.equals(0),
        comparator=Comparator(0.675, _NHSBT),
    ),
    Indicator(
        key="salvage",
        label="Salvaged blood returned",
        numerator="salvaged blood returned",
        denominator="operations where that is recorded",
        source="MAPBM 27",
        better="higher",
        needs="salvaged_ml",
        amount=_one_if(SALVAGED > 0, _or_none(SALVAGED)),
    ),
    Indicator(
        key="transfused",
        label="Transfused during the stay",
        numerator="any donor red cells during the stay",
        denominator="all operations",
        source="MAPBM 35",
        better="lower",
        needs=_STAY,
        amount=_one_if(STAY_UNITS > 0, STAY_UNITS),
    ),
    Indicator(
        key="units_per_100",
        label="Red-cell units per 100 operations",
        numerator="red-cell units during the stay, times 100",
        denominator="all operations",
        source="MAPBM 36",
        better="lower",
        needs=_STAY,
        amount=STAY_UNITS,
        kind="per 100",
    ),
    Indicator(
        key="restrictive",
        label="Transfusions begun under {restrictive_g_l} g/L",
        numerator="the last Hb in the {hb_before_hours} hours before was under {restrictive_g_l} g/L",
        denominator="episodes after surgery with such an Hb",
        source="MAPBM 30; the window is xlcalc's",
        better="higher",
        needs=_BOTH_LISTS,
        amount=_one_if(HB_BEFORE_EPISODE < thresholds.RESTRICTIVE_HB, HB_BEFORE_EPISODE),
        per=Per.EPISODE,
        timed=True,
    ),
    Indicator(
        key="hb_before_transfusion",
        label="Hb checked before transfusion",
        numerator="an Hb in the {hb_before_hours} hours before",
        denominator="episodes after surgery",
        source="After MPOG TRAN-01",
        better="higher",
        needs=_BOTH_LISTS,
        amount=_one_if(HB_BEFORE_EPISODE.given, inputs.EPISODE_UNITS),
        per=Per.EPISODE,
        timed=True,
        comparator=Comparator(0.9, "MPOG's target, for a shorter window"),
    ),
    Indicator(
        key="single_unit",
        label="Single-unit transfusions",
        numerator="episodes of one unit",
        denominator="episodes after surgery",
        source="MAPBM 32",
        better="higher",
        needs=_BOTH_LISTS,
        amount=_one_if(inputs.EPISODE_UNITS <= 1, inputs.EPISODE_UNITS),
        per=Per.EPISODE,
        timed=True,
    ),
    Indicator(
        key="rechecked",
        label="Hb rechecked after each unit",
        numerator="an Hb before the next unit or, after the last, within {recheck_hours} hours",
        denominator="units after surgery",
        source="NICE QS138, statement 3",
        better="higher",
        needs=_BOTH_LISTS,
        amount=inputs.UNIT_RECHECKED,
        per=Per.UNIT,
        timed=True,
        comparator=Comparator(0.636, f"{_NHSBT}, which also asks for a clinical review"),
    ),
    Indicator(
        key="overtransfused",
        label="Overtransfused",
        numerator="the first Hb within {hb_after_hours} hours after is {overtransfused_g_l} g/L or more",
        denominator="episodes after surgery with such an Hb",
        source="After MPOG TRAN-02",
        better="lower",
        needs=_BOTH_LISTS,
        amount=_one_if(inputs.HB_AFTER_EPISODE >= thresholds.OVERTRANSFUSED_HB, inputs.HB_AFTER_EPISODE),
        per=Per.EPISODE,
        timed=True,
    ),
    Indicator(
        key="major_bleeding",
        label="Major bleeding",
        numerator="an Hb under {major_bleeding_g_l} g/L after surgery, or any red cells",
        denominator="all operations",
        source="BIMS without its deaths: Roshanov, BJA 2021",
        better="lower",
        needs=f"hb_post and {_STAY}",
        amount=_one_if(_LOW_AFTER | (STAY_UNITS > 0), STAY_UNITS + _or_none(HB_POST)),
    ),
    Indicator(
        key="crossmatch_ratio",
        label="Units crossmatched per unit transfused",
        numerator="units crossmatched",
        denominator="units transfused",
        source="As commonly quoted",
        better="lower",
        needs=f"crossmatched_units and {_STAY}",
        amount=_or_none(inputs.CROSSMATCHED) + 0 * STAY_UNITS,
        weight=STAY_UNITS,
        kind="ratio",
        comparator=Comparator(2.5, "usual advice: under 2 to 2.5"),
    ),
)

# Shown only where the stay's red cells are unknown, and under its own name: it is a far lower rate.
BETWEEN_SAMPLES = Indicator(
    key="transfused_between_samples",
    label="Transfused between the two samples only",
    numerator="any donor red cells between the two Hb samples, which is less than the whole stay",
    denominator="all operations",
    source="xlcalc's stand-in for MAPBM 35",
    better="lower",
    needs="rbc_units",
    amount=_one_if(RBC_UNITS > 0, _or_none(RBC_UNITS)),
)
