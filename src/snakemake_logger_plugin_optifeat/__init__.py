"""`snakemake --logger optifeat`: tells the `optifeat run` that started it how many jobs are done.

Snakemake finds a plug-in by its package's name, which is why this lies outside `optifeat`.
"""

import os
import re
from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

PROGRESS = re.compile(r"optifeat progress: (?P<done>\d+)/(?P<total>\d+)\n")


class LogHandler(LogHandlerBase):
    # Snakemake's own text still goes to standard error, from where it reaches the log.
    writes_to_stream = writes_to_file = needs_rulegraph = has_formatter = False
    has_filter = True  # The default one would drop progress under --quiet.

    def emit(self, record: LogRecord) -> None:
        from snakemake.common import NOTHING_TO_BE_DONE_MSG

        if getattr(record, "event", None) == LogEvent.PROGRESS:
            _send(vars(record)["done"], vars(record)["total"])
        elif record.msg == NOTHING_TO_BE_DONE_MSG:
            _send(0, 0)


def _send(done: int, total: int) -> None:
    # Unbuffered and in one piece, since Snakemake's other threads and its jobs write there too.
    os.write(2, f"optifeat progress: {done}/{total}\n".encode())
