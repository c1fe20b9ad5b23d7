"""Refuses what a route does not know, since a dropped condition would widen what was asked."""

from collections.abc import Mapping
from typing import Any

from fastapi import HTTPException, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query

from siftstream.app.guard import GATEWAY_PATHS


async def known_parameters(request: Request) -> None:
    """Gateways add parameters of their own, and so do links to the console."""
    path = request.scope["path"]
    if not request.scope["query_string"] or path in GATEWAY_PATHS or not path.startswith("/v1/"):
        return
    fields = get_flat_params(request.scope["route"].dependant)
    known = {field.alias: field for field in fields if isinstance(field.field_info, Query)}
    # By custom, `_` only keeps a browser from using its copy.
    for name in request.query_params.keys() - {"_"}:
        if name not in known:
            takes = ", ".join(known) or "none"
            raise HTTPException(
                422, f"{name[:60]!r} is no parameter here; this route takes {takes}"
            )
        takes_list = "list[" in str(known[name].field_info.annotation)
        if len(request.query_params.getlist(name)) > 1 and not takes_list:
            raise HTTPException(422, f"`{name}` is given more than once")


def in_words(error: Mapping[str, Any]) -> str:
    """One of pydantic's findings, as a line that names the field."""
    names = [part for part in error["loc"][1:] if isinstance(part, str)] or error["loc"][:1]
    items = [part + 1 for part in error["loc"][1:2] if isinstance(part, int) and part]
    field = "`" + ".".join(names).encode(errors="replace").decode()[:100] + "`"
    if error["type"] == "json_invalid":
        return "the body is not JSON"
    problems = {"extra_forbidden": " is no field of this request", "missing": " is missing"}
    problem = problems.get(error["type"], ": " + error["msg"].removeprefix("Value error, "))
    return "".join(f"item {number}: " for number in items) + field + problem
