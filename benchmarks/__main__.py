"""`python -m benchmarks [NAME ...] [--all] [--write]` prints the tables, and can rewrite docs/speed.md."""

import argparse
import os
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import BRIEF_HEADER, SEED, measure

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
PAGE = Path(__file__).parents[1] / "docs" / "speed.md"


def put_in_page(lines):
    page = PAGE.read_text(encoding="utf-8")
    old = re.search(rf"^{re.escape(BRIEF_HEADER)}\n(\|.*\n)*", page, re.MULTILINE)
    PAGE.write_text(page.replace(old[0], "\n".join([BRIEF_HEADER, *lines, ""])), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--all", action="store_true", help="also the short jobs and the very large ones")
    parser.add_argument("--write", action="store_true", help="put the table in docs/speed.md")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark is called {', '.join(unknown)}")
    if options.write and options.names:
        parser.error("--write replaces the whole table, so it takes no names")
    os.environ["XLCALC_BENCH_SEED"] = str(SEED)
    print(f"Seed {SEED}")
    lines = []
    for name in options.names or NAMES:
        # A process each, so that none finds another's imports, caches or memory.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            lines += process.submit(measure, name, options.all).result()
    if options.write:
        put_in_page(lines)
