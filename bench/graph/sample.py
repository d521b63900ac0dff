"""Prints a seeded sample of a folder's edges, with the lines that one needs to judge each.

python3 bench/graph/sample.py FOLDER EXTENSION [--seed 1] [--forge PATH]
"""

import argparse
import json
import random
import subprocess
from pathlib import Path

# The kind of edge, its basis, and how many of those.
STRATA = [
    ("imports", "resolved", 10),
    ("implements", "resolved", 10),
    ("references", "resolved", 30),
    ("implements", "name", 10),
    ("references", "name", 20),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("extension")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--forge", default="forge")
    args = parser.parse_args()
    export = subprocess.run(
        [args.forge, "graph", "export"], cwd=args.folder, check=True, stdout=subprocess.PIPE
    )
    graph = json.loads(export.stdout)
    nodes = {node["id"]: node for node in graph["nodes"]}

    def lines(path: str) -> list[str]:
        text: str = (args.folder / path).read_text(errors="replace")
        return text.split("\n")

    def declaration(node_id: str) -> str:
        node = nodes[node_id]
        if "span" not in node:
            return ""
        own = lines(node["path"])[node["span"]["start"] - 1 : node["span"]["end"]]
        return next((line for line in own if node["name"] in line), own[0]).strip()

    for kind, basis, size in STRATA:
        edges = [
            edge
            for edge in graph["edges"]
            if (edge["kind"], edge["basis"]) == (kind, basis)
            and nodes[edge["from"]]["path"].endswith(f".{args.extension}")
            and "line" in edge
        ]
        print(f"## {kind}, {basis}: of {len(edges):,}")
        for edge in random.Random(args.seed).sample(edges, min(size, len(edges))):
            written = lines(nodes[edge["from"]]["path"])[edge["line"] - 1].strip()
            print(f"{edge['from']}:{edge['line']}  {written}")
            print(f"  -> {edge['to']}  {declaration(edge['to'])}")


main()
