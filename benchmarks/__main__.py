"""`python -m benchmarks [NAME ...]` prints the speed table, from every `bench_NAME.py` by default."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import HEADER, SEED, print_rows

if __name__ == "__main__":
    every = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    print(f"Seed {SEED}\n\n{HEADER}")
    for name in sys.argv[1:] or every:
        print_rows(import_module(f"benchmarks.bench_{name}").run)
