"""The routes that campaigns and rings have in common."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel

from siftstream.verdicts.culprits import Culprits

Kind = Literal["sender", "link", "number"]


class Culprit(BaseModel):
    kind: Kind
    name: str
    messages: int | None


class CulpritPage(BaseModel):
    total: int
    found: int
    members: list[Culprit]


def culprit_router(look_up: Callable[[int], Awaitable[Culprits]]) -> APIRouter:
    routes = APIRouter()

    @routes.get("/{group}/members")
    async def members(
        group: int,
        kind: Kind | None = None,
        search: Annotated[str, Query(max_length=200)] = "",
        limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> CulpritPage:
        """Its links, call-back numbers and senders, as of the latest run."""
        held, wanted = await look_up(group), search.strip().casefold()
        kinds: dict[Kind, dict[str, int | None]] = {
            "link": held.links,
            "number": held.numbers,
            "sender": held.senders,
        }
        spellings = wanted, "".join(wanted.split()).lstrip("0") or wanted
        found = [
            (each, name, count)
            for each, names in kinds.items()
            for name, count in (names.items() if kind in (None, each) else ())
            if spellings[0] in name or spellings[1] in name
        ]
        page = [Culprit(kind=k, name=name, messages=n) for k, name, n in found[offset:][:limit]]
        return CulpritPage(total=sum(map(len, kinds.values())), found=len(found), members=page)

    return routes
