"""Installing itself is tested in tests/windows."""

import sys

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="would install the add-in")
def test_elsewhere_install_points_to_the_other_routes_and_build_works(command, tmp_path):
    done = command("addin", "install")
    assert done.status == 2 and "addin lite" in done.err and "addin lambdas" in done.err
    assert command("addin", "build", "-o", tmp_path / "a.xlam").status == 0
    assert command("addin", "build", "-o", tmp_path / "a.xlsx").status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlam"]


def test_doctor_names_a_faulty_site_file(command, write_site):
    write_site("[bypass]\ntarget_hb_g_l = 7")
    done = command("addin", "doctor")
    assert done.status == 1 and "WRONG  Site file" in done.out and "target_hb_g_l" in done.out
