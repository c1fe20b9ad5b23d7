"""Child processes that never outlive this one, even after `kill -9`."""

import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO


@contextmanager
def tied_to_us(
    command: Sequence[str], log: IO[bytes], environment: Mapping[str, str] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a command for the length of a `with` block, and kill it then if it still runs."""
    # Sessions of their own, so that Ctrl-C reaches only us and we choose the order of stopping.
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment,
        start_new_session=True,
    ) as child:  # fmt: skip
        # The pipe closes however we end, which no signal handler could promise.
        with subprocess.Popen(
            ["/bin/sh", "-c", f"read _; kill -9 {child.pid}"],
            stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True,
        ) as guard:  # fmt: skip
            try:
                yield child
            finally:
                child.kill()
                guard.kill()
        child.wait()
