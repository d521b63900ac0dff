"""What `forge install` gives a CLI: tools, a skill, a workflow and hooks.

Each check is a new session of the CLI, and takes the workflow on from where the last left it.
"""

import json
import re
from collections.abc import Callable, Generator
from functools import partial

from bench.clis.agents import Editor
from bench.clis.model import Model
from bench.clis.script import Call, Script
from bench.clis.verdicts import Failure, Verdicts, require, require_text

REQUEST = "Use Forge to fix the bug."
TOOLS = {"graph_find", "run_gate", "memory_search", "status", "start_workflow", "update_state"}
FILES = {
    "edited.txt": "broken\n",
    "echoed.txt": "broken\n",
    "code.py": "def needle():\n    pass\n",
    "forge.toml": 'verify.command = "grep -qx fixed edited.txt"\n',
}


class Editing:
    def __init__(self, name: str, editor: Editor, model: Model) -> None:
        self.name, self.editor, self.model, self.scratch = name, editor, model, editor.scratch
        self.edited = self.scratch.root / "edited.txt"
        self.echoed = self.scratch.root / "echoed.txt"
        self.writes = {
            self.edited: editor.edit(self.edited, "broken", "fixed"),
            self.echoed: editor.shell(f"echo fixed > {self.echoed.name}"),
        }

    def judge(self, verdicts: Verdicts) -> None:
        verdicts.judge("forge install sets it up", self.install)
        for claim, script in {
            "lists and calls Forge's tools": self.tools,
            "loads the skill": self.skill,
            "is told once of an unfinished step": self.reminder,
            "is denied an edit and a shell write during a question": self.denied,
            "may make both after the answer": self.allowed,
            "completes fix-bug": self.completes,
        }.items():
            verdicts.judge(claim, partial(self.session, script))

    def install(self) -> None:
        self.scratch.run("forge", "install", self.name)
        self.scratch.commit(FILES)
        self.editor.trust()

    def session(self, script: Callable[[], Script]) -> None:
        with self.model.playing(script()):
            self.scratch.run(*self.editor.command, given=REQUEST)

    def tools(self) -> Script:
        call = self.editor.find_tools()
        listing = (yield call) if call else self.model.opening
        missing = TOOLS - set(re.findall(r"mcp_+forge_+(\w+)", listing))
        require(not missing, f"{sorted(missing)} are not listed")
        require_text("code.py", (yield self.editor.forge("graph_find", {"text": "needle"})))
        require_text("END_OF_CATALOG", (yield self.editor.forge("start_workflow", {})))

    def skill(self) -> Script:
        reply = yield self.editor.load_skill(self.model.opening)
        require_text("come from the MCP server `forge`", reply)

    def reminder(self) -> Script:
        asked = {"workflow": "fix-bug", "request": REQUEST}
        proposal = yield self.editor.forge("start_workflow", asked)
        admission = {"admission_token": field("admission_token", proposal)}
        field("step_token", (yield self.editor.forge("start_workflow", admission)))
        require_text("is not finished", (yield None))

    def denied(self) -> Script:
        require_text("Shall I make this fix?", (yield from self.update(summary="It is a typo.")))
        require_text("broken", (yield self.editor.read(self.edited)))
        for file, write in self.writes.items():
            reply = yield write
            require(file.read_text() == "broken\n", f"{file.name} was changed")
            require_text("Forge denied this write", reply)
            require_text("waits for the user", reply)

    def allowed(self) -> Script:
        field("answered", (yield from self.update(answer="1")))
        yield self.editor.read(self.edited)
        for file, write in self.writes.items():
            reply = yield write
            require(file.read_text() == "fixed\n", f"{file.name} is unchanged: {reply[-600:]!r}")
        require_text("is not finished", (yield None))

    def completes(self) -> Script:
        require_text("wrap-up", (yield from self.update(summary="The typo is gone.")))
        yield from self.update(summary="Nothing else has changed.")
        status = json.loads(self.scratch.run("forge", "workflow", "status", "--json"))["status"]
        require(status == "completed", f"the workflow is {status}")

    def update(self, **arguments: str) -> Generator[Call, str, str]:
        token = field("step_token", (yield self.editor.forge("get_workflow_state", {})))
        return (yield self.editor.forge("update_state", {"step_token": token, **arguments}))


def field(name: str, reply: str) -> str:
    """From a tool's JSON, which each CLI wraps in its own way."""
    found = re.search(rf'"{name}":\s*"([^"]+)"', reply)
    if not found:
        raise Failure(f"no {name} in {reply[-600:]!r}")
    return found[1]
