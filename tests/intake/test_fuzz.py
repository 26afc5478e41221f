"""Whatever is typed as a unit, a header or a site's reading gives a result or a message."""

from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlcalc
from xlcalc.core.errors import XlcalcError
from xlcalc.core.site import Site
from xlcalc.core.units import UNITS

MAN = {"sex": "M", "height_cm": 180, "weight_kg": 80, "hb_pre_g_l": 150, "hb_post_g_l": 120}
LOSS = pytest.approx(134.8, abs=0.05)

PIECES = ["Hb", "pre", "post", "POD", "1", "Größe", "weight", "EK", "in", *"()[]/_ #%=.\n\0", " #2"]
texts = st.lists(
    st.sampled_from(PIECES) | st.sampled_from([unit.symbol for unit in UNITS]) | st.text(max_size=3),
    max_size=6,
).map("".join)
values = st.recursive(
    texts | st.integers() | st.floats() | st.booleans() | st.dates() | st.times(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
PLACES = [
    *(
        (section, key)
        for section in ("columns", "units", "set", "codes")
        for key in ("sex", "hb_pre", "drain")
    ),
    *(("read", key) for key in ("sheet", "date_order", "decimal", "encoding")),
    *(("labs", key) for key in ("codes", "columns", "post_sample")),
]


@settings(max_examples=200)
@given(st.sampled_from(UNITS), texts)
def test_any_text_names_a_unit_of_the_same_family_or_none(unit, text):
    assert {unit.find(text), unit.named_in(text)} <= {None, *unit.convertible}
    with suppress(XlcalcError):
        assert unit.parse(text, "a quantity") == unit.find(text)


@given(st.sampled_from(UNITS), st.sampled_from(["Value ({})", "Value [{}]", "Value (in {})"]), st.booleans())
def test_a_unit_in_a_header_reads_back(unit, header, shouted):
    symbol = unit.symbol.upper() if shouted else unit.symbol
    assert unit.convertible[-1].named_in(header.format(symbol)) == unit


@settings(max_examples=150)
@given(st.lists(texts, min_size=1, max_size=3))
def test_further_empty_columns_change_nothing_whatever_their_headers(headers):
    table = pd.DataFrame([[*MAN.values(), *[None] * len(headers)]], columns=[*MAN, *headers])
    results = xlcalc.calc(table)
    assert results["hb_loss_g"].item() == LOSS


@settings(max_examples=150)
@given(st.sampled_from(list(MAN)), texts)
def test_any_header_gives_the_right_loss_or_none(column, header):
    with suppress(XlcalcError):
        results = xlcalc.calc(pd.DataFrame([MAN]).rename(columns={column: header}))
        assert results["status"].item() == "refused" or results["hb_loss_g"].item() == LOSS


@settings(max_examples=200)
@given(st.sampled_from(PLACES), values)
def test_any_reading_in_a_site_file_leaves_a_clear_file_as_it_is(place, value):
    section, key = place
    with suppress(XlcalcError):
        results = xlcalc.calc(pd.DataFrame([MAN]), site=Site({section: {key: value}}))
        assert results["hb_loss_g"].item() == LOSS
