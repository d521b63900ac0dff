"""Checks Forge against the real agent CLIs, with a scripted model and no network.

    python3 -m bench.clis [--only CLI]... [--forge BIN] [--clis DIR]

Needs Linux on x86-64, root or user namespaces, cargo, git, ip, unshare, Node.js with npm, and
Python 3.11. It installs the CLIs in target/bench, prints a line for each check, and exits 1 if
one fails.
"""

import argparse
import sys
from pathlib import Path

from bench.clis import isolation, packages
from bench.supplies import build


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=packages.PACKAGES)
    parser.add_argument(
        "--forge", type=Path, metavar="BIN", help="a binary to check in place of a new build"
    )
    parser.add_argument(
        "--clis", type=Path, metavar="DIR", help="an npm prefix that holds the CLIs already"
    )
    args = parser.parse_args()

    forge = args.forge.resolve() if args.forge else build()
    passed = []
    for name in args.only or packages.PACKAGES:
        package = packages.PACKAGES[name]
        prefix = args.clis.resolve() if args.clis else package.install()
        programs = {"forge": forge, name: package.program(prefix)}
        if missing := [it for it in programs.values() if not it.is_file()]:
            parser.error(f"{missing[0]} does not exist")
        passed.append(isolation.check(name, package.installed(prefix), programs))
    return 0 if all(passed) else 1


sys.exit(main())
