"""The command that shows who runs a deployment."""

from typing import Any

from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import JsonFlag, note, print_rows, wants_json


@with_settings(service=Service)
def workers(service: Service, as_json: JsonFlag = False) -> None:
    """List the deployment's workers, with their lanes, partitions and any problem."""
    overview = service.get("/v1/overview")
    if overview["problem"]:
        note(f"Only the worker that answered is listed: {overview['problem']}")
    found = overview["workers"]
    print_rows(found if wants_json(as_json) else map(_short_row, found), as_json)


def _short_row(worker: dict[str, Any]) -> dict[str, object]:
    problems = [f"{lane}: {why}" for lane, why in worker["lanes"].items() if why]
    return {
        "address": worker["address"],
        "version": worker["version"],
        "lanes": list(worker["lanes"]),
        "partitions": worker["partitions"],
        "state": worker["problem"] or problems or "ready",
    }
