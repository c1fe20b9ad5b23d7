"""The `serve` commands to compare. SIFTSTREAM_RELEASE names the last release's `siftstream`."""

import os

from tests.support.deployment import SIFTSTREAM


def releases():
    last = os.environ.get("SIFTSTREAM_RELEASE")
    return {"this release": (*SIFTSTREAM, "serve")} | (
        {"last release": (last, "serve")} if last else {}
    )
