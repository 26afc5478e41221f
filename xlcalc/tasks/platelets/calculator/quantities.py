"""What the platelet forecast is about, for the fit, the forecast and the ward's workbook alike."""

WINDOW_DAYS = 7
DAYS_AHEAD = 3
COUNT_LIMITS = (0, 3000)  # 10^9/L
MOST_UNITS = 20  # in one record, or on one day
NORMAL_RANGE = (150, 400)
CITATION = (
    "Engelke et al., Predicting individual patient platelet demand in a large tertiary care hospital "
    "using machine learning, Transfus Med Hemother 2023, doi 10.1159/000528428"
)
