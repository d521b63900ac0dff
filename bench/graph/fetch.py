"""Fetches the pinned corpora and tools."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.supplies import WORK, build, django, once, run

EFFECT = "3.19.0"
TOKIO = "1.55.0"
GRIMP = "3.21"
TYPESCRIPT = "5.9.3"
CODEGRAPH = "1.6.1"


@dataclass(frozen=True)
class Site:
    forge: Path
    django: Path
    effect: Path
    tokio: Path
    python: Path
    """One that can import grimp."""
    tsc: Path
    codegraph: Path


def prepare() -> Site:
    python = once(f"grimp-{GRIMP}", install_grimp) / "bin/python"
    tools = once(f"tools-{TYPESCRIPT}-{CODEGRAPH}", install_tools) / "node_modules"
    return Site(
        forge=build(),
        django=django(),
        effect=once(f"effect-{EFFECT}", fetch_effect) / "package/src",
        tokio=once(f"tokio-{TOKIO}", fetch_tokio) / "tokio",
        python=python,
        tsc=tools / "typescript/bin/tsc",
        # The platform's own launcher, which spares codegraph the start of a second Node.js.
        codegraph=next(tools.glob("@colbymchenry/codegraph-linux-*/bin/codegraph")),
    )


def checkout(corpus: Path, name: str) -> Path:
    """A new git repository that holds the corpus."""
    folder = WORK / "checkouts" / name
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(corpus, folder, symlinks=True)
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    run(*git, "init", "-q", cwd=folder)
    run(*git, "add", "-A", cwd=folder)
    run(*git, "commit", "-q", "--no-gpg-sign", "--no-verify", "-m", name, cwd=folder)
    return folder


def install_grimp(to: Path) -> None:
    run(sys.executable, "-m", "venv", to, cwd=to)
    run(to / "bin/pip", "install", "-q", f"grimp=={GRIMP}", cwd=to)


def install_tools(to: Path) -> None:
    packages = [f"typescript@{TYPESCRIPT}", f"@colbymchenry/codegraph@{CODEGRAPH}"]
    run("npm", "install", "--silent", "--ignore-scripts", "--prefix", to, *packages, cwd=to)


def fetch_effect(to: Path) -> None:
    run("npm", "pack", "--silent", f"effect@{EFFECT}", cwd=to)
    run("tar", "xzf", f"effect-{EFFECT}.tgz", cwd=to)


def fetch_tokio(to: Path) -> None:
    (to / "Cargo.toml").write_text(
        f'[workspace]\n[package]\nname = "fetch"\nedition = "2024"\n[lib]\npath = "none.rs"\n'
        f'[dependencies]\ntokio = "={TOKIO}"\n'
    )
    packages = json.loads(run("cargo", "metadata", "-q", "--format-version=1", cwd=to))["packages"]
    manifest = next(it["manifest_path"] for it in packages if it["name"] == "tokio")
    shutil.copytree(Path(manifest).parent, to / "tokio")
