"""Whether `forge run` gets a task done through a CLI."""

import json

from bench.clis.agents import Agent
from bench.clis.model import Model
from bench.clis.script import Script
from bench.clis.verdicts import require, require_text

ACTION = "Put a greeting in greeting.txt."
PLAN = f"""<task>
<n>Greet</n>
<files>greeting.txt</files>
<action>{ACTION}</action>
<verify>grep -qx hello greeting.txt</verify>
</task>
"""


def lands(name: str, agent: Agent, model: Model) -> None:
    def script() -> Script:
        require_text(ACTION, model.opening)
        yield agent.shell("echo hello > greeting.txt")

    scratch = agent.scratch
    settings = f'agent.kind = "{name}"\nreview.when = "never"\n'
    scratch.commit({"forge.toml": settings, ".planning/phases/1/PLAN-1-01.md": PLAN})
    with model.playing(script()):
        scratch.run("forge", "run", "1", "--strict")
    tasks = json.loads(scratch.run("forge", "status", "--json"))["tasks"]
    outcomes = [(it["status"], it["attempts"]) for it in tasks]
    require(outcomes == [("landed", 1)], f"the status and attempts are {outcomes}")
