"""How near a run comes to its critical path."""

import random
from pathlib import Path
from statistics import median

from bench.figure import Figure
from bench.runs.project import Project, Task

SEEDS = range(1, 6)


def random_dag(seed: int) -> list[Task]:
    """Each of 40 tasks needs up to three of those before it."""
    draw = random.Random(seed)
    return [
        Task(
            number,
            f"task-{number}.txt",
            tuple(draw.sample(range(1, number), min(draw.randint(0, 3), number - 1))),
            draw.uniform(0.5, 4),
        )
        for number in range(1, 41)
    ]


def make(project: Project, tasks: list[Task]) -> float:
    rules = [f"all: {' '.join(task.file for task in tasks)}"]
    for task in tasks:
        needs = " ".join(tasks[number - 1].file for number in task.needs)
        rules.append(f"{task.file}: {needs}\n\t{task.script()}")
    project.write("Makefile", "\n".join(rules) + "\n")
    return project.time("make", "-j8").seconds


def dag(forge: Path) -> list[Figure]:
    dags = [random_dag(seed) for seed in SEEDS]
    made = [make(Project(forge), tasks) for tasks in dags]
    figures = []
    for schedule in ["ready", "waves"]:
        ran = [Project(forge).run(it, "-j8", "--schedule", schedule).seconds for it in dags]
        ratios = sorted(ours / theirs for ours, theirs in zip(ran, made, strict=True))
        figures.append(
            Figure(
                f"40 uneven tasks, `--schedule {schedule}`",
                f"`make -j8`: {median(made):.1f} s",
                f"{median(ran):.1f} s, {median(ratios):.2f} times "
                f"({ratios[0]:.2f} to {ratios[-1]:.2f})",
                "1.1 times" if schedule == "ready" else "None",
                schedule == "waves" or median(ratios) <= 1.1,
            )
        )
    return figures


def queue(forge: Path) -> list[Figure]:
    tasks = [Task(number, f"task-{number}.txt", seconds=1) for number in range(1, 9)]
    check = "verify.command = 'sleep 3; test -f forge.toml'"
    serial, together = (
        Project(forge, settings=check).run(tasks, "-j8", "--verify-jobs", jobs).seconds
        for jobs in ["1", "8"]
    )
    case = "8 tasks of 1 s, a check of 3 s"
    against = f"`--verify-jobs 1`: {serial:.1f} s"
    return [Figure(case, against, f"{together:.1f} s", "12 s", together <= 12)]
