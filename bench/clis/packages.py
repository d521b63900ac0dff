"""The makers' npm packages, at the versions that docs/agents.md names."""

import json
from dataclasses import dataclass
from pathlib import Path

from bench.supplies import once, run


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    entry: str

    def install(self) -> Path:
        """Returns the prefix. Install scripts are off, as they would run outside the isolation."""

        def fetch(to: Path) -> None:
            flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"]
            run("npm", "install", "--prefix", to, *flags, f"{self.name}@{self.version}", cwd=to)

        return once(f"{Path(self.name).name}-{self.version}", fetch)

    def program(self, prefix: Path) -> Path:
        return prefix / "node_modules" / self.entry

    def installed(self, prefix: Path) -> str:
        manifest = prefix / "node_modules" / self.name / "package.json"
        return str(json.loads(manifest.read_text())["version"])


PACKAGES = {
    "claude": Package(
        "@anthropic-ai/claude-code", "2.1.358", "@anthropic-ai/claude-code-linux-x64/claude"
    ),
    "codex": Package("@openai/codex", "0.177.3", "@openai/codex/bin/codex.js"),
    "gemini": Package("@google/gemini-cli", "0.72.0", "@google/gemini-cli/bundle/gemini.js"),
    "opencode": Package("opencode-ai", "1.19.5", "opencode-linux-x64/bin/opencode"),
}
