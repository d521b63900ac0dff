"""A scratch repository whose agent is a script, and the timing of commands in it."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bench.supplies import WORK

# It runs the line of its plan that starts with `RUN`.
AGENT = """#!/bin/sh
while read -r word rest; do [ "$word" != RUN ] || { eval "$rest"; exit; }; done
"""


@dataclass(frozen=True)
class Task:
    number: int
    file: str
    needs: tuple[int, ...] = ()
    seconds: float = 0
    text: str = "done"

    def script(self) -> str:
        pause = f"sleep {self.seconds:.2f}; " if self.seconds else ""
        return f"{pause}printf '{self.text}\\n' >> {self.file}"

    def plan(self) -> str:
        needs = ", ".join(f"{number:02}" for number in self.needs)
        return (
            f"<task>\n<n>Task {self.number}</n>\n<dependencies>{needs}</dependencies>\n"
            f"<files>{self.file}</files>\n<action>Run this.\nRUN {self.script()}\n</action>\n"
            f"<verify>test -s {self.file}</verify>\n</task>\n"
        )


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str


class Project:
    """Each replaces the one before it."""

    def __init__(self, forge: Path, files: Path | None = None, settings: str = "") -> None:
        self.forge, self.folder = forge, WORK / "runs"
        self.root = self.folder / "repo"
        shutil.rmtree(self.folder, ignore_errors=True)
        if files:
            shutil.copytree(files, self.root, symlinks=True)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder / "home"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        identity = "[user]\nname = Bench\nemail = bench@example.com\n"
        self.write("../home/.gitconfig", f"{identity}[gc]\nauto = 0\n")
        self.write("../agent", AGENT).chmod(0o755)
        self.write("forge.toml", f"agent.command = ['{self.folder}/agent']\n{settings}\n")
        self.time("git", "init", "-q", "-b", "main")

    def write(self, path: str, text: str) -> Path:
        file = Path(os.path.normpath(self.root / path))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def plan(self, tasks: list[Task], phase: int = 1) -> None:
        for task in tasks:
            self.write(f".planning/phases/{phase}/PLAN-{phase}-{task.number:02}.md", task.plan())

    def commit(self) -> None:
        self.time("sh", "-c", "git add -A && git commit -q -m Plans && git gc -q && sync")

    def run(self, tasks: list[Task], *flags: str, phase: int = 1) -> Timing:
        """Plans, commits and runs the tasks. Only the run is timed."""
        self.plan(tasks, phase)
        self.commit()
        timing = self.time(self.forge, "run", str(phase), "--strict", *flags)
        landed = json.loads(self.time(self.forge, "status", "--json").output)["tasks"]
        if [(it["status"], it["attempts"]) for it in landed] != [("landed", 1)] * len(tasks):
            sys.exit("not every task landed at its first attempt")
        return timing

    def time(self, *command: str | Path) -> Timing:
        """The memory is that of the largest process."""
        peak, start = self.folder / "peak", time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M", f"--output={peak}", *command],
            cwd=self.root,
            check=False,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{command} exited {done.returncode}\n{done.stderr[-4000:]}")
        return Timing(seconds, int(peak.read_text()) * 1024 / 1e6, done.stdout)
