"""Sets Forge's edges against those of tools that know the language."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.figure import Figure
from bench.graph.fetch import Site, checkout
from bench.supplies import run

Pair = tuple[str, str]
TARGET = 0.995


@dataclass(frozen=True)
class Edge:
    kind: str
    source: str
    """The path of the file that it starts in, as `target` is of the one that it ends in."""
    target: str


def measure(site: Site) -> list[Figure]:
    django = checkout(site.django, "django")
    effect = checkout(site.effect, "effect")
    tokio = checkout(site.tokio, "tokio")
    edges = edges_of(site, django)
    return [
        against_grimp(site, django, edges),
        against_tsc(site, effect, edges_of(site, effect)),
        into_tests("Django", edges),
        into_tests("tokio", edges_of(site, tokio)),
        rebuild(site, "Django", django, "django/db/models/query.py", "from django import forms"),
        rebuild(site, "effect", effect, "Option.ts", 'export * from "./Stream.js"'),
        rebuild(site, "tokio", tokio, "src/sync/mutex.rs", "use crate::net::TcpStream;"),
    ]


def edges_of(site: Site, folder: Path) -> list[Edge]:
    graph = json.loads(run(site.forge, "graph", "export", cwd=folder))
    paths = {node["id"]: node["path"] for node in graph["nodes"]}
    local = (edge for edge in graph["edges"] if paths[edge["to"]])
    return [Edge(edge["kind"], paths[edge["from"]], paths[edge["to"]]) for edge in local]


def imports(edges: list[Edge]) -> set[Pair]:
    return {(edge.source, edge.target) for edge in edges if edge.kind == "imports"}


def against_grimp(site: Site, folder: Path, edges: list[Edge]) -> Figure:
    script = Path(__file__).with_name("grimp_imports.py")
    modules = json.loads(run(site.python, "-B", script, "django", cwd=folder))

    def file(module: str) -> str:
        path = module.replace(".", "/")
        return f"{path}/__init__.py" if (folder / path).is_dir() else f"{path}.py"

    known = {file(module) for module in modules}
    true = {(file(a), file(b)) for a, all_b in modules.items() for b in all_b if a != b}
    found = {(a, b) for a, b in imports(edges) if a in known}
    return compare("Django imports", "grimp", found, true)


def against_tsc(site: Site, folder: Path, edges: list[Edge]) -> Figure:
    files = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.ts"))
    options = ["--listFilesOnly", "--explainFiles", "--module", "preserve", "--target", "esnext"]
    listed = subprocess.run(
        ["node", site.tsc, *options, *files], cwd=folder, check=True, capture_output=True, text=True
    )
    true: set[Pair] = set()
    file = ""
    for line in listed.stdout.splitlines():
        if not line.startswith(" "):
            file = line
        elif reason := re.match(r" +Imported via .* from file '([^']+)'", line):
            true.add((reason[1], file))
    true = {(a, b) for a, b in true if a != b and a in files and b in files}
    return compare("effect imports", "the TypeScript compiler", imports(edges), true)


def compare(case: str, judge: str, found: set[Pair], true: set[Pair]) -> Figure:
    for label, pairs in [("only Forge", found - true), (f"only {judge}", true - found)]:
        for source, target in sorted(pairs):
            print(f"{label}: {source} -> {target}", file=sys.stderr)
    precision, recall = len(found & true) / len(found), len(found & true) / len(true)
    return Figure(
        case,
        f"{len(true):,} by {judge}",
        f"precision {precision:.4f}, recall {recall:.4f}",
        f"{TARGET} on both",
        min(precision, recall) >= TARGET,
    )


def into_tests(name: str, edges: list[Edge]) -> Figure:
    """By path alone, so that Forge's own idea of a test has no say."""
    production = [edge for edge in edges if edge.source.startswith(("django/", "src/"))]
    wrong = sum(edge.target.startswith("tests/") for edge in production)
    case = f"{name} edges from production code into `tests/`"
    return Figure(case, "", f"{wrong} of {len(production):,}", "0", wrong == 0)


def rebuild(site: Site, name: str, folder: Path, path: str, line: str) -> Figure:
    def stored(*options: str) -> bytes:
        run(site.forge, "graph", "build", *options, cwd=folder)
        return (folder / ".git/forge/graph/graph.bin").read_bytes()

    before = stored()
    with (folder / path).open("a") as file:
        file.write(f"{line}\n")
    is_same = before != stored() == stored("--full")
    result = "the same bytes" if is_same else "other bytes"
    return Figure(f"{name} after an edit", "a full build", result, "the same bytes", is_same)
