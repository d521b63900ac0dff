"""The result of a benchmark."""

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


def report(figures: list[Figure]) -> int:
    """Prints the table, and returns the exit status."""
    print("| Case | Against | Forge | Target |\n|---|---|---|---|")
    for figure in figures:
        print(figure.row())
    return 0 if all(figure.is_met for figure in figures) else 1
