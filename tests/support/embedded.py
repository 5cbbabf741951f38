"""Helpers for a real 135M-parameter model, and a fake Hugging Face Hub on loopback."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from lessonflow import models
from lessonflow._util import background
from lessonflow.models import Listener, Request

SMALL_MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
COMMIT = "a" * 40


class RecordingListener(Listener):
    def __init__(self):
        self.pieces, self.notices = [], []

    def text(self, piece):
        self.pieces.append(piece)

    def notice(self, message, fraction=None):
        self.notices.append((message, fraction))


def request_completion(name, message, listener=None, *, node="step", prompt="Be brief.", **request_options):
    request = Request(node, prompt, lambda: [{"role": "user", "content": message}], **request_options)
    return background.run_blocking(
        models.resolve_model(name, None, Path.cwd()).complete(request, listener or Listener())
    )


def stop_workers(*, forget=True):
    """Kill the model workers that are children of this process."""
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if any(part.endswith("local_worker.py") for part in child.cmdline()):
                child.kill()
    if forget:
        models.get_embedded_model.cache_clear()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        """Maps a repository name to its file contents by file name, or to an HTTP error status."""
        self.downloads = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        path = self.path.partition("?")[0]
        owner, name, *path_parts = path.removeprefix("/api/models").strip("/").split("/", 4)
        files = self.server.repositories.get(f"{owner}/{name}", 404)
        if isinstance(files, int):
            self.send_body(files, b"{}")
        elif path_parts[:1] == ["tree"]:
            tree = [
                {"type": "file", "path": key, "size": len(data), "oid": _compute_etag(key)}
                for key, data in files.items()
            ]
            self.send_body(200, json.dumps(tree).encode())
        elif path_parts[:1] != ["resolve"]:
            self.send_body(200, json.dumps({"id": f"{owner}/{name}", "sha": COMMIT}).encode())
        elif path_parts[2] not in files:
            self.send_body(404, b"{}")
        else:
            if self.command == "GET":
                self.server.downloads.append(path)
            self.send_body(200, files[path_parts[2]], path_parts[1] if len(path_parts[1]) == len(COMMIT) else COMMIT)

    do_HEAD = do_GET

    def send_body(self, status, body, commit=COMMIT):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", _compute_etag(self.path.rpartition("/")[2]))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")


def _compute_etag(name):
    return hashlib.sha1(name.encode()).hexdigest()
