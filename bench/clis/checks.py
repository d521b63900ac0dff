"""All the checks of one CLI. They run inside the namespaces that `isolation` makes."""

import socket
import sys
from pathlib import Path

from bench.clis.agents import Agent, Editor
from bench.clis.agents.claude import Claude
from bench.clis.agents.codex import Codex
from bench.clis.agents.gemini import Gemini
from bench.clis.agents.opencode import OpenCode
from bench.clis.editing import Editing
from bench.clis.landing import lands
from bench.clis.model import Model
from bench.clis.scratch import Scratch
from bench.clis.verdicts import Verdicts

AGENTS: dict[str, type[Agent]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
}


def main(name: str, version: str, folder: str) -> int:
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("no CLI is started where the network has more than loopback")
    model, verdicts = Model(), Verdicts(f"{name} {version}")

    def fresh() -> Agent:
        agent = AGENTS[name](Scratch(Path(folder)))
        agent.connect(model.url)
        return agent

    verdicts.judge("forge run lands a task", lambda: lands(name, fresh(), model))
    if isinstance(editor := fresh(), Editor):
        Editing(name, editor, model).judge(verdicts)
    return 0 if verdicts.all_passed else 1
