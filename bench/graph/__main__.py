"""Measures `forge graph` against grimp, the TypeScript compiler and codegraph.

    python3 -m bench.graph [--only accuracy|speed] [--runs 5]

Needs Linux with user namespaces, cargo, git, npm, GNU time, and Python 3.11. All that it fetches
goes to target/bench. It prints Markdown, and exits 1 if a target is missed.
"""

import argparse
import sys

from bench.figure import Figure, report
from bench.graph import accuracy, speed
from bench.graph.fetch import prepare


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--runs", type=int, default=5, help="of each timed command")
    args = parser.parse_args()

    site = prepare()
    figures: list[Figure] = []
    if args.only != "speed":
        figures += accuracy.measure(site)
    if args.only != "accuracy":
        figures += speed.measure(site, args.runs)
    return report(figures)


sys.exit(main())
