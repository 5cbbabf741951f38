"""An HTTP server on loopback, with a SearXNG search endpoint and the pages that a test adds to `pages`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}"
        search_result = {"title": "Levers", "url": f"{self.base_url}/levers", "content": "A lever turns on a fulcrum."}
        self.pages = {
            "/search": ("application/json", json.dumps({"results": [search_result]}).encode()),
            "/levers": (
                "text/html; charset=latin-1",
                "<nav>Menu</nav><script>x</script><p>Vægtstang</p>".encode("latin-1"),
            ),
        }
        self.requested_paths = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def environment(self):
        return {"LESSONFLOW_SEARCH": "searxng", "SEARXNG_API_BASE": self.base_url}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.requested_paths.append(self.path)
        content_type, body = self.server.pages.get(self.path.partition("?")[0], (None, b""))
        self.send_response(302 if content_type == "redirect" else 200 if content_type else 404)
        self.send_header(
            *(("Location", body) if content_type == "redirect" else ("Content-Type", content_type or "text/plain"))
        )
        self.end_headers()
        self.wfile.write(b"" if content_type == "redirect" else body)
