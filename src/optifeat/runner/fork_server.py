"""A process that imports the libraries once, and then forks for each step of a local run.

Every rule runs this file as a script, which hands its step to the server, or starts it afresh if
there is none. So that this takes milliseconds, only the standard library is imported at the top.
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

ADDRESS_VARIABLE = "OPTIFEAT_FORK_SERVER"
# -P keeps the working folder's own .py files from replacing the modules that we import.
CLIENT = [sys.executable, "-P", __file__]
AFRESH = ["-P", "-m", "optifeat.runner.steps"]  # a Python's arguments
_LONGEST_ADDRESS = 100  # bytes, for a Unix socket
# None of these compiles with numba, whose cache each step chooses for itself.
_PRELOADED = (
    "optifeat.runner.steps",
    "optifeat.data.fetch",
    "optifeat.study.splits.make",
    "optifeat.runner.status",
    "optifeat.study.evaluation.evaluate",
    "optifeat.runner.scoring",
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
            command = [*CLIENT, "serve", str(listener.fileno())]
            server = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
        with server:
            try:
                yield {ADDRESS_VARIABLE: address}
            finally:
                server.kill()


def _call(arguments: list[str]) -> int:
    """The server answers with the step's process id and, if that ends by itself, its exit code."""
    # The server's libraries are fixed to one thread.
    has_threads = any(word.startswith("--threads=") and word != "--threads=1" for word in arguments)
    server = socket.socket(socket.AF_UNIX)
    if has_threads or server.connect_ex(os.environ.get(ADDRESS_VARIABLE, os.devnull)):
        os.execv(sys.executable, [sys.executable, *AFRESH, *arguments])
    request = {"arguments": arguments, "folder": str(Path.cwd()), "variables": {**os.environ}}
    socket.send_fds(server, [b" "], [0, 1, 2])
    server.sendall(json.dumps(request).encode() + b"\n")
    replies = server.makefile()
    step = int(replies.readline())

    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(step, number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, pass_on)
    return int(replies.readline() or 1)


def _serve(listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _preload()
    signal.signal(signal.SIGCHLD, _reap)
    # Standard input ends when the run does, however that happens.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            if not os.fork():
                listener.close()
                _run_step(client)


def _preload() -> None:
    from optifeat.runner.environment import use_threads

    use_threads(1)
    import numba

    from optifeat.study.store.fingerprints import code_behind

    for name in _PRELOADED:
        import_module(name)
    numba.njit(lambda: 0)()  # The first call sets numba up, even to load compiled code.
    code_behind([])  # Each fit checks this digest of the code just loaded.
    gc.freeze()  # A collection would touch, and so copy, all of a fork's memory.


def _reap(*_: object) -> None:
    """Were the signal ignored, `time` would not count the steps."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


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
    if sys.argv[1] == "serve":
        _serve(socket.socket(fileno=int(sys.argv[2])))
    else:
        sys.exit(_call(sys.argv[1:]))
