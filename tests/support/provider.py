"""A model provider on loopback with the streaming protocols of OpenAI, Anthropic, Gemini, Bedrock and Ollama."""

import json
import re
import struct
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

API_KEY = "test-key-0123456789abcdef"


@dataclass
class Stream:
    text: str
    finish_reason: str | None = "stop"
    """The finish reason. None interrupts the stream."""
    usage: bool = True
    refusal: bool = False
    release_event: threading.Event | None = None
    """The last word is sent only after this event is set."""
    tool_calls: tuple = ()
    """The name and the arguments of each tool call."""
    same_index: bool = False
    deltas: tuple = ()
    """Deltas that precede the text in OpenAI's protocol, such as reasoning."""
    cost: float | None = None
    cached_tokens: int = 0
    """Tokens read from Anthropic's cache."""
    error: dict | None = None
    """Follows the text, in OpenAI's protocol."""
    final_fields: dict = field(default_factory=dict)
    """Additional keys of the choice that has the finish reason, in OpenAI's protocol."""
    block_reason: str | None = None
    """Gemini's reason for blocking the prompt."""


class MalformedStream(Stream):
    """One event in the middle of the stream is not JSON."""


@dataclass
class ErrorResponse:
    code: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    extra_fields: dict = field(default_factory=dict)
    """Additional keys of the error object."""


def create_azure_filter_results(category):
    """Return Azure's filter annotations, with `category` as the one that triggered."""
    results = {name: {"filtered": False, "severity": "safe"} for name in ("hate", "self_harm", "sexual", "violence")}
    result = {"severity": "medium"} if category in results else {"detected": True}
    return results | {"jailbreak": {"filtered": False, "detected": False}, category: {"filtered": True, **result}}


def create_azure_filter_error(category="self_harm"):
    """Return the HTTP 400 response with which Azure blocks a prompt."""
    message = (
        "The response was filtered due to the prompt triggering Azure OpenAI's content management policy. "
        "Please modify your prompt and retry."
    )
    inner = {"code": "ResponsibleAIPolicyViolation", "content_filter_result": create_azure_filter_results(category)}
    fields = {"type": None, "param": "prompt", "code": "content_filter", "status": 400, "innererror": inner}
    return ErrorResponse(400, message, extra_fields=fields)


class Provider(ThreadingHTTPServer):
    """Responds with the items in `queue`, and when it is empty with `respond(body)`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.queue, self.requests, self.times, self.paths, self.keys = [], [], [], [], []
        self.installed_models = {}
        """For Ollama's and LM Studio's routes: the context window and the capabilities of each model."""
        self.respond = lambda body: "Hello there."
        self.filtered_phrases = set()
        """A request with one of these anywhere in its messages, in any letter case, gets Azure's filter error."""
        self.filtered_requests = []

    def get_response(self, body):
        text = json.dumps(body, ensure_ascii=False).casefold()
        if any(json.dumps(phrase, ensure_ascii=False)[1:-1].casefold() in text for phrase in self.filtered_phrases):
            self.filtered_requests.append(body)
            return create_azure_filter_error()
        return self.queue.pop(0) if self.queue else self.respond(body)

    @property
    def base_url(self):
        return f"http://127.0.0.1:{self.server_port}"

    @property
    def environment(self):
        address = self.base_url
        return {
            "OPENAI_API_BASE": f"{address}/v1",
            "OPENAI_API_KEY": API_KEY,
            "ANTHROPIC_API_BASE": address,
            "ANTHROPIC_API_KEY": API_KEY,
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        installed = self.server.installed_models.items()
        if self.path == "/api/tags":
            self.send_json(200, {"models": [{"name": name, "digest": "0123456789abcdef"} for name, _ in installed]})
        elif self.path == "/api/v0/models":
            models = [{"id": name, "type": "llm", "loaded_context_length": window} for name, (window, _) in installed]
            self.send_json(200, {"data": [*models, {"id": "nomic", "type": "embeddings"}]})
        elif self.headers["Authorization"] == f"Bearer {API_KEY}":
            self.send_json(200, {"data": [{"id": "workshop"}]})
        else:
            self.send_json(401, {})

    def send_model_info(self, name):
        if name not in self.server.installed_models:
            return self.send_json(404, {"error": f"model '{name}' not found"})
        window, capabilities = self.server.installed_models[name]
        model_info = {"general.architecture": "llama", "llama.context_length": window}
        return self.send_json(200, {"model_info": model_info, "capabilities": ["completion", *capabilities]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            self.send_model_info(body["model"])
            return
        self.server.requests.append(body)
        self.server.paths.append(self.path)
        self.server.keys.append(self.headers["x-api-key"] or self.headers["Authorization"])
        self.server.times.append(time.monotonic())
        if "stream_options" in body and not body.get("stream"):
            reply = ErrorResponse(400, "'stream_options' is only allowed when 'stream' is true")
        else:
            reply = self.server.get_response(body)
        if isinstance(reply, ErrorResponse):
            error = {"message": reply.message, "type": "error", **reply.extra_fields}
            self.send_json(reply.code, {"error": reply.message if self.path == "/api/chat" else error}, reply.headers)
            return
        if not isinstance(reply, Stream):
            reply = Stream(reply if isinstance(reply, str) else json.dumps(reply))
        if self.path.endswith("/chat/completions") and not body.get("stream"):
            self.send_json(200, _build_completion(reply, body))
            return
        if self.path.endswith("/converse-stream"):
            self.send_headers(200, {"Content-Type": "application/vnd.amazon.eventstream"})
            self.wfile.writelines(_encode_aws_event(*event) for event in _iter_bedrock_events(reply))
            return
        self.send_headers(200, {"Content-Type": "text/event-stream"})
        events = next(iter_events for route, iter_events in _EVENT_ITERATORS.items() if route in self.path)(reply, body)
        event_format = "{}\n" if self.path == "/api/chat" else "data: {}\n\n"
        with suppress(ConnectionError):
            for number, event in enumerate(events):
                if isinstance(reply, MalformedStream) and number == (2 if self.path.endswith("/messages") else 0):
                    event = json.dumps(event)[:-9]
                self.wfile.write(
                    event_format.format(
                        event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
                    ).encode(errors="backslashreplace")
                )

    def send_json(self, code, body, headers=()):
        self.send_headers(code, {"Content-Type": "application/json", **dict(headers)})
        self.wfile.write(json.dumps(body).encode())

    def send_headers(self, code, headers):
        self.send_response(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


def _iter_words(reply):
    if not isinstance(reply.text, str):  # A generator, which may block between items.
        yield from reply.text
        return
    words = re.findall(r"\s*\S+", reply.text)
    yield from words[:-1]
    if reply.release_event:
        reply.release_event.wait(30)
    yield from words[-1:]


def _iter_openai_events(reply, body):
    common_fields = {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": f"{body['model']}-0001"}

    def build_chunk(delta, finish_reason=None):
        fields = reply.final_fields if finish_reason else {}
        return common_fields | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason, **fields}]}

    yield from map(build_chunk, reply.deltas)
    for word in _iter_words(reply):
        yield build_chunk({"role": "assistant", "refusal" if reply.refusal else "content": word})
    if reply.error:
        yield {"error": reply.error}
    for number, (name, arguments) in enumerate(reply.tool_calls):
        text, index = json.dumps(arguments), 0 if reply.same_index else number
        first_delta = {
            "index": index,
            "id": f"id{number}",
            "type": "function",
            "function": {"name": name, "arguments": text[:5]},
        }
        yield build_chunk({"tool_calls": [first_delta]})
        yield build_chunk({"tool_calls": [{"index": index, "function": {"arguments": text[5:]}}]})
    if reply.finish_reason:
        yield build_chunk({}, "tool_calls" if reply.tool_calls else reply.finish_reason)
        if reply.usage and body.get("stream_options", {}).get("include_usage"):
            usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
            yield common_fields | {"choices": [], "usage": usage | ({} if reply.cost is None else {"cost": reply.cost})}
        yield "[DONE]"


def _build_completion(reply, body):
    message = {"role": "assistant", "content": reply.text}
    return {
        "id": "chat-1",
        "object": "chat.completion",
        "created": 1,
        "model": f"{body['model']}-0001",
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


def _iter_anthropic_events(reply, body):
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "model": f"{body['model']}-0001"}
    usage = {"input_tokens": 100, "output_tokens": 1, "cache_read_input_tokens": reply.cached_tokens}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    for word in _iter_words(reply):
        yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": word}}
    if reply.finish_reason:
        yield {"type": "content_block_stop", "index": 0}
        for index, (name, arguments) in enumerate(reply.tool_calls, 1):
            block = {"type": "tool_use", "id": f"id{index}", "name": name, "input": {}}
            yield {"type": "content_block_start", "index": index, "content_block": block}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = (
            "tool_use"
            if reply.tool_calls
            else {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}.get(
                reply.finish_reason, reply.finish_reason
            )
        )
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 20}}
        yield {"type": "message_stop"}


def _iter_responses_events(reply, body):
    common_fields = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": f"{body['model']}-0001",
        "output": [],
    }
    yield {"type": "response.created", "response": common_fields}
    for word in _iter_words(reply):
        yield {
            "type": "response.refusal.delta" if reply.refusal else "response.output_text.delta",
            "item_id": "m",
            "output_index": 0,
            "content_index": 0,
            "delta": word,
        }
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    status, details = (
        ("completed", None) if reply.finish_reason == "stop" else ("incomplete", {"reason": reply.finish_reason})
    )
    yield {
        "type": f"response.{status}",
        "response": common_fields | {"status": status, "usage": usage, "incomplete_details": details},
    }


def _iter_gemini_events(reply, body):
    def build_chunk(parts, **fields):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **fields}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-0001"}

    if reply.block_reason:
        yield {"promptFeedback": {"blockReason": reply.block_reason}, "usageMetadata": {"promptTokenCount": 100}}
        return
    for word in _iter_words(reply):
        yield build_chunk([{"text": word}])
    for name, arguments in reply.tool_calls:
        yield build_chunk([{"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "c2lnbmVk"}])
    if reply.finish_reason:
        yield build_chunk([{"text": ""}], finishReason=reply.finish_reason.upper())


def _iter_ollama_events(reply, body):
    def build_chunk(content="", **fields):
        return {"model": body["model"], "message": {"role": "assistant", "content": content, **fields}, "done": False}

    yield from map(build_chunk, _iter_words(reply))
    for name, arguments in reply.tool_calls:
        yield build_chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}}])
    if reply.finish_reason:
        yield build_chunk() | {
            "done": True,
            "done_reason": reply.finish_reason,
            "prompt_eval_count": 100,
            "eval_count": 20,
        }


def _iter_bedrock_events(reply):
    yield "messageStart", {"role": "assistant"}
    for word in _iter_words(reply):
        yield "contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": word}}
    yield "contentBlockStop", {"contentBlockIndex": 0}
    yield "messageStop", {"stopReason": "end_turn" if reply.finish_reason == "stop" else reply.finish_reason}
    yield "metadata", {"usage": {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120}}


def _encode_aws_event(event_type, payload):
    """Return one frame of AWS's binary event stream. Header type 7 is a string."""
    fields = {":event-type": event_type, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    content = headers + json.dumps(payload).encode()
    prelude = struct.pack(">II", len(content) + 16, len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + content
    return frame + struct.pack(">I", zlib.crc32(frame))


_EVENT_ITERATORS = {
    "/messages": _iter_anthropic_events,
    "/responses": _iter_responses_events,
    ":streamGenerateContent": _iter_gemini_events,
    "/api/chat": _iter_ollama_events,
    "": _iter_openai_events,
}
