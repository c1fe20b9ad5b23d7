"""The process that runs jobs: `python -m siftstream.collections.child`. `launcher` feeds it."""

import os
import pickle
import queue
import sys
import threading
import traceback
from typing import Any

from siftstream.collections.collection import TIME_BYTES, item_time
from siftstream.collections.job import Job
from siftstream.errors import UserError
from siftstream.program.logs import configure_logging
from siftstream.program.process import prepare_process


def main() -> None:
    prepare_process()
    configure_logging(verbose=False)
    # The streams come first for the processor, and a stray print must not reach the pipe.
    os.nice(10)
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    inbox: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_listen, args=[inbox], daemon=True).start()
    while True:
        try:
            reply = _run(inbox)
        except UserError as error:
            reply = str(error)
        except Exception as error:
            # Its message might quote a user's text, and this is logged.
            place = traceback.extract_tb(error.__traceback__)[-1]
            reply = f"{type(error).__name__} in {place.name}, line {place.lineno}"
        pickle.dump(reply, replies)
        replies.flush()


def _run(inbox: "queue.Queue[Any]") -> object:
    run, fields = inbox.get()
    ids: list[str] = []
    times: list[float] = []
    payloads: list[bytes] = []
    while piece := inbox.get():
        piece_ids, items = piece
        ids += piece_ids
        times += [item_time(item) / 1000 for item in items]
        payloads += [item[TIME_BYTES:] for item in items]
    if fields.pop("sorted"):
        order = sorted(range(len(ids)), key=ids.__getitem__)
        ids, times = [ids[place] for place in order], [times[place] for place in order]
        payloads = [payloads[place] for place in order]
    return run(Job(ids=ids, payloads=payloads, times=times, **fields))


def _listen(inbox: "queue.Queue[Any]") -> None:
    """The pipe closes however the worker ends, and this process ends with it."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
