"""Published models. `file/NAME` holds one, and the latest `use/NAME` says which is in force."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import shared_topic
from siftstream.runtime import Record
from siftstream.sms.engine.model import Model
from siftstream.sms.shared_state import unsealed

MODELS = shared_topic("sms-models")
# Stands for the model that each worker was started with.
DEFAULT = "default"
KEPT = 10

_USE = Format("sms-model-use", 1)


class Releases:
    """What the topic holds. Its methods that change something only give the records to write."""

    def __init__(self, values: dict[bytes, bytes] | None = None) -> None:
        # In the order of each key's last write.
        self.values = values or {}

    def apply(self, records: Iterable[Record]) -> None:
        for record in records:
            self.values.pop(record.key or b"", None)
            if record.key and record.value is not None:
                self.values[record.key] = record.value

    def names(self) -> list[str]:
        """The one to use first, then those used before it."""
        uses = [key[4:].decode(errors="replace") for key in self.values if key.startswith(b"use/")]
        return list(dict.fromkeys([*reversed(uses), DEFAULT]))

    def load(self, name: str) -> Model:
        _USE.unseal(self.values.get(_key("use", name), b""))
        return Model.from_bytes(self.values.get(_key("file", name), b""))

    def rows(self, active: str) -> list[dict[str, Any]]:
        return [
            {
                "model": name,
                "source": "default" if name == DEFAULT else "published",
                "time": self._time(name),
                "active": name == active,
            }
            for name in self.names()
        ]

    def publishing(self, model: Model, time: float) -> list[KeyValue]:
        earlier = [name for name in self.names() if name not in (model.name, DEFAULT)]
        dropped = [(_key(k, name), None) for name in earlier[KEPT - 1 :] for k in ("use", "file")]
        return [(_key("file", model.name), model.to_bytes()), _use(model.name, time), *dropped]

    def restoring(self, name: str | None, time: float) -> tuple[str, KeyValue]:
        """Without a name, the model that was in use before the present one."""
        names = self.names()
        if name is None and len(names) == 1:
            raise UserError("no model has been published, so there is no earlier one")
        name = names[1] if name is None else name
        if name not in names:
            raise UserError(f"there is no model named {name!r}; choose from {', '.join(names)}")
        if name != DEFAULT:
            self.load(name)
        return name, _use(name, time)

    def _time(self, name: str) -> float | None:
        with suppress(UserError):
            use = self.values.get(_key("use", name), b"")
            return float(unsealed(_USE, use, time=float)["time"])
        return None


def _key(kind: str, name: str) -> bytes:
    return f"{kind}/{name}".encode()


def _use(name: str, time: float) -> KeyValue:
    return _key("use", name), _USE.seal(json.dumps({"time": time}).encode())
