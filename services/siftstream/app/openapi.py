"""Completes FastAPI's description with what the routes cannot know: credentials and errors."""

import re
from pathlib import PurePosixPath
from typing import Any

from fastapi import FastAPI

from siftstream.app.guard import GATEWAY_PATHS, MAX_BODY_BYTES, OPEN_PATHS

_SCHEMES = {
    "bearer": {
        "type": "http",
        "scheme": "bearer",
        "description": "An operator's token, or on the gateways' routes SIFTSTREAM_GATEWAY_TOKEN.",
    },
    "basic": {
        "type": "http",
        "scheme": "basic",
        "description": "Any user name, with the same token as the password.",
    },
    "gatewayUrl": {
        "type": "apiKey",
        "in": "query",
        "name": "token",
        "description": "SIFTSTREAM_GATEWAY_TOKEN, for a gateway that can only be given a URL.",
    },
}
_ERRORS = {
    "400": "The input is refused; `detail` names the cause.",
    "401": "The token is missing or wrong.",
    "403": "The request comes from another web site, or the token does not reach here.",
    "404": "There is no such thing, no result yet, or no worker that runs the lane.",
    "413": f"The body is over {MAX_BODY_BYTES:,} bytes, or a record is over its lane's limit.",
    "422": "A parameter or field is unknown, or has the wrong type or range.",
    "503": "Kafka or the owning worker cannot answer just now. Ask again after Retry-After.",
}
_ERROR = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}
_FILE_TYPES = {".svg": "image/svg+xml", ".gexf": "application/gexf+xml"}


def describe(api: FastAPI) -> dict[str, Any]:
    """FastAPI keeps the result, and completing it twice changes nothing."""
    description = FastAPI.openapi(api)
    components = description["components"]
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    components["schemas"]["Error"] = _ERROR
    components["securitySchemes"] = _SCHEMES
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    components["responses"] = {
        status: {"description": meaning, "content": content} for status, meaning in _ERRORS.items()
    }
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            _complete(path, method, operation)
    return description


def _complete(path: str, method: str, operation: dict[str, Any]) -> None:
    operation["operationId"] = "_".join([method, *re.findall(r"\w+", path.removeprefix("/v1"))])
    if path in OPEN_PATHS:
        operation["security"] = []
        return
    schemes = _SCHEMES if path in GATEWAY_PATHS else ("bearer", "basic")
    operation["security"] = [{scheme: []} for scheme in schemes]
    answers = operation["responses"]
    answers |= {status: {"$ref": f"#/components/responses/{status}"} for status in _ERRORS}
    if file_type := _FILE_TYPES.get(PurePosixPath(path).suffix):
        answers["200"]["content"] = {file_type: {"schema": {"type": "string"}}}
