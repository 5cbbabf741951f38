"""A real JupyterLab, started by `lessonflow lab`, and a real Chromium to drive it."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
EXPECT_TIMEOUT_MS = 45_000
expect.set_options(timeout=EXPECT_TIMEOUT_MS)


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        yield playwright.chromium.launch(executable_path=path, args=[loopback_only])


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _start_kernel_server(data_directory, environment, log):
    """Start `kernel_server.py`, and make it the "python3" kernel in `data_directory`."""
    script, socket_path = str(Path(__file__).with_name("kernel_server.py")), str(data_directory / "socket")
    command = [sys.executable, "-P", "-S", script, "start", socket_path, "-f", "{connection_file}"]
    (spec_directory := data_directory / "kernels/python3").mkdir(parents=True)
    spec = {"argv": command, "display_name": "Python 3", "language": "python"}
    (spec_directory / "kernel.json").write_text(json.dumps(spec))
    server_command = [sys.executable, "-P", script, "serve", socket_path]
    return subprocess.Popen(server_command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


class Lab:
    def __init__(self, home, environment, python=sys.executable, *, forks_kernels=False):
        self.root = home / "work"
        self.root.mkdir()
        port, self.token = find_free_port(), secrets.token_hex(8)
        self.base_url = f"http://127.0.0.1:{port}"
        settings = home / "config/lab/user-settings/@jupyterlab/notebook-extension"
        settings.mkdir(parents=True)
        (settings / "tracker.jupyterlab-settings").write_text('{"kernelShutdown": true}')
        private_directories = {
            "JUPYTER_CONFIG_DIR": "config",
            "JUPYTER_RUNTIME_DIR": "runtime",
            "IPYTHONDIR": "ipython",
            "XDG_CONFIG_HOME": "xdg",
        }
        options = [f"--port={port}", "--ip=127.0.0.1", f"--IdentityProvider.token={self.token}", "--no-browser"]
        environment = os.environ | environment | {name: str(home / path) for name, path in private_directories.items()}
        self._kernel_server = None
        with (home / "lab.log").open("w") as log:
            if forks_kernels:
                environment["JUPYTER_PATH"] = str(home / "data")
                self._kernel_server = _start_kernel_server(home / "data", environment, log)
            self.process = subprocess.Popen(
                [python, "-m", "lessonflow", "lab", *options, "--LabApp.expose_app_in_browser=True"],
                cwd=self.root,
                env=environment,
                stdout=log,
                stderr=log,
            )
        for _ in range(600):
            with suppress(OSError):
                self.request_api("status")
                return
            time.sleep(0.1)
        raise RuntimeError((home / "lab.log").read_text())

    def request_api(self, path, method="GET"):
        request = urllib.request.Request(f"{self.base_url}/api/{path}?token={self.token}", method=method)
        with urllib.request.urlopen(request) as response:
            return json.loads(response.read() or "null")

    def stop_kernels(self):
        for session in self.request_api("sessions"):
            with suppress(urllib.error.HTTPError):  # Closing a notebook ends its session too.
                self.request_api(f"sessions/{session['id']}", "DELETE")

    def close(self):
        self.process.terminate()
        self.process.wait(30)
        if self._kernel_server:
            self._kernel_server.kill()
            self._kernel_server.wait()

    def open_notebook(self, page, name, *cells):
        path = self.root / name
        path.parent.mkdir(exist_ok=True)
        if cells:
            kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
            nbformat.write(
                nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel), path
            )
        if getattr(page, "has_empty_lab", False):
            page.has_empty_lab = False
            page.evaluate("path => jupyterapp.commands.execute('docmanager:open', { path }).then(() => {})", name)
        else:
            page.goto(f"{self.base_url}/lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={self.token}")
        return Notebook(page, path.parent)


class PageCache:
    """Passes a page with JupyterLab on to the next test, because loading it is most of a test's time.

    A test that adds a listener or a script, navigates or resizes gets a newly loaded page, and does not pass it on.
    """

    MAX_USE_COUNT = 12
    _MODIFYING_METHODS = ("on", "route", "add_init_script", "emulate_media", "set_viewport_size", "reload")
    _CLOSE_DOCUMENTS = """() => {
        if (!window.jupyterapp || document.querySelector(".jp-Dialog")) return false;
        for (const widget of [...jupyterapp.shell.widgets("main")]) if (widget.context) widget.dispose();
        return true;
    }"""

    def __init__(self, context):
        self.errors = []
        """The stacks of the widgets' uncaught errors."""
        self._context, self._page, self._use_count = context, None, 0

    def acquire_page(self):
        self.errors.clear()
        if self._page is None:
            self._page, self._use_count = self._context.new_page(), 0
            # The widgets are loaded from blob: URLs, which distinguishes their errors from JupyterLab's own.
            self._page.on("pageerror", lambda error: "blob:" in (error.stack or "") and self.errors.append(error.stack))
            for name in self._MODIFYING_METHODS:
                setattr(self._page, name, partial(self._call_modifying_method, getattr(self._page, name)))
        self._use_count += 1
        return self._page

    def _call_modifying_method(self, method, *arguments, **keywords):
        self._page.has_empty_lab, self._use_count = False, self.MAX_USE_COUNT
        return method(*arguments, **keywords)

    def release_page(self, *, has_failed):
        page = self._page
        if has_failed or self._use_count >= self.MAX_USE_COUNT or not page.evaluate(self._CLOSE_DOCUMENTS):
            page.close()
            self._page = None
        else:
            page.has_empty_lab = True


class Notebook:
    def __init__(self, page, directory):
        self.page, self.directory = page, directory
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'", timeout=60_000
        )

    def execute_command(self, name, arguments=None):
        self.page.evaluate(
            "([name, args]) => jupyterapp.commands.execute(name, args).then(() => {})", [name, arguments or {}]
        )

    def run_cell(self, index):
        """Run a cell, and return its output area."""
        self.page.evaluate("index => { jupyterapp.shell.currentWidget.content.activeCellIndex = index }", index)
        self.execute_command("notebook:run-cell")
        return self.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"] .jp-OutputArea')

    def run_python(self, code):
        """Run code in the notebook's kernel, and return what it printed."""
        return self.page.evaluate(
            """async code => {
                const future = jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({ code });
                let printed = "";
                future.onIOPub = ({ content }) => { printed += content.text ?? content.traceback?.join("\\n") ?? ""; };
                await future.done;
                return printed.trim();
            }""",
            code,
        )

    def start_python(self, code):
        """Run code in the notebook's kernel, without waiting for it to finish."""
        self.page.evaluate(
            "code => void jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({ code })", code
        )

    def restart(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.wait_for_kernel()
