"""Times the telemetry report and the memory search on generated logs.

python3 -m bench.records

Needs cargo, git and GNU time. It prints Markdown, and exits 1 if a target is missed.
"""

import itertools
import json
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.supplies import build

FORGE = build()
RUNS = 5
RANDOM = random.Random(1)
WORDS = [
    "".join(RANDOM.choices(string.ascii_lowercase, k=RANDOM.randint(3, 9))) for _ in range(20_000)
]
# The nth word is used a nth as often as the first, as in prose.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(count: int) -> list[str]:
    return RANDOM.choices(WORDS, cum_weights=WEIGHTS, k=count)


def recent() -> str:
    return f"{datetime.now(UTC) - timedelta(seconds=RANDOM.randrange(86_400 * 20)):%FT%TZ}"


def line(value: object) -> str:
    return json.dumps(value, separators=(",", ":")) + "\n"


def write_events(log: Path, count: int) -> None:
    """Each has its own task, and five of 240 artefacts, of which two are applied."""
    names = ["-".join(RANDOM.sample(WORDS, 2)) for _ in range(240)]
    with log.open("w") as file:
        for number in range(count):
            skills = RANDOM.sample(names[:200], 3)
            rules, personas = [RANDOM.choice(names[200:230])], [RANDOM.choice(names[230:])]
            event = {
                "schema_version": 1,
                "ts": recent(),
                "task_id": f"{number // 100}-{number % 100:02}",
                "boundary_kind": "task",
                "consulted": {"skills": skills, "rules": rules, "personas": personas},
                "applied": {"skills": skills[:1], "rules": rules},
                "tokens_estimate": RANDOM.randrange(5_000),
            }
            file.write(line(event))


def write_entries(log: Path, count: int) -> None:
    """Each has 20 words, and 5 more about its task."""
    log.parent.mkdir(exist_ok=True)
    with log.open("w") as file:
        for number in range(count):
            entry = {
                "schema_version": 1,
                "id": f"{number:012x}",
                "ts": recent(),
                "type": "learning",
                "origin": "agent",
                "body": " ".join(words(20)),
                "about": " ".join(words(5)),
                "task": "3-05",
            }
            file.write(line(entry))


def timed(folder: Path, *args: str) -> tuple[float, float, str]:
    """The median seconds, the most megabytes, and the output."""
    seconds, kilobytes = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M", FORGE, "--json", *args],
            cwd=folder,
            check=True,
            capture_output=True,
            text=True,
        )
        seconds.append(time.perf_counter() - start)
        kilobytes.append(int(done.stderr.split()[-1]))
    return statistics.median(seconds), max(kilobytes) * 1024 / 1e6, done.stdout


def row(case: str, seconds: float, megabytes: float, target: float) -> bool:
    missed = "" if seconds < target else ": **missed**"
    print(f"| {case} | {seconds:.3f} s | {megabytes:.0f} MB | {target:g} s{missed} |")
    return not missed


def main() -> int:
    print("| Case | Time | Peak memory | Target |\n|---|---|---|---|")
    met = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        for count in [10_000, 1_000_000]:
            write_events(folder / ".agent-engagement.jsonl", count)
            seconds, megabytes, output = timed(folder, "telemetry", "report")
            if json.loads(output)["events"] != count:
                sys.exit("the report has not counted every line")
            met.append(row(f"Report on {count:,} lines", seconds, megabytes, 2))
        write_entries(folder / ".git/forge/memory.jsonl", 50_000)
        for length in [3, 300]:
            seconds, megabytes, output = timed(folder, "memory", "search", *words(length))
            if len(json.loads(output)["entries"]) != 10:
                sys.exit("the search has found too little")
            met.append(row(f"Search of 50,000 entries for {length} words", seconds, megabytes, 0.1))
    return 0 if all(met) else 1


sys.exit(main())
