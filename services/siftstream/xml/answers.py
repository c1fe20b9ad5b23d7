"""What the routes under /v1/xml answer, as /openapi.json describes it."""

from typing import Literal

from pydantic import BaseModel


class XmlCollection(BaseModel):
    collection: str
    documents: int = 0
    versions: int = 0
    clusters: int = 0
    bytes: int = 0
    error: str | None = None


class XmlCluster(BaseModel):
    cluster: int
    size: int
    root: str
    sample: list[str]


class XmlMember(BaseModel):
    id: str
    cluster: int
    version: int
    bytes: int
    root: str


class XmlNeighbour(BaseModel):
    id: str
    distance: float
    cluster: int


class XmlVersion(BaseModel):
    """`time` is in seconds since 1970. `size` counts the nodes that the operations touch."""

    version: int
    time: int
    bytes: int
    cluster: int
    inserts: int
    deletes: int
    updates: int
    size: int


class XmlText(BaseModel):
    id: str
    version: int
    encoding: str
    xml: str


class XmlChange(BaseModel):
    op: Literal["insert", "delete", "update"]
    path: str
    old: str | None
    new: str | None


class XmlDiff(BaseModel):
    """The counts are of all changes, also when `limit` cuts their list short."""

    id: str
    old: int
    new: int
    inserts: int
    deletes: int
    updates: int
    size: int
    identical: bool
    changes: list[XmlChange]
