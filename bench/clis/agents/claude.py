"""Claude Code."""

import json
from pathlib import Path

from bench.clis.agents import KEY, Editor
from bench.clis.scratch import append
from bench.clis.script import Call, Json


class Claude(Editor):
    command = ("claude", "-p", "--permission-mode", "acceptEdits")

    def connect(self, url: str) -> None:
        self.scratch.environment |= {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def trust(self) -> None:
        granted = {"permissions": {"allow": ["Bash", "mcp__forge"]}}
        append(self.scratch.home / ".claude/settings.json", json.dumps(granted))

    def find_tools(self) -> Call:
        return Call("ToolSearch", {"query": "+forge", "max_results": 50})

    def load_skill(self, opening: str) -> Call:
        return Call("Skill", {"skill": "forge"})

    def forge(self, tool: str, arguments: Json) -> Call:
        return Call(f"mcp__forge__{tool}", arguments)

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def read(self, file: Path) -> Call:
        return Call("Read", {"file_path": str(file)})

    def edit(self, file: Path, old: str, new: str) -> Call:
        return Call("Write", {"file_path": str(file), "content": f"{new}\n"})
