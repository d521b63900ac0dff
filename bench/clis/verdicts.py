"""One printed line for each check."""

from collections.abc import Callable
from dataclasses import dataclass


class Failure(Exception):
    pass


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def require_text(wanted: str, text: str) -> None:
    require(wanted in text, f"no {wanted!r} in {text[-600:]!r}")


@dataclass
class Verdicts:
    subject: str
    all_passed: bool = True

    def judge(self, claim: str, check: Callable[[], None]) -> None:
        try:
            check()
        except Failure as failure:
            self.all_passed = False
            print(f"FAIL  {self.subject}: {claim}: {failure}", flush=True)
        else:
            print(f"ok    {self.subject}: {claim}", flush=True)
