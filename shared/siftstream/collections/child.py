"""The process that runs jobs: `python -m siftstream.collections.child`. `launcher` feeds it."""

import os
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import msgspec

from siftstream.collections.job import Job
from siftstream.errors import UserError
from siftstream.program.logs import configure_logging
from siftstream.program.process import prepare_process


def main() -> None:
    prepare_process()
    configure_logging(verbose=False)
    # The streams come first for the processor, and for memory.
    os.nice(10)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    threading.Thread(target=_end_with_worker, daemon=True).start()
    pipe: Connection[Any, Any] = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_reply(*_receive(pipe)))


def _receive(pipe: "Connection[Any, Any]") -> tuple[Any, Job]:
    run, fields, sorts_items = pipe.recv()
    columns: list[list[Any]] = [[], [], [], []]
    while piece := pipe.recv_bytes():
        for column, more in zip(columns, msgspec.msgpack.decode(piece), strict=True):
            column += more
    if sorts_items:
        order = sorted(range(len(columns[0])), key=columns[0].__getitem__)
        columns = [[column[place] for place in order] for column in columns]
    ids, payloads, times, metadata = columns
    return run, Job(ids=ids, payloads=payloads, times=times, metadata=metadata, **fields)


def _reply(run: Any, job: Job) -> object:
    try:
        return run(job)
    except UserError as error:
        return str(error)
    except Exception as error:
        # Its message might quote a user's text, and this is logged.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} in {place.name}, line {place.lineno}"


def _end_with_worker() -> None:
    """Standard input closes however the worker ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
