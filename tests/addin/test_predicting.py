import pytest

from tests.addin.com_stand_in import ERRORS, MISSING
from xlcalc.core.site import user_site_path
from xlcalc.models import Affine, Model, save_model

HEADERS = ("case", "sex", "height_cm", "weight_kg", "hb_pre_g_l", "hb_post_g_l")
MAN = ("a", "M", 180.0, 80.0, 150.0, 120.0)


def save(path, intercept):
    heads = ("estimate", "low", "high")
    line = Affine(("hb_fall_g_l",), heads, [[3], [3], [3]], [intercept, intercept - 30, intercept + 40])
    model = Model(
        task="hb-loss",
        family="A made-up line",
        parts=(line,),
        heads=heads,
        simulated=True,
        validation={"Mean absolute error, g": 21.5},
        extras={"studied_range": [29, 233]},
    )
    save_model(model, path)
    return str(path)


def records(table):
    headers, *rows = table
    return [dict(zip(headers, row, strict=True)) for row in rows]


def test_a_model_over_a_table(call, tmp_path):
    table = (HEADERS, MAN, (None,) * 6, (*MAN[:5], ERRORS["#SPILL!"]), (*MAN[:5], 130.0))
    result = call("XC_PREDICT", save(tmp_path / "ours.xlmodel", 10), table)
    rows = records(result)
    assert [row["hb_loss_g"] for row in rows] == [100, "", "#VALUE!", 70]
    assert [row["status"] for row in rows] == ["ok", "", "refused", "ok"]
    assert (rows[0]["hb_loss_low_g"], rows[0]["hb_loss_high_g"]) == (70, 140)
    assert "SIMULATED" in result[0][-1] and "no transfusion is assumed" in result[0][-1]


def test_a_bare_name_is_beside_the_site_file_and_is_read_again_when_it_changes(call, write_site):
    write_site("")
    for intercept in (10, 20.5):
        save(user_site_path().with_name("ours.xlmodel"), intercept)
        assert records(call("XC_PREDICT", "ours.xlmodel", (HEADERS, MAN)))[0]["hb_loss_g"] == 90 + intercept


def test_a_calculator_with_the_users_own_headers_and_units(call):
    table = (("Weight (kg)", "Sex", "Height (cm)", "Hb pre", "Hb post"), (80.0, "M", 180.0, 15.0, 12.0))
    result = call("XC_PREDICT", "hb-loss", table, "g/dL")
    assert records(result)[0]["hb_loss_g"] == pytest.approx(134.7954)
    assert "Hb pre is read in g/dL" in result[0][-1]


def test_the_readers_doubts_reach_the_status(call, write_site):
    write_site('[columns]\nhb_post = "Hb POD3 (g/L)"')
    (row,) = records(call("XC_PREDICT", "hb-loss", ((*HEADERS[:5], "Hb POD3 (g/L)"), MAN)))
    assert row["status"] == "check" and "day 3" in list(row.values())[-1]


def test_a_citrate_alert_is_carried_down_a_table(call):
    headers = ("patient", "time", "total_ca_mmol_l", "systemic_ica_mmol_l", "post_filter_ica_mmol_l")
    checks = [
        ("A", "2026-03-01 08:00", 3.0, 1.0, 0.4),
        ("A", "2026-03-01 12:00", None, 1.1, 0.6),
        ("B", "2026-03-01 12:00", 2.2, 1.1, 0.6),
    ]
    rows = records(call("XC_PREDICT", "citrate", (headers, *checks)))
    assert [row["citrate_advice"] for row in rows] == ["review", "review", "increase"]


def test_rows_that_the_reader_would_join_are_refused(call):
    events = ((*MAN[:1], "before_arm_1", *MAN[1:5], None), ("a", "after_arm_1", *[None] * 4, 120.0))
    error, text = call("XC_PREDICT", "hb-loss", (("case", "redcap_event_name", *HEADERS[1:]), *events))
    assert error == "#VALUE!" and "several rows for one case" in text


def test_model_info(call, tmp_path):
    info = dict(call("XC_MODEL_INFO", save(tmp_path / "ours.xlmodel", 10)))
    assert info["Family"] == "A made-up line" and info["Mean absolute error, g"] == "21.5"
    assert "SIMULATED" in info["Caution"] and "Column hb_post_g_l" in info


@pytest.mark.parametrize(
    ("model", "table", "message"),
    [
        ("absent.xlmodel", (HEADERS, MAN), "Cannot read"),
        ("notes.txt", (HEADERS, MAN), "ending in .xlmodel"),
        ("//server.invalid/share/ours.xlmodel", (HEADERS, MAN), "network address"),
        ("hb-loss", (HEADERS,), "row of headers"),
        ("hb-loss", (HEADERS[:5], MAN[:5]), "hb_post"),
    ],
)
def test_what_cannot_be_used_is_an_error_with_its_reason(call, model, table, message):
    error, text = call("XC_PREDICT", model, table, MISSING)
    assert error == "#VALUE!" and message in text
