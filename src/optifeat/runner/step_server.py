"""A process that imports the libraries once, and then forks for each step of a local run.

Imports would otherwise take seconds in every step, and most of a small study's time.
"""

import fcntl
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from optifeat.runner.environment import use_threads
from optifeat.runner.step_client import ADDRESS_VARIABLE

_LONGEST_ADDRESS = 100  # bytes, for a Unix socket
# In the order of their use. None compiles with numba, whose cache each step chooses for itself.
_PRELOADED = (
    "optifeat.runner.steps",
    "optifeat.data.assemble",
    "optifeat.study.splits.make",
    "optifeat.runner.status",
    "optifeat.study.evaluation.evaluate",
    "optifeat.runner.scoring",
    "numba.core.registry",
)


@contextmanager
def serving_steps() -> Iterator[dict[str, str]]:
    """Keep a server running, and give the variables by which steps find it."""
    with tempfile.TemporaryDirectory(prefix="optifeat-") as folder:  # Only we may enter it.
        address = str(Path(folder, "steps"))
        if sys.platform != "linux" or len(os.fsencode(address)) > _LONGEST_ADDRESS:
            yield {}
            return
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
            server = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
        with server:
            try:
                yield {ADDRESS_VARIABLE: address}
            finally:
                server.kill()


def _serve(listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_threads(1)
    for name in _PRELOADED:
        import_module(name)
    sys.modules["numba.core.registry"].cpu_target.target_context.refresh()
    fingerprints = import_module("optifeat.study.store.fingerprints")
    fingerprints.code_behind([])  # Each fit checks this digest of the code just loaded.
    gc.freeze()  # A collection would touch, and so copy, all of a fork's memory.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # Standard input ends when the run does, however that happens.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            if not os.fork():
                listener.close()
                _run_step(client)


def _run_step(client: socket.socket) -> NoReturn:
    from optifeat.runner import child, steps

    exit_code = 1
    try:
        arguments = _take_the_clients_place(client)
        child.START_METHOD = "fork"
        exit_code = steps.main(arguments)
    except SystemExit as stop:
        if isinstance(stop.code, int):
            exit_code = stop.code
        else:
            print(stop.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        with suppress(OSError):
            client.sendall(f"{exit_code}\n".encode())
        os._exit(exit_code)


def _take_the_clients_place(client: socket.socket) -> list[str]:
    """Take over its files, folder and variables, and return its arguments."""
    for number, descriptor in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    request = json.loads(client.makefile().readline())
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["variables"])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The client sends nothing more. So SIGIO, which ends this process, means that it was killed.
    fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(client, fcntl.F_SETFL, fcntl.fcntl(client, fcntl.F_GETFL) | os.O_ASYNC)
    client.sendall(f"{os.getpid()}\n".encode())
    return request["arguments"]


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
