"""How each CLI is pointed at the scripted model, and what it calls its tools."""

from abc import ABC, abstractmethod
from pathlib import Path

from bench.clis.scratch import Scratch
from bench.clis.script import Call, Json

KEY = "unused"


class Agent(ABC):
    """A CLI that `forge run` can start."""

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch

    @abstractmethod
    def connect(self, url: str) -> None:
        """Makes it use the model at `url`, with no updates or telemetry."""

    @abstractmethod
    def shell(self, command: str) -> Call: ...


class Editor(Agent):
    """A CLI that `forge install` supports too."""

    command: tuple[str, ...]

    @abstractmethod
    def trust(self) -> None:
        """Records in the home what a user grants when first asked."""

    @abstractmethod
    def find_tools(self) -> Call | None:
        """The call that lists Forge's tools, unless the first request does."""

    @abstractmethod
    def load_skill(self, opening: str) -> Call:
        """`opening` is the text of the first request."""

    @abstractmethod
    def forge(self, tool: str, arguments: Json) -> Call: ...

    @abstractmethod
    def read(self, file: Path) -> Call: ...

    @abstractmethod
    def edit(self, file: Path, old: str, new: str) -> Call:
        """Replaces the only line of a file, with the CLI's own tool."""
