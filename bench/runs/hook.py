"""How long an editor waits for `forge hook`, from the start of the process to its end."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from bench.figure import Figure
from bench.runs.project import Project

CODE = 'def fetch(token):\n    return get(URL, headers={"api_key": token}, password=None)\n' * 250


def hook(forge: Path) -> list[Figure]:
    project, times = Project(forge), []
    for tool, given in [
        ("Read", {"file_path": "a.py"}),
        ("Bash", {"command": "cargo test 2>&1 | tail > log"}),
        ("Write", {"file_path": "a.py", "content": CODE}),
    ]:
        call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
        times.append(median(answer(project, json.dumps(call)) for _ in range(51)))
    case = "A hook: a read, a shell command, a write of 20 KB"
    found = ", ".join(f"{it:.0f}" for it in times)
    return [Figure(case, "", f"{found} ms", "20 ms", max(times) < 20)]


def answer(project: Project, call: str) -> float:
    start = time.perf_counter()
    done = subprocess.run(
        [project.forge, "hook"],
        input=call.encode(),
        check=False,
        cwd=project.root,
        env=project.environment,
        capture_output=True,
    )
    if done.returncode or done.stdout:
        sys.exit(f"the hook did not let the call pass: {done}")
    return (time.perf_counter() - start) * 1000
