"""What the routes under /v1/xml answer, as /openapi.json describes it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

Generation = Annotated[int, Field(description="Changes if the id is deleted and sent again.")]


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
    time: int
    metadata: dict[str, Any]


class XmlNeighbour(BaseModel):
    """`distance` is by the profile. The last two are null past 32 MiB of neighbours."""

    id: str
    distance: float
    cluster: int
    content_distance: float | None
    identical: bool | None


class _Revision(BaseModel):
    version: int
    time: int = Field(description="In seconds since 1970.")
    metadata: dict[str, Any]


class XmlVersion(_Revision):
    """`size` counts the nodes that the operations touch."""

    generation: Generation
    bytes: int
    cluster: int
    inserts: int
    deletes: int
    updates: int
    moves: int
    size: int


class XmlText(BaseModel):
    id: str
    version: int
    generation: Generation
    encoding: str
    xml: str


class XmlWords(BaseModel):
    before: str
    old: str
    new: str
    after: str


class XmlChange(BaseModel):
    op: Literal["insert", "delete", "update", "move"]
    path: str
    old: str | None
    new: str | None
    words: list[XmlWords] | None = Field(default=None, description="For a long text's update.")


class XmlDiff(BaseModel):
    """The counts are of all pages. `time` and `metadata` are those of version `new`."""

    id: str
    generation: Generation
    time: int
    metadata: dict[str, Any]
    total: int
    old: int
    new: int
    inserts: int
    deletes: int
    updates: int
    moves: int
    size: int
    identical: bool
    changes: list[XmlChange]


class XmlValues(_Revision):
    values: list[str]


class XmlValuePage(BaseModel):
    versions: list[XmlValues]
    next: int | None = Field(description="The `before` of the next page.")


class XmlRecentChange(XmlChange, _Revision):
    id: str


class XmlRecentPage(BaseModel):
    """A page may be short, or empty, and still have a `next`."""

    changes: list[XmlRecentChange]
    next: str | None = Field(description="The `cursor` of the next page.")
