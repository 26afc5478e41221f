"""Agreement, funnels, calibration and intervals, on plain arrays."""
