"""Published models. `file/NAME` holds one, and the latest `use/NAME` says which is in force."""

import logging
from collections.abc import Iterable
from typing import Any

import msgspec

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import shared_topic
from siftstream.runtime import Record
from siftstream.sms.engine.model import Model
from siftstream.sms.engine.storage import is_title

log = logging.getLogger(__name__)

MODELS = shared_topic("sms-models")
# Stands for the model that each worker was started with.
DEFAULT = "default"
KEPT = 10

_USE = Format("sms-model-use", 1)


class Use(msgspec.Struct, omit_defaults=True):
    """When a model was last chosen, when it was published, and what a person called it."""

    time: float | None = None
    published: float | None = None
    title: str = ""

    @property
    def first_time(self) -> float | None:
        """Release 0.1.0 stored only the one time."""
        return self.published or self.time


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

    def choose(self, default: Model) -> tuple[str, Model]:
        """The latest that can be read, so that a restarted worker chooses as the others did."""
        names = self.names()
        for name in names[: names.index(DEFAULT)]:
            try:
                return name, self.load(name)
            except UserError as error:
                log.error(f"refusing a published model: {error}")
        return DEFAULT, default

    def use(self, name: str) -> Use:
        try:
            return msgspec.json.decode(
                _USE.unseal(self.values.get(_key("use", name), b"")), type=Use
            )
        except (UserError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return Use()

    def find(self, wanted: str | None) -> str:
        """By its name or title; without either, the one that was in use before the present one."""
        names = self.names()
        if wanted is None and len(names) == 1:
            raise UserError("no model has been published, so there is no earlier one")
        if wanted is None or wanted in names:
            return wanted or names[1]
        titles = {name: self.use(name).title for name in names}
        if titled := [name for name in names if wanted and titles[name] == wanted]:
            return max(titled, key=lambda name: self.use(name).first_time or 0)
        known = ", ".join(title or name for name, title in titles.items())
        raise UserError(f"there is no model named {wanted!r}; choose from {known}")

    def rows(self, active: str) -> list[dict[str, Any]]:
        return [
            {
                "model": name,
                "name": use.title or None,
                "source": "default" if name == DEFAULT else "published",
                "time": None if name == DEFAULT else use.first_time,
                "chosen": use.time,
                "active": name == active,
            }
            for name in self.names()
            for use in [self.use(name)]
        ]

    def publishing(self, model: Model, time: float, title: str = "") -> list[KeyValue]:
        if title == DEFAULT or not is_title(title):
            raise UserError(f"a model's name must be short and printable, and not {DEFAULT!r}")
        earlier = [name for name in self.names() if name not in (model.name, DEFAULT)]
        dropped = [(_key(k, name), None) for name in earlier[KEPT - 1 :] for k in ("use", "file")]
        use = Use(time, time, title or self.use(model.name).title)
        return [(_key("file", model.name), model.to_bytes()), _record(model.name, use), *dropped]

    def restoring(self, wanted: str | None, time: float) -> tuple[str, KeyValue]:
        name = self.find(wanted)
        if name != DEFAULT:
            self.load(name)
        before = self.use(name)
        return name, _record(name, Use(time, before.first_time, before.title))


def _key(kind: str, name: str) -> bytes:
    return f"{kind}/{name}".encode()


def _record(name: str, use: Use) -> KeyValue:
    return _key("use", name), _USE.seal(msgspec.json.encode(use))
