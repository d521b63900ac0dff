"""Commands that only read, on far more plans and events than a project is likely to have."""

import hashlib
import json
import re
import sys
from pathlib import Path
from statistics import median

from bench.figure import Figure
from bench.runs.overhead import waves_of_ten
from bench.runs.project import Project

EVENTS = 100_000


def timed(project: Project, *args: str) -> float:
    return median(project.time(project.forge, *args).seconds for _ in range(5))


def plans(forge: Path) -> list[Figure]:
    project = Project(forge)
    project.plan(waves_of_ten(10_000))
    if "10000 tasks" not in project.time(forge, "plan", "show").output.replace(",", ""):
        sys.exit("not every plan was read")
    seconds = timed(project, "plan", "show")
    return [Figure("`forge plan show`, 10,000 plans", "", f"{seconds:.2f} s", "1 s", seconds < 1)]


def status(forge: Path) -> list[Figure]:
    """A real run of 100 tasks is copied into many phases, and then one more is run."""
    project, tasks = Project(forge), waves_of_ten(100)
    project.run(tasks, "-j8")
    journal = project.root / ".git/forge/journal.jsonl"
    real = journal.read_text().splitlines()
    phases = -(-EVENTS // len(real))
    lines = list(real)
    for phase in range(2, phases + 1):
        project.plan(tasks, phase)
        for line in real:
            lines.append(chained(renumbered(line, phase), lines))
    journal.write_text("\n".join(lines) + "\n")
    (project.root / ".planning/AUDIT.jsonl").write_text(journal.read_text())
    project.run(tasks, "-j8", phase=phases + 1)
    seconds = timed(project, "status")
    case = f"`forge status`, {EVENTS:,} events in {phases} phases"
    figures = [(case, seconds)]

    lines = list(real)
    while len(lines) < EVENTS:
        for line in real:
            lines.append(chained(line, lines))
    journal.write_text("\n".join(lines) + "\n")
    figures.append(
        ("The same, all in one phase that was run again and again", timed(project, "status"))
    )
    return [Figure(case, "", f"{it * 1000:.0f} ms", "100 ms", it < 0.1) for case, it in figures]


def renumbered(line: str, phase: int) -> str:
    return re.sub(
        r'("|PLAN-)1(?=-\d+["\.])|("phase":"|phases/|forge/)1\b', rf"\g<1>\g<2>{phase}", line
    )


def chained(line: str, before: list[str]) -> str:
    record = json.loads(line)
    del record["hash"]
    record["seq"], record["previousHash"] = len(before) + 1, before[-1][-66:-2]
    record["id"] = f"{record['session_id']}-{record['seq']}"
    body = json.dumps(record, separators=(",", ":"))
    return f'{body[:-1]},"hash":"{hashlib.sha256(body.encode()).hexdigest()}"}}'
