"""OpenCode."""

import json

from bench.clis.agents import KEY, Agent
from bench.clis.scratch import append
from bench.clis.script import Call


class OpenCode(Agent):
    def connect(self, url: str) -> None:
        for feature in ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"):
            self.scratch.environment[f"OPENCODE_DISABLE_{feature}"] = "1"
        settings = {
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"apiKey": KEY, "baseURL": f"{url}/v1"}}},
            "enabled_providers": ["anthropic"],
            "share": "disabled",
            "autoupdate": False,
        }
        append(self.scratch.home / ".config/opencode/opencode.json", json.dumps(settings))

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Do the task"})
