"""Where the real cohorts are. They are not part of the project."""

import os
from pathlib import Path

DATA = Path(os.environ.get("XLCALC_DATA", Path(__file__).parents[2] / "shared" / "data"))
