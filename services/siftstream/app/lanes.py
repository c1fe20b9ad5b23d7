"""The lanes. Each is a package with the same parts:

- `settings.Settings`: its flags for `serve`
- `agent.build(settings)`: its `Lane`
- `api.router(lane, runtime)`: its routes under /v1/<lane>
- `cli.app`: its commands, and `cli.records(topic, path)`: a file as keys and values for `send`
- `demo.traffic(seed)`: an endless series of lists of (topic, key, value), one list a second
"""

from importlib import import_module
from types import ModuleType

from siftstream.errors import UserError

LANES = ("sms", "xml", "docs", "graph", "rules")


def part_of(lane: str, part: str) -> ModuleType:
    return import_module(f"siftstream.{lane}.{part}")


def chosen_lanes(names: str) -> list[str]:
    chosen = [name.strip().lower() for name in names.split(",") if name.strip()]
    for name in chosen:
        if name not in LANES:
            raise UserError(f"there is no lane named {name!r}; choose from {', '.join(LANES)}")
    return list(dict.fromkeys(chosen or LANES))
