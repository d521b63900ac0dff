"""The vendors' streaming APIs, as far as the CLIs need them."""

from collections.abc import Callable
from dataclasses import dataclass
from json import dumps

from bench.clis.script import Call, Json, strings

FINAL_TEXT = "That is all."
USAGE = {"input_tokens": 100, "output_tokens": 10}


@dataclass(frozen=True)
class Api:
    conversation: str
    events: Callable[[Call | None, str], list[Json]]

    def offers_tools(self, request: Json) -> bool:
        """Requests on the side, as for a title, offer none."""
        return any(it.get("tools") for it in [request, *request[self.conversation]])

    def news(self, request: Json) -> str:
        """The text since the model last spoke."""
        items = request[self.conversation]
        start = max((place + 1 for place, it in enumerate(items) if by_model(it)), default=0)
        return "\n".join(strings(items[start:]))


def by_model(item: Json) -> bool:
    return item.get("role") in ("assistant", "model") or item.get("type") == "custom_tool_call"


def messages(call: Call | None, serial: str) -> list[Json]:
    block: Json
    if call:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": dumps(call.input)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": FINAL_TEXT}
    head = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "scripted"}
    ending = {"stop_reason": "tool_use" if call else "end_turn"}
    events: dict[str, Json] = {
        "message_start": {"message": {**head, "content": [], "usage": USAGE}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": ending, "usage": USAGE},
        "message_stop": {},
    }
    return [{"type": kind, **fields} for kind, fields in events.items()]


def responses(call: Call | None, serial: str) -> list[Json]:
    item: Json
    if call:
        item = {"type": "custom_tool_call", "name": call.tool, "input": call.input}
        item["call_id"] = f"call_{serial}"
    else:
        content = [{"type": "output_text", "text": FINAL_TEXT}]
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
    response = {"id": f"resp_{serial}", "usage": {**USAGE, "total_tokens": sum(USAGE.values())}}
    events: dict[str, Json] = {
        "created": {"response": response},
        "output_item.done": {"output_index": 0, "item": item},
        "completed": {"response": response},
    }
    return [{"type": f"response.{kind}", **fields} for kind, fields in events.items()]


def generate_content(call: Call | None, _serial: str) -> list[Json]:
    part: Json = {"text": FINAL_TEXT}
    if call:
        part = {"functionCall": {"name": call.tool, "args": call.input}}
    candidate = {"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return [{"candidates": [candidate], "usageMetadata": usage}]


# By the end of the request's path.
APIS = {
    "/messages": Api("messages", messages),
    "/responses": Api("input", responses),
    ":streamGenerateContent": Api("contents", generate_content),
}
