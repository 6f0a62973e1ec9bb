"""What a rule runs: hand the step to the run's `step_server`, or else start it afresh.

It is run as a script and imports only the standard library, so that it starts in milliseconds.
"""

import json
import os
import signal
import socket
import sys
from contextlib import suppress

ADDRESS_VARIABLE = "OPTIFEAT_STEP_SERVER"


def main(arguments: list[str]) -> int:
    # The server's libraries are fixed to one thread.
    has_threads = any(word.startswith("--threads=") and word != "--threads=1" for word in arguments)
    with socket.socket(socket.AF_UNIX) as server:
        if has_threads or server.connect_ex(os.environ.get(ADDRESS_VARIABLE, os.devnull)):
            # -P keeps the working folder's own .py files from replacing the modules that we import.
            python = sys.executable
            os.execv(python, [python, "-P", "-m", "optifeat.runner.steps", *arguments])
        return _hand_over(server, arguments)


def _hand_over(server: socket.socket, arguments: list[str]) -> int:
    """The server answers with the step's process id and, if that ends by itself, its exit code."""
    request = {"arguments": arguments, "folder": os.path.realpath("."), "variables": {**os.environ}}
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


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
