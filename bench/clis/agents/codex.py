"""Codex, whose model reaches every tool through JavaScript."""

import json
import re
import subprocess
from pathlib import Path
from threading import Timer

from bench.clis.agents import KEY, Editor
from bench.clis.scratch import TIMEOUT_SECONDS, append
from bench.clis.script import Call, Json
from bench.clis.verdicts import Failure

SETTINGS = """
check_for_update_on_startup = false
model_provider = "scripted"
[model_providers.scripted]
name = "Scripted"
wire_api = "responses"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
[analytics]
enabled = false
[feedback]
enabled = false
[features]
apps = false
plugins = false
"""


class Codex(Editor):
    command = ("codex", "exec", "-s", "workspace-write", "-")

    def connect(self, url: str) -> None:
        self.scratch.environment["OPENAI_API_KEY"] = KEY
        self.configure(SETTINGS.format(url=url))

    def configure(self, text: str) -> None:
        append(self.scratch.home / ".codex/config.toml", text)

    def trust(self) -> None:
        self.configure(f'[projects."{self.scratch.root}"]\ntrust_level = "trusted"\n')
        for hook in self.hooks():
            key, digest = hook["key"], hook["currentHash"]
            self.configure(f'[hooks.state."{key}"]\ntrusted_hash = "{digest}"\n')

    def hooks(self) -> list[Json]:
        """Those that /hooks would offer for trust."""
        client = {"clientInfo": {"name": "bench", "version": "0"}}
        requests = [
            {"id": 1, "method": "initialize", "params": client},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.scratch.root)]}},
        ]
        with subprocess.Popen(
            ["codex", "app-server"],
            cwd=self.scratch.root,
            env=self.scratch.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            assert server.stdin and server.stdout
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            deadline = Timer(TIMEOUT_SECONDS, server.terminate)
            deadline.start()
            try:
                replies = map(json.loads, server.stdout)
                reply: Json = next((it for it in replies if it.get("id") == 2), {})
            finally:
                deadline.cancel()
        if "result" not in reply:
            raise Failure(f"Codex did not list its hooks: {reply}")
        return list(reply["result"]["data"][0]["hooks"])

    def find_tools(self) -> Call:
        return evaluate("ALL_TOOLS.map(it => it.name).join()")

    def load_skill(self, opening: str) -> Call:
        listed = re.search(r"^- forge:.*\(file: (\w+)/(\S+)\)", opening, re.MULTILINE)
        root = listed and re.search(rf"`{listed[1]}` = `(.+)`", opening)
        if not listed or not root:
            raise Failure("the prompt lists no such skill")
        return self.read(Path(root[1], listed[2]))

    def forge(self, tool: str, arguments: Json) -> Call:
        call = f"await tools.mcp__forge__{tool}({json.dumps(arguments)})"
        return evaluate(f"({call}).content[0].text")

    def shell(self, command: str) -> Call:
        return evaluate(f"await tools.exec_command({json.dumps({'cmd': command})})")

    def read(self, file: Path) -> Call:
        return self.shell(f"cat {file}")

    def edit(self, file: Path, old: str, new: str) -> Call:
        patch = f"*** Begin Patch\n*** Update File: {file.name}\n@@\n-{old}\n+{new}\n*** End Patch"
        return evaluate(f"await tools.apply_patch({json.dumps(patch)})")


def evaluate(expression: str) -> Call:
    return Call("exec", f"text({expression})")
