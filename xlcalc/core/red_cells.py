"""What a red-cell product holds. A site may set each of these."""

from xlcalc.core.constants import Constant

_PAPER = "Hahn-Klimroth et al. 2021"
_DEFAULT = "xlcalc's default; set your blood bank's figure"

UNIT_HB = Constant("unit_hb_g", 50, "Hb in one red-cell unit", _PAPER, unit="g", limits=(20, 100), site=True)
UNIT_VOLUME = Constant(
    "unit_volume_ml", 280, "Volume of one red-cell unit", _DEFAULT, unit="mL", limits=(100, 600), site=True
)
SALVAGED_HCT = Constant(
    "salvaged_hct", 0.55, "Haematocrit of salvaged blood", _DEFAULT, unit="L/L", limits=(0.1, 0.9), site=True
)
RED_CELLS_PER_G = Constant(
    "red_cells_ml_per_g", 2.87, "Red-cell volume for 1 g of Hb", _PAPER, unit="mL", limits=(2, 4), site=True
)
