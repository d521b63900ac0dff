"""Gemini CLI."""

import json
from pathlib import Path

from bench.clis.agents import KEY, Editor
from bench.clis.scratch import append
from bench.clis.script import Call, Json

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "telemetry": {"enabled": False},
    "privacy": {"usageStatisticsEnabled": False},
}


class Gemini(Editor):
    command = ("gemini", "--approval-mode", "yolo")

    def connect(self, url: str) -> None:
        self.scratch.environment |= {
            "GEMINI_API_KEY": KEY,
            "GEMINI_MODEL": "gemini-2.5-pro",
            "GOOGLE_GEMINI_BASE_URL": url,
        }
        append(self.scratch.home / ".gemini/settings.json", json.dumps(SETTINGS))

    def trust(self) -> None:
        folders = {str(self.scratch.root): "TRUST_FOLDER"}
        append(self.scratch.home / ".gemini/trustedFolders.json", json.dumps(folders))

    def find_tools(self) -> None:
        return None

    def load_skill(self, opening: str) -> Call:
        return Call("activate_skill", {"name": "forge"})

    def forge(self, tool: str, arguments: Json) -> Call:
        return Call(f"mcp_forge_{tool}", arguments)

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def read(self, file: Path) -> Call:
        return Call("read_file", {"file_path": str(file)})

    def edit(self, file: Path, old: str, new: str) -> Call:
        return Call("write_file", {"file_path": str(file), "content": f"{new}\n"})
