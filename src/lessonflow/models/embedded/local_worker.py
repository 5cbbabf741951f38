"""The process that serves or converts the embedded model. It runs as a script, so that it starts quickly.

A separate process keeps llama.cpp's logs out of the notebook, and a crash or an out-of-memory kill away from the
kernel. Requests and responses are lines of JSON on its standard input and output. A server's first line is its options.
"""

import json
import os
import queue
import secrets
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NoReturn, TextIO

Send = Callable[..., None]
Inbox = queue.Queue[dict[str, Any]]
_SOCKET_NAME = "llama.sock"
_temporary_directories: list[str] = []


def _exit_process() -> NoReturn:
    for directory in _temporary_directories:
        shutil.rmtree(directory, ignore_errors=True)
    os._exit(0)


def _detach_standard_streams() -> tuple[TextIO, TextIO]:
    """Move the pipes to the parent off descriptors 0 and 1, and return them.

    Native libraries print to descriptor 1. On Windows they also query descriptor 0 while they load, which blocks
    for as long as another thread reads from that pipe (numpy/numpy#24290).
    """
    requests, responses = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, responses


def _read_requests(requests: TextIO, inbox: Inbox) -> None:
    """End of file means that the parent has exited."""
    try:
        for line in requests:
            inbox.put(json.loads(line))
    finally:
        _exit_process()


def _convert_model(send: Send, directory: str, target: str) -> None:
    from lessonflow.errors import ModelError
    from lessonflow.languages import get_phrase
    from lessonflow.models.embedded.local_convert import convert

    try:
        convert(Path(directory), Path(target), lambda fraction: send(fraction=fraction))
    except ModelError as error:
        phrase = get_phrase(error)
        assert phrase
        send(error=phrase.key, values=phrase.values)
    else:
        send(ready=True)


def _load_server(options: dict[str, Any], thread_count: int, api_key: str) -> Any:
    import xllamacpp as llama  # type: ignore[import-untyped]

    params = llama.CommonParams()
    params.model.path, params.chat_template = options["file"], options["chat_template"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = thread_count
    # The weights are repacked for the processor, so a mapped file would be in memory twice.
    params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # The slots share one KV cache of a fixed size. The second cache, of saved slots, would grow to 8 GB.
    params.n_parallel, params.kv_unified = options["slot_count"], True
    params.n_ctx, params.kv_unified_per_slot = options["cache_size"], options["window"]
    params.cache_ram_mib, params.cache_idle_slots, params.n_ctx_checkpoints = 0, False, 2
    params.slot_save_path = options["prefix_directory"] + os.sep
    # A request can be cancelled only between batches, and a processor reads larger ones no faster.
    gpu_types = (
        llama.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU,
        llama.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_IGPU,
    )
    has_gpu = any(device["type"] in gpu_types for device in llama.get_device_info())
    params.n_batch = params.n_ubatch = 128 if has_gpu else 32
    params.warmup = params.fit_params = params.ui = params.endpoint_slots = False
    params.verbosity = 1  # Errors only. Higher levels can quote what users wrote.
    # Only this process calls the HTTP server. It has a random key and, where possible, a private socket file.
    params.api_keys, params.n_threads_http = [api_key], 1
    if sys.platform != "win32":
        _temporary_directories.append(tempfile.mkdtemp(prefix="lessonflow-"))
        os.chdir(_temporary_directories[0])  # An absolute path could exceed the limit for socket addresses.
        params.hostnames = [_SOCKET_NAME]
    return llama.Server(params)


def _post_json(server: Any, api_key: str, path: str, body: str) -> str:
    """For the endpoints that xllamacpp has no method for."""
    if sys.platform == "win32":
        connection = HTTPConnection(server.listening_address.removeprefix("http://"))
    else:
        connection = HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(_SOCKET_NAME)
    try:
        connection.request("POST", path, body, {"Authorization": f"Bearer {api_key}"})
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def _serve_requests(send: Send, inbox: Inbox, thread_count: int) -> None:
    def forward_chunk(request_id: int, chunk: str) -> bool:
        """Return True to cancel the response, which any newer request does."""
        send(id=request_id, chunk=json.loads(chunk))
        return not inbox.empty()

    api_key = secrets.token_hex()
    server = _load_server(inbox.get(), thread_count, api_key)
    handlers = {"/chat/completions": server.handle_chat_completions, "/completions": server.handle_completions}
    send(ready=True)
    while True:
        if request := inbox.get():
            path, body = request["path"], json.dumps(request["body"])
            try:
                if path in handlers:
                    handlers[path](body, partial(forward_chunk, request["id"]))
                else:
                    forward_chunk(request["id"], _post_json(server, api_key, path, body))
            except (RuntimeError, ValueError, OSError) as error:  # Such as a chat template that rejects the messages.
                send(id=request["id"], chunk={"error": {"type": "exception", "message": str(error)}})
            send(id=request["id"], chunk=None)


def main(task: str, *arguments: str) -> None:
    requests, responses = _detach_standard_streams()
    inbox = Inbox()
    threading.Thread(target=_read_requests, args=(requests, inbox), daemon=True).start()

    def send_message(**message: Any) -> None:
        responses.write(json.dumps(message) + "\n")

    if task == "convert":
        _convert_model(send_message, *arguments)
    else:
        os.umask(0o077)  # llama.cpp creates the files of the prefix cache.
        _serve_requests(send_message, inbox, int(arguments[0]))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
    _exit_process()
