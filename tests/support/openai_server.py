"""A scriptable OpenAI-compatible chat server on loopback, for tests of the real client."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Reply:
    """With an error `status`, `content` is the error's message. `tool_calls` are pairs of name and arguments."""

    content: str | None = None
    tool_calls: list = field(default_factory=list)
    finish_reason: str | None = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    hang: bool = False
    """Say nothing until the server is closed."""
    drop: bool = False
    """Close the connection without an answer."""
    tokens: tuple = (10, 5)


class OpenAIServer:
    """Gives the scripted replies in order, then those of `reply(request)`. A reply is a text or a `Reply`."""

    def __init__(self, *script, reply=None):
        self.requests = []
        self._script, self._reply = deque(script), reply
        self._lock, self.closing = threading.Lock(), threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.base_url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def chat_model(self, **options):
        """The real client, with its own retries off so that a test counts only ours."""
        from langchain_openai import ChatOpenAI

        defaults = {"model": "loopback", "api_key": "unused", "max_retries": 0}
        return ChatOpenAI(base_url=self.base_url, **(defaults | options))

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            reply = self._script.popleft() if self._script else None
        if reply is None:
            reply = self._reply(request) if self._reply else Reply("The server's script has run out.", status=400)
        return reply if isinstance(reply, Reply) else Reply(reply)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.owner.answer(request)
        if reply.hang:
            self.server.owner.closing.wait()
        if reply.hang or reply.drop:
            return
        streamed = reply.status == 200 and request.get("stream")
        if reply.status == 200:
            body = json.dumps(_completion(request, reply, streamed))
        else:
            body = json.dumps({"error": {"message": reply.content or f"Scripted status {reply.status}"}})
        content = (f"data: {body}\n\ndata: [DONE]\n\n" if streamed else body).encode()
        kind = "text/event-stream" if streamed else "application/json"
        try:
            self.send_response(reply.status)
            for name, value in {"Content-Type": kind, "Content-Length": len(content), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # the client gave up first

    def log_message(self, *arguments):
        pass


def _completion(request, reply, streamed):
    turn = len(request["messages"])
    calls = [
        {
            "index": index,
            "id": f"call-{turn}-{index}",
            "type": "function",
            "function": {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(reply.tool_calls)
    ]
    message = {"role": "assistant", "content": reply.content, **({"tool_calls": calls} if calls else {})}
    finish_reason = reply.finish_reason or ("tool_calls" if calls else "stop")
    prompt, completion = reply.tokens
    return {
        "id": f"completion-{id(request)}-{turn}",
        "object": "chat.completion.chunk" if streamed else "chat.completion",
        "created": 0,
        "model": request.get("model", "loopback"),
        "choices": [{"index": 0, "delta" if streamed else "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion},
    }
