"""What the routes under /v1/graph answer, as /openapi.json describes it."""

from pydantic import BaseModel


class GraphNode(BaseModel):
    collection: str
    node: str
    cluster: int
    label: str | None


class GraphNodes(BaseModel):
    found: int
    nodes: list[GraphNode]


class GraphMembers(BaseModel):
    collection: str
    cluster: int
    size: int
    nodes: list[str]
