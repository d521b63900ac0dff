"""A new home and a new repository, and commands run in them."""

import os
import subprocess
from pathlib import Path
from tempfile import mkdtemp

from bench.clis.verdicts import Failure, require

TIMEOUT_SECONDS = 120


class Scratch:
    def __init__(self, parent: Path) -> None:
        folder = Path(mkdtemp(dir=parent))
        self.home, self.root = folder / "home", folder / "repo"
        self.root.mkdir()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        append(self.home / ".gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n")
        self.run("git", "init", "-q", "-b", "main")

    def commit(self, files: dict[str, str]) -> None:
        for path, text in files.items():
            append(self.root / path, text)
        self.run("git", "add", "-A")
        self.run("git", "commit", "-q", "-m", "Start")

    def run(self, *command: str, given: str = "") -> str:
        try:
            done = subprocess.run(
                command,
                cwd=self.root,
                env=self.environment,
                input=given,
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(str(error)) from error
        output = done.stdout[-600:] + done.stderr[-600:]
        require(done.returncode == 0, f"{command[0]} exited {done.returncode}: {output!r}")
        return done.stdout


def append(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as out:
        out.write(text)
