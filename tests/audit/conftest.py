import numpy as np
import pytest

from validation.audit_cohorts import alike_surgeons


@pytest.fixture
def cases():
    """Surgeon 1 loses 70 g more. Surgeon 5 has 7 cases and Surgeon 6 has 2."""
    random = np.random.default_rng(5)
    table = alike_surgeons(random, [80, 90, 70, 60, 7, 2], [70, 0, 0, 0, 0, 0])
    fall = table["hb_pre_g_l"] - table["hb_post_g_l"]
    measured = (4 * fall + 50 * table["rbc_units"] + random.normal(0, 20, len(table))).clip(lower=5)
    return table.assign(measured_hb_loss_g=measured, visible_loss_ml=4 * measured)
