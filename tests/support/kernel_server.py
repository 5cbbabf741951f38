"""Fork Jupyter kernels from a process that has imported the large libraries, which saves each test several seconds.

`serve SOCKET` runs that process. `start SOCKET ARGUMENTS` is the kernel's command: it stays alive in the kernel's
place, and the kernel ends when it does.
"""

import gc
import json
import os
import signal
import socket
import sys
import threading

PRELOADED_MODULES = (
    "litellm",
    "openai.resources",
    "ipykernel.kernelapp",
    "ipykernel.ipkernel",
    "celpy",
    "lessonflow.widgets.studio",
)


def serve(socket_path):
    listener = socket.create_server(socket_path, family=socket.AF_UNIX)
    os.environ.update(LITELLM_MODE="PRODUCTION", LITELLM_OFFLINE_MODE="true")
    for name in PRELOADED_MODULES:
        __import__(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return run_kernel(connection)
        connection.close()


def run_kernel(connection):
    from ipykernel.kernelapp import IPKernelApp

    def kill_when_disconnected():
        connection.recv(1)
        os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    directory, environment, arguments = json.loads(connection.makefile().readline())
    os.chdir(directory)
    os.environ.update(environment)
    os.environ.pop("JPY_PARENT_PID", None)
    connection.sendall(b"%d\n" % os.getpid())
    threading.Thread(target=kill_when_disconnected, daemon=True).start()
    # ipywidgets registers its comm targets when a kernel imports it, and it was imported before the fork.
    IPKernelApp.launch_instance([*arguments, "--IPKernelApp.extra_extensions=ipywidgets"])


def start_kernel(socket_path, *arguments):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(socket_path)
        connection.sendall(json.dumps([os.getcwd(), dict(os.environ), arguments]).encode() + b"\n")  # noqa: PTH109
        kernel_id = int(connection.makefile().readline())
        signal.signal(signal.SIGINT, lambda *_: os.killpg(kernel_id, signal.SIGINT))
        connection.recv(1)


if __name__ == "__main__":
    {"serve": serve, "start": start_kernel}[sys.argv[1]](*sys.argv[2:])
