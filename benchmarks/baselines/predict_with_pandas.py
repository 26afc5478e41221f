"""Adding a pickled pipeline's predictions to a file. Usage: PIPELINE.pickle CASES.csv OUTPUT.csv"""

import pickle
import sys
from pathlib import Path

import pandas as pd

pipeline, cases = pickle.loads(Path(sys.argv[1]).read_bytes()), pd.read_csv(sys.argv[2])
cases.assign(predicted=pipeline.predict(cases)).to_csv(sys.argv[3], index=False)
