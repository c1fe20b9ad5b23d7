"""What the routes of all lanes with collections answer, as /openapi.json describes it."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel

Settings = TypeVar("Settings")


class Accepted(BaseModel):
    accepted: int


class Dropped(BaseModel):
    dropped: str


class InForce(BaseModel, Generic[Settings]):
    """`overridden` names the settings that were set for this collection."""

    collection: str
    settings: Settings
    overridden: list[str]


class Member(BaseModel, extra="allow"):
    """The lane's page lists any other fields."""

    id: str
    cluster: int | None
    time: float | None
    metadata: dict[str, Any]


class MemberPage(BaseModel):
    """Pass `next` as `after` for the next page; it is null on the last."""

    collection: str
    total: int
    members: list[Member]
    next: str | None


class Listed(BaseModel):
    """`run` is 0 and `time` null until there is a result. The lane fills a `reserved` one."""

    collection: str
    items: int = 0
    run: int
    time: float | None
    error: str | None
    reserved: bool


class Summary(BaseModel, extra="allow"):
    """The lane's page lists the other fields."""

    collection: str
    run: int
    time: float
    items: int


class Status(BaseModel):
    collection: str
    items: int
    run: int
    changed: bool
    running: bool
    finished_runs: int
    error: str | None
