"""A scriptable chat server on loopback, for the real clients of OpenAI, Anthropic, Gemini and Bedrock.

The bodies follow the clients' source. None was recorded from a provider.
"""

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
    """In the provider's own words."""
    refusal: str | None = None
    status: int = 200
    error: dict | None = None
    """More fields of the error. With status 200 it is an error in place of the reply, or inside the stream."""
    headers: dict = field(default_factory=dict)
    hang: bool = False
    """Say nothing until the server is closed."""
    stall: bool = False
    """The same, once a stream has begun."""
    drop: bool = False
    """Close the connection without an answer."""
    tokens: tuple = (10, 5)
    cached_tokens: tuple = (0, 0)
    """Of the input tokens, those read from the prompt cache and those written to it."""


class ProviderServer:
    """Gives the scripted replies in order, then those of `reply(request)`. A reply is a text or a `Reply`."""

    def __init__(self, *script, reply=None):
        self.requests = []
        self._script, self._reply = deque(script), reply
        self._lock, self.closing = threading.Lock(), threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self._address = f"http://127.0.0.1:{self._http.server_port}"
        self.base_url = f"{self._address}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def chat_model(self, provider="openai", *, max_retries=0, **options):
        """The real client, by default with its own retries off so that a test counts only ours."""
        address = f"{self._address}/{provider}"
        shared = {"api_key": "unused", "base_url": address, "max_retries": max_retries}
        if provider == "openai":
            from langchain_openai import ChatOpenAI

            return ChatOpenAI(**{**shared, "model": "loopback", **options})
        if provider == "anthropic":
            from langchain_anthropic import ChatAnthropic

            return ChatAnthropic(**{**shared, "model": "claude-haiku-4-5", "timeout": 60, **options})
        if provider == "gemini":
            from langchain_google_genai import ChatGoogleGenerativeAI

            defaults = {"model": "gemini-2.5-flash", "vertexai": False, "max_retries": max_retries + 1}
            return ChatGoogleGenerativeAI(**{**shared, **defaults, **options})
        return _bedrock(address, max_retries, options)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            reply = self._script.popleft() if self._script else None
        if reply is None:
            reply = self._reply(request) if self._reply else Reply("The server's script has run out.", status=400)
        return reply if isinstance(reply, Reply) else Reply(reply)


def _bedrock(address, max_retries, options):
    import boto3
    from botocore.config import Config
    from langchain_aws import ChatBedrockConverse

    config = Config(retries={"total_max_attempts": max_retries + 1}, defaults_mode="legacy")
    account = {"region_name": "us-east-1", "aws_access_key_id": "unused", "aws_secret_access_key": "unused"}
    client = boto3.client("bedrock-runtime", endpoint_url=address, config=config, **account)
    defaults = {"model": "anthropic.claude-sonnet-4-5-20250929-v1:0", "region_name": "us-east-1"}
    return ChatBedrockConverse(client=client, bedrock_client=client, **defaults | options)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        provider, reply = self.path.split("/")[1], self.server.owner.answer(request)
        if reply.stall:
            self._send(200, {"Content-Type": "text/event-stream"}, b"")
        if reply.hang or reply.stall:
            self.server.owner.closing.wait()
        if reply.hang or reply.stall or reply.drop:
            return
        if reply.status == 200 and reply.error is None:
            body = _BODIES.get(provider, _openai_body)(request, reply)
        else:
            error = {"message": reply.content or f"Scripted status {reply.status}", **(reply.error or {})}
            body = {"bedrock": error, "anthropic": {"type": "error", "error": error}}.get(provider, {"error": error})
        text, kind = json.dumps(body), "application/json"
        if reply.status == 200 and request.get("stream"):
            event = f"event: {body['type']}\n" if "type" in body else ""
            text, kind = f"{event}data: {text}\n\ndata: [DONE]\n\n", "text/event-stream"
        self._send(reply.status, {"Content-Type": kind, "Content-Length": len(text), **reply.headers}, text.encode())

    def _send(self, status, headers, content):
        try:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # the client gave up first

    def log_message(self, *arguments):
        pass


def _openai_body(request, reply):
    turn, streamed = len(request["messages"]), request.get("stream")
    calls = [
        {
            "index": index,
            "id": f"call-{turn}-{index}",
            "type": "function",
            "function": {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(reply.tool_calls)
    ]
    message = {"role": "assistant", "content": reply.content, "refusal": reply.refusal}
    message |= {"tool_calls": calls} if calls else {}
    finish_reason = reply.finish_reason or ("tool_calls" if calls else "stop")
    prompt, completion = reply.tokens
    usage = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
    return {
        "id": f"completion-{id(request)}-{turn}",
        "object": "chat.completion.chunk" if streamed else "chat.completion",
        "created": 0,
        "model": request.get("model", "loopback"),
        "choices": [{"index": 0, "delta" if streamed else "message": message, "finish_reason": finish_reason}],
        "usage": {**usage, "prompt_tokens_details": {"cached_tokens": reply.cached_tokens[0]}},
    }


def _anthropic_body(request, reply):
    calls = [{"type": "tool_use", "id": name, "name": name, "input": given} for name, given in reply.tool_calls]
    read, written = reply.cached_tokens
    return {
        "id": "message",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [{"type": "text", "text": reply.content}] if reply.content else calls,
        "stop_reason": reply.finish_reason or ("tool_use" if calls else "end_turn"),
        "usage": {
            "input_tokens": reply.tokens[0] - read - written,
            "output_tokens": reply.tokens[1],
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        },
    }


def _gemini_body(request, reply):
    content = {"role": "model", "parts": [{"text": reply.content or ""}]}
    return {
        "candidates": [{"content": content, "finishReason": reply.finish_reason or "STOP"}],
        "usageMetadata": dict(zip(("promptTokenCount", "candidatesTokenCount"), reply.tokens, strict=True)),
    }


def _bedrock_body(request, reply):
    calls = [{"toolUse": {"toolUseId": name, "name": name, "input": given}} for name, given in reply.tool_calls]
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": reply.content}] if reply.content else calls}},
        "stopReason": reply.finish_reason or ("tool_use" if calls else "end_turn"),
        "usage": {"inputTokens": reply.tokens[0], "outputTokens": reply.tokens[1], "totalTokens": sum(reply.tokens)},
        "metrics": {"latencyMs": 1},
    }


_BODIES = {"anthropic": _anthropic_body, "gemini": _gemini_body, "bedrock": _bedrock_body}
