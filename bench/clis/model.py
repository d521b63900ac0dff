"""A model server on loopback that plays one script at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Lock, Thread
from urllib.parse import urlsplit

from bench.clis.apis import APIS, Api
from bench.clis.script import Call, Json, Script, strings
from bench.clis.verdicts import Failure, require


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.opening = ""
        self.script: Script | None = None
        self.fault: Failure | None = None
        self.has_ended = False
        self.serials, self.lock = count(1), Lock()
        Thread(target=self.serve_forever, daemon=True).start()

    @contextmanager
    def playing(self, script: Script) -> Iterator[None]:
        """Fails if the script does, or if the CLI leaves before its end or goes on after it.

        Meanwhile, `opening` is the text of the first request.
        """
        self.script, self.opening, self.fault, self.has_ended = script, "", None, False
        try:
            yield
        finally:
            self.script = None
        if self.fault:
            raise self.fault
        require(bool(self.opening), "the CLI did not ask the model")
        require(self.has_ended, "the CLI left before the end of the script")

    def answer(self, api: Api, request: Json) -> list[Json]:
        with self.lock:
            call = self.advance(api, request) if api.offers_tools(request) else None
            return api.events(call, str(next(self.serials)))

    def advance(self, api: Api, request: Json) -> Call | None:
        if not self.script or self.fault:
            return None
        news = api.news(request)
        try:
            require(not self.has_ended, f"the CLI went on with {news[-600:]!r}")
            if self.opening:
                return self.script.send(news)
            self.opening = "\n".join(strings(request))
            return next(self.script)
        except StopIteration:
            self.has_ended = True
        except Failure as fault:
            self.fault = fault
        return None


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        path = urlsplit(self.path).path
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if not api:
            self.send_error(404)
            return
        events = self.server.answer(api, json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
