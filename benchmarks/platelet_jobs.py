"""xlcalc's side of the platelet benchmarks. As a script: from an export to windows, features and targets."""

import sys

from xlcalc.tasks.platelets.fitting.cohort import paper_cohort
from xlcalc.tasks.platelets.fitting.features import make_features
from xlcalc.tasks.platelets.fitting.windows import make_windows, span_of, units_on_day3
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events


def to_windows(source, patients):
    events = read_events(source, Codes())
    windows = make_windows(events)
    features = make_features(events, windows)
    paper_cohort(events, windows, features, span_of(events).last)
    assert len(events.patients) == patients and units_on_day3(events, windows).any()
    print(f"{events.read:,} records, {len(windows):,} windows", file=sys.stderr)


if __name__ == "__main__":
    to_windows(sys.argv[1], int(sys.argv[2]))
