"""Made-up exports in the manner of real systems. The man loses 134.8 g and the woman 95.5 g."""

import pytest

AUDIT_SHEET = """Orthopaedic audit,,,,,,,,,,,,,

Hospital No,Gender,Date of Surgery,Height (m),Weight (kg),Admission Hb,Hb Day 1,Hb Day 3,EBL (mls),Drain,\
Blood Group,Units X-matched,Transfused (Y/N),Comments
RX1,Male,13/01/2025,1.80,80,150,120,115,minimal,yes,O+,0,N,not transfused
RX2,Female,14/01/2025,1.65,65,135,105,98,<100,no,A-,2,N,
"""
HOSPITAL_SYSTEM = """Fallnr.;Geschl.;OP-Datum;Größe;Gewicht;Hb präop. [g/dl];\
Hb am 1. postoperativen Tag [g/dl];Ery [/pl];\
Geschätzter Blutverlust [ml];EK intraop.;EK postop.;FFP;MAT [ml];Redon [ml];Blutgruppe;Bemerkung
4711;m;03.03.2025;180;80,0;15,0;12,0;4,8;ca. 300;0;0;0;-;350;A Rh+;
4712;w;03.03.2025;165;65;13,5;10,5;4,1;k. A.;keine;0;2;;250;0 Rh+;keine Transfusion postop
"""
RECORD_SYSTEM = """MRN,Patient Sex,Age at Surgery,Height (in),Weight (lbs),Preop HGB (g/dL),POD1 HGB,\
Preop RBC,EBL,Intraop PRBC Volume,Intraop FFP Volume,Crystalloid Volume,Blood Admin Y/N,Discharge Unit
E1,Male,67,70.866,176.37,15.0,12.0,4.9,300,,,1500,N,5 West
E2,Female,67,64.96,143.3,13.5,10.5,4.2,NULL,0,250,1500,N,5 West
"""
TRIAL = """id,arm,female,age,ht_cm,wt_kg,hb_bl,hb_d1,hb_d3,rbc_any,ebl
1,0,0,60,180,80,150,120,.,0,.
2,1,1,999,165,65,135,105,99,0,-99
"""
FROM_R = """"","sex","height","weight","hb.pre","hb.post","transfused","rbc_units","cellsaver"
"1","M",180,80,150,120,FALSE,0,FALSE
"2","F",165,65,135,105,FALSE,0,FALSE
"""


@pytest.mark.parametrize("text", [AUDIT_SHEET, HOSPITAL_SYSTEM, RECORD_SYSTEM, TRIAL, FROM_R])
def test_an_ordinary_export_is_read_with_no_question(calc, text_file, text):
    done = calc(text_file(text))
    assert done.losses == [134.8, 95.5] and [row["status"] for row in done.rows] == ["ok", "ok"]


def test_the_offer_for_the_stay_includes_theatre(calc, text_file):
    done = calc(text_file(HOSPITAL_SYSTEM.replace("keine;0", "keine;1")))
    assert '--column rbc_units_stay="EK intraop." --column rbc_units_stay="EK postop."' in done.err


def test_a_rough_major_bleed_is_not_passed_over(calc, text_file):
    assert calc(text_file(AUDIT_SHEET.replace("<100", ">2000"))).losses == [134.8, None]


def test_a_cell_saver_with_no_volume_is_asked_about(calc, text_file):
    assert "“cellsaver” may record blood" in calc(text_file(FROM_R.replace("0,FALSE", "0,TRUE"))).err
