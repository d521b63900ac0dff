"""One row of the result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    case: str
    against: str
    forge: str
    target: str
    is_met: bool

    def row(self) -> str:
        target = self.target if self.is_met else f"{self.target}: **missed**"
        return f"| {self.case} | {self.against} | {self.forge} | {target} |"
