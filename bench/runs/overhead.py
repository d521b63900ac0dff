"""What Forge itself costs: for each task, as a run grows, and while it waits."""

import os
import subprocess
import time
from pathlib import Path

from bench import supplies
from bench.figure import Figure
from bench.runs.project import Project, Task

FEW, MANY = 4, 24
IDLE_SECONDS = 30

LOOP_STEP = """
git worktree add -q -b task ../task main
(cd ../task && {script} && git commit -q -am Task)
git merge -q --ff-only task
git worktree remove ../task
git branch -q -d task
"""


def django(forge: Path) -> list[Figure]:
    """A task that edits code also has the whole code graph linked again."""
    source, figures = supplies.django(), []
    for what, pattern in [("a document", "docs/ref/*/*.txt"), ("code", "django/utils/[d-z]*.py")]:
        tasks = [
            Task(number, str(file.relative_to(source)), text=r"\n\ndef added():\n    return 1")
            for number, file in enumerate(sorted(source.glob(pattern))[:MANY], 1)
        ]
        few, many = (Project(forge, source).run(it, "-j1").seconds for it in [tasks[:FEW], tasks])
        ours = (many - few) / (MANY - FEW)
        project = Project(forge, source)
        project.commit()
        loop = "".join(LOOP_STEP.format(script=task.script()) for task in tasks[FEW:])
        theirs = project.time("sh", "-ec", loop).seconds / (MANY - FEW)
        figures.append(
            Figure(
                f"Each further task on Django, editing {what}",
                f"A shell loop: {theirs:.2f} s",
                f"{ours:.2f} s, {theirs / ours:.1f} times less",
                "6 times less",
                theirs / ours >= 6,
            )
        )
    return figures


def waves_of_ten(count: int) -> list[Task]:
    """Each writes a file of its own, and needs the task ten before it."""
    return [
        Task(number, f"task-{number}.txt", (number - 10,) if number > 10 else ())
        for number in range(1, count + 1)
    ]


def growth(forge: Path) -> list[Figure]:
    small, large = (Project(forge).run(waves_of_ten(count), "-j8") for count in [100, 1000])
    ratio = large.seconds / small.seconds
    return [
        Figure(
            "1,000 instant tasks",
            f"100 tasks: {small.seconds:.1f} s",
            f"{large.seconds:.1f} s, {ratio:.1f} times; {large.megabytes:.0f} MB",
            "11 times; under 100 MB",
            ratio <= 11 and large.megabytes < 100,
        )
    ]


def idle(forge: Path) -> list[Figure]:
    """The time that Forge's threads spend on a processor while eight agents sleep."""
    project = Project(forge)
    project.plan([Task(n, f"task-{n}.txt", seconds=IDLE_SECONDS + 5) for n in range(1, 9)])
    project.commit()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [forge, "run", "-j8"], cwd=project.root, env=project.environment, stdout=quiet, stderr=quiet
    ) as run:

        def spent() -> float:
            threads = Path(f"/proc/{run.pid}/task")
            stats = [(threads / it / "schedstat").read_text() for it in os.listdir(threads)]
            return sum(int(stat.split()[0]) for stat in stats) / 1e6

        time.sleep(3)
        before = spent()
        time.sleep(IDLE_SECONDS)
        used = spent() - before
    case, is_met = (
        f"Processor time in {IDLE_SECONDS} idle seconds",
        used < 10 and not run.returncode,
    )
    return [Figure(case, "", f"{used:.1f} ms", "Under one clock tick, 10 ms", is_met)]
