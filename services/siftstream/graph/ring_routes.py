"""The routes about spam rings."""

from fastapi import APIRouter, HTTPException

from siftstream.collections.culprit_routes import culprit_router
from siftstream.collections.keeper import Keeper
from siftstream.collections.routes import ask_keeper
from siftstream.collections.topology import PeriodicTopology
from siftstream.graph.engine.kinds import LINK, NUMBER, RINGS, SENDER
from siftstream.runtime.runtime import Runtime
from siftstream.verdicts.culprits import Culprits


def ring_router(topology: PeriodicTopology, runtime: Runtime) -> APIRouter:
    async def look_up(ring: int) -> Culprits:
        def nodes(keeper: Keeper) -> list[str]:
            return sorted(n for n, own in keeper.collections[RINGS].members.items() if own == ring)

        names = await ask_keeper(topology, runtime, RINGS, nodes)
        if not names:
            raise HTTPException(404, "the latest result has no such ring")
        return Culprits(
            *(
                dict.fromkeys(name.removeprefix(kind) for name in names if name.startswith(kind))
                for kind in (SENDER, LINK, NUMBER)
            )
        )

    return culprit_router(look_up)
