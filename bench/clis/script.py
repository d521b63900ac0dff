"""What a scripted model does, in terms that fit every vendor's API."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A call of one of the CLI's tools. Text is the input of a free-form tool."""

    tool: str
    input: Json | str


# A script yields a call, or None to end its turn, and is sent the text that the CLI adds to the
# conversation in reply.
Script = Generator[Call | None, str, None]


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
