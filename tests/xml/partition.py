import orjson

from siftstream.runtime import Forwarded, Output
from siftstream.xml.engine import history
from siftstream.xml.keeper import Keeper
from siftstream.xml.settings import Settings
from siftstream.xml.topics import HISTORY, XML_CHANGES


class Partition:
    """A keeper, with dictionaries in place of its two compacted topics."""

    def __init__(self):
        self.state, self.history, self.offset, self.written = {}, {}, 0, 0
        self.restart()

    def restart(self, **settings):
        self.keeper = Keeper(Settings(**settings), set())
        self.keeper.restore(dict(self.state))

    def arriving(self, fields):
        self.offset += 1
        route, value = fields.get("collection", "default"), orjson.dumps(fields)
        return Forwarded(route, None, value, [], 1000 * self.offset, "xml.versions", 0, self.offset)

    def send(self, *records):
        # A fixed time, so that the state is the same in every run.
        out = Output(now=1_800_000_000)
        self.keeper.process([self.arriving(r) if isinstance(r, dict) else r for r in records], out)
        offsets = []
        for key, value, _ in out.emitted.get(HISTORY, ()):
            self.written += 1
            offsets.append(self.written)
            self.history[key] = self.written, value
        for hook in out.write_hooks.values():
            hook(offsets, out)
        for key, value in out.state.items():
            self.state.pop(key, None)
            self.state |= {key: value} if value else {}
        events = [orjson.loads(value) for _, value, _ in out.emitted[XML_CHANGES]]
        return events + [refusal.cause for _, refusal in out.rejected]

    def version(self, collection, name, number):
        tracker, log = self.keeper.collections[collection], dict(self.history.values())
        offsets = self.keeper.trails[tracker.heads[name].serial].offsets
        records = [log[offsets[n - 1]] for n in tracker.way_to(name, number)]
        return history.rewind(tracker.current(name), records).text.decode()
