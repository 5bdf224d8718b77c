"""usage: server.py SOCKET

Loading numpy takes longer than most tests do. This loads it once, and runs each program that client.py sends in a fork
of itself. It goes into the background when it is ready, and ends when SOCKET is removed. The imports that seem unused
are those that most programs need.
"""

import argparse  # noqa: F401
import contextlib
import gc
import marshal
import os
import signal
import socket
import sys
import traceback
import zipfile  # noqa: F401
from pathlib import Path

import numpy.testing  # noqa: F401


def execute(arguments: list[str]) -> int:
    """As python3 does with `-c CODE ARG...`, `- ARG...` or `FILE ARG...`."""
    sys.path[:1] = [os.path.dirname(arguments[0]), *filter(None, os.environ.get("PYTHONPATH", "").split(":"))]
    sys.dont_write_bytecode = True
    if arguments[0] == "-c":
        source = arguments.pop(1)
    else:
        source = sys.stdin.read() if arguments[0] == "-" else Path(arguments[0]).read_text()
    sys.argv = arguments
    names = {"__name__": "__main__", "__file__": arguments[0]}
    try:
        exec(compile(source, arguments[0], "exec"), names)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
            return 1
        return int(stop.code or 0)
    finally:
        names.clear()  # which closes the files that the program has left open
    return 0


def answer(client: socket.socket) -> None:
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    directory, environment, arguments = marshal.loads(client.makefile("rb").read())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    with open(0) as sys.stdin, open(1, "w") as sys.stdout, open(2, "w") as sys.stderr:
        try:
            status = execute(arguments)
        except Exception:
            traceback.print_exc()
            status = 1
    client.send(bytes([status]))


def serve(path: str) -> None:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen()
    listener.settimeout(1)
    if os.fork():
        return
    # bats waits for whatever holds its output open.
    null = os.open(os.devnull, os.O_RDWR)
    for number in map(int, os.listdir("/proc/self/fd")):
        if number != listener.fileno():
            os.dup2(null, number)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.freeze()
    while os.path.exists(path):
        with contextlib.suppress(TimeoutError), listener.accept()[0] as client:
            if not os.fork():
                try:
                    answer(client)
                finally:
                    os._exit(0)


serve(sys.argv[1])
