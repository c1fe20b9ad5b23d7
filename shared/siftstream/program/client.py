"""The client of a running service, for the commands and for users' programs."""

import itertools
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import orjson

from siftstream.errors import UserError
from siftstream.program.settings import secret, setting

if TYPE_CHECKING:
    from urllib.request import Request

_RECORDS_A_POST, _PAGE = 100, 5000
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Service:
    """A settings group: `@with_settings(service=Service)`."""

    url: str = setting("http://127.0.0.1:6066", "Any worker's HTTP address.")
    token: str = secret("The operator's token, if the worker has one.")

    def request(self, method: str, path: str, /, body: object = None, **query: object) -> bytes:
        """Send `body` as JSON, and the query's values that are not None."""
        from urllib.error import HTTPError
        from urllib.request import Request

        if not self.url.startswith(("http://", "https://")):
            raise UserError(f"--url must start with http:// or https://, unlike {self.url!r}")
        given = urlencode({n: value for n, value in query.items() if value is not None}, doseq=True)
        request = Request(
            f"{self.url.rstrip('/')}{path}?{given}",
            None if body is None else orjson.dumps(body),
            {"Content-Type": "application/json"},
            method=method,
        )
        if self.token:
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            return _answer(request)
        except HTTPError as error:
            is_json = error.headers.get_content_type() == "application/json"
            detail = orjson.loads(error.read()).get("detail") if is_json else None
            raise UserError(f"{detail or error.reason} (HTTP {error.code})") from error
        except OSError as error:
            raise UserError(
                f"no worker answers at {self.url}: start `siftstream serve`, or pass --url"
            ) from error

    def get(self, path: str, /, **query: object) -> Any:
        return orjson.loads(self.request("GET", path, **query))

    def post(self, path: str, body: object = None, **query: object) -> Any:
        return orjson.loads(self.request("POST", path, body, **query))

    def send(self, lane: str, records: Iterable[Mapping[str, Any]], collection: str = "") -> None:
        """Put records on a collection lane's input topic. `collection` is for those with none."""
        usual, rest = {"collection": collection} if collection else {}, iter(records)
        while some := [usual | dict(record) for record in itertools.islice(rest, _RECORDS_A_POST)]:
            self.post(f"/v1/{lane}/records", some)

    def members(self, lane: str, collection: str = "default") -> Iterator[dict[str, Any]]:
        """Each member of a collection, with its cluster and metadata, in order of their ids."""
        after = None
        while True:
            page = self.get(f"/v1/{lane}/export", collection=collection, limit=_PAGE, after=after)
            yield from page["members"]
            if (after := page["next"]) is None:
                return

    def pages(
        self, path: str, size: int, field: str | None = None, **query: object
    ) -> Iterator[dict[str, Any]]:
        """Every row of a route with `limit` and `offset`. `field` holds them in an object."""
        for offset in itertools.count(0, size):
            answer = self.get(path, limit=size, offset=offset, **query)
            rows = answer[field] if field else answer
            yield from rows
            if len(rows) < size:
                return

    def latest(self, lane: str, collection: str = "default", run: bool = False) -> Any:
        """A scheduled lane's summary of a collection; with `run`, after running it now."""
        if run:
            status = self.post(f"/v1/{lane}/run", collection=collection, wait=True)
            while status["running"]:
                time.sleep(1)
                status = self.get(f"/v1/{lane}/status", collection=collection)
            if status["error"]:
                raise UserError(f"the run failed: {status['error']}")
        return self.get(f"/v1/{lane}/result", collection=collection)


def _answer(request: "Request") -> bytes:
    """A question is asked again while the service says to, as when a collection changes workers."""
    from urllib.error import HTTPError
    from urllib.request import urlopen

    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            with urlopen(request, timeout=90) as response:
                content: bytes = response.read()
                return content
        except HTTPError as error:
            wait = error.headers.get("Retry-After", "")
            is_passing = error.code == 503 and request.method == "GET" and wait.isdecimal()
            if not is_passing or time.monotonic() + int(wait) > deadline:
                raise
            error.close()
            time.sleep(max(int(wait), 0.1))
