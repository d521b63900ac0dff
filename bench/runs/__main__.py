"""Measures what Forge adds to a run, with scripted agents that sleep.

    python3 -m bench.runs [--only CASE]...

Needs Linux, cargo, git, make, GNU time, and Python 3.11. It works in target/bench, prints
Markdown, and exits 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path

from bench.figure import Figure, report
from bench.runs import hook, overhead, reading, scheduling
from bench.supplies import build

CASES = {
    "dag": scheduling.dag,
    "queue": scheduling.queue,
    "django": overhead.django,
    "growth": overhead.growth,
    "idle": overhead.idle,
    "plans": reading.plans,
    "status": reading.status,
    "hook": hook.hook,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=CASES)
    parser.add_argument("--forge", type=Path, help="a binary to measure in place of a new build")
    args = parser.parse_args()

    forge = args.forge.resolve() if args.forge else build()
    figures: list[Figure] = []
    for case in args.only or CASES:
        print(f"measuring {case}", file=sys.stderr)
        figures += CASES[case](forge)
    return report(figures)


sys.exit(main())
