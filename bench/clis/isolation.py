"""Keeps a CLI from the machine's network, keys and settings, and ends all that it starts."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.supplies import ROOT

# Not /tmp, where Codex cannot have its home, nor this checkout, whose instruction files and
# settings a CLI would find by looking upwards.
SCRATCH = "/var/tmp"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
NAMESPACES = ["--net", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child"]
# The shell stays as process 1, to reap orphans.
INIT = """
for name in claude-code codex gemini-cli opencode; do
    if [ -d "/etc/$name" ]; then mount -t tmpfs -o ro hidden "/etc/$name"; fi
done
ip link set dev lo up
"$@"
exit
"""
ENTRY = "import sys; from bench.clis.checks import main; sys.exit(main(*sys.argv[1:]))"


def check(name: str, version: str, programs: dict[str, Path]) -> bool:
    """Runs the checks of one CLI, with `programs` first on the path."""
    if node := shutil.which("node"):
        programs = {**programs, "node": Path(node).resolve()}
    user = ["--map-root-user"] if os.geteuid() else []
    with TemporaryDirectory(prefix="forge-clis-", dir=SCRATCH) as folder:
        links = Path(folder, "bin")
        links.mkdir()
        for link, program in programs.items():
            (links / link).symlink_to(program)
        checks = [sys.executable, "-B", "-c", ENTRY, name, version, folder]
        done = subprocess.run(
            ["unshare", *user, *NAMESPACES, "sh", "-ec", INIT, "init", *checks],
            cwd=ROOT,
            env={"PATH": f"{links}:{SYSTEM_PATH}", "HOME": folder, "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            check=False,
        )
    return done.returncode == 0
