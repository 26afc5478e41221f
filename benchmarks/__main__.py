"""`python -m benchmarks [NAME ...] [--write]` prints the speed tables, and can put them in docs/speed.md."""

import argparse
import os
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import SEED, measure

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
PAGE = Path(__file__).parents[1] / "docs" / "speed.md"


def put_in_page(title, table):
    """In place of the table under that heading."""
    page, heading = PAGE.read_text(encoding="utf-8"), f"## {title}\n\n"
    old = re.search(rf"^{re.escape(heading)}(\|.*\n)*", page, re.MULTILINE)
    new = f"{heading}{table}\n"
    PAGE.write_text(page.replace(old[0], new) if old else f"{page}\n{new}", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--write", action="store_true", help="put the tables in docs/speed.md")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark is called {', '.join(unknown)}")
    os.environ["XLCALC_BENCH_SEED"] = str(SEED)
    print(f"Seed {SEED}")
    for name in options.names or NAMES:
        # A process each, so that none finds another's imports, caches or memory.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            title, table = process.submit(measure, name).result()
        if options.write:
            put_in_page(title, table)
