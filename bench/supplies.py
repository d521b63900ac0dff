"""What every benchmark needs: a release build, and downloads that are made once."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "target/bench"
DJANGO = "5.2.20"


def build() -> Path:
    run("cargo", "build", "--release", "--locked", "-p", "forge-cli", cwd=ROOT)
    return ROOT / "target/release/forge"


def django() -> Path:
    """Its source distribution."""

    def fetch(to: Path) -> None:
        run(sys.executable, "-m", "venv", "venv", cwd=to)
        source = ["--no-deps", "--no-binary", "django", f"django=={DJANGO}"]
        run(to / "venv/bin/pip", "download", "-q", *source, cwd=to)
        run("tar", "xzf", f"django-{DJANGO}.tar.gz", cwd=to)

    return once(f"django-{DJANGO}", fetch) / f"django-{DJANGO}"


def run(*command: str | Path, cwd: Path) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def once(name: str, fill: Callable[[Path], None]) -> Path:
    folder = WORK / name
    if not (folder / ".whole").exists():
        print(f"fetching {name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fill(folder)
        (folder / ".whole").touch()
    return folder
