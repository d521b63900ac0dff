"""Times Forge and codegraph in turn, each on its own checkout of Django."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.figure import Figure
from bench.graph.fetch import CODEGRAPH, Site, checkout
from bench.supplies import WORK

EDITED = "django/db/models/query.py"
ASKED = "get_object_or_404"
MOST_MEGABYTES = 300


@dataclass(frozen=True)
class Tool:
    folder: Path
    store: str
    cold: list[str | Path]
    again: list[str | Path]
    query: list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure(site: Site, runs: int) -> list[Figure]:
    build: list[str | Path] = [site.forge, "graph", "build"]
    forge = Tool(
        checkout(site.django, "django"),
        ".git/forge/graph",
        cold=build,
        again=build,
        query=[site.forge, "graph", "impact", ASKED],
    )
    peer = Tool(
        checkout(site.django, "django-peer"),
        ".codegraph",
        cold=[site.codegraph, "init", "--yes"],
        again=[site.codegraph, "sync"],
        query=[site.codegraph, "impact", ASKED],
    )

    def both(case: str, factor: int, step: Callable[[Tool], Cost]) -> tuple[Figure, Cost, Cost]:
        print(f"timing: {case}", file=sys.stderr)
        pairs = [(step(forge), step(peer)) for _ in range(runs)]
        ours, theirs = (
            Cost(median(it.seconds for it in side), max(it.megabytes for it in side))
            for side in zip(*pairs, strict=True)
        )
        ratio = theirs.seconds / ours.seconds
        against = f"{theirs.seconds:.2f} s, codegraph {CODEGRAPH}"
        result = f"{ours.seconds:.3f} s, {ratio:.1f} times faster"
        return Figure(case, against, result, f"{factor} times", ratio >= factor), ours, theirs

    first, ours, theirs = both("Django, cold build", 12, cold)
    return [
        first,
        Figure(
            "Its peak memory",
            f"{theirs.megabytes:.0f} MB",
            f"{ours.megabytes:.0f} MB",
            f"under {MOST_MEGABYTES} MB",
            ours.megabytes < MOST_MEGABYTES,
        ),
        Figure("codegraph's edges into `tests/`", str(peer_edges_into_tests(peer)), "", "", True),
        both("Rebuild after one edit", 10, after_edit)[0],
        both("Rebuild with no edit", 10, lambda tool: timed(tool.again, tool.folder))[0],
        both("One query", 5, lambda tool: timed(tool.query, tool.folder))[0],
    ]


def cold(tool: Tool) -> Cost:
    shutil.rmtree(tool.folder / tool.store, ignore_errors=True)
    return timed(tool.cold, tool.folder)


def after_edit(tool: Tool) -> Cost:
    with (tool.folder / EDITED).open("a") as file:
        file.write(f"\n\ndef added_{file.tell()}():\n    return QuerySet()\n")
    return timed(tool.again, tool.folder)


def timed(command: list[str | Path], folder: Path) -> Cost:
    """With no network, no telemetry and an empty home. The memory is its largest process's."""
    home = WORK / "home"
    home.mkdir(exist_ok=True)
    quiet = {"DO_NOT_TRACK": "1", "CODEGRAPH_TELEMETRY": "0", "CODEGRAPH_NO_DAEMON": "1"}
    memory = WORK / "memory"
    os.sync()
    start = time.perf_counter()
    subprocess.run(
        ["unshare", "--map-root-user", "--net", "time", "--format=%M", "-o", memory, *command],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(home), **quiet},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )
    return Cost(time.perf_counter() - start, int(memory.read_text()) * 1024 / 1e6)


def peer_edges_into_tests(peer: Tool) -> int:
    query = """
        select count(*) from edges
        join nodes as a on a.id = edges.source join nodes as b on b.id = edges.target
        where a.file_path like 'django/%' and b.file_path like 'tests/%'
    """
    with closing(sqlite3.connect(peer.folder / peer.store / "codegraph.db")) as database:
        return int(database.execute(query).fetchone()[0])
