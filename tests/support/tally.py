"""A small lane that uses all of the runtime. Its running totals expose any loss or repeat.

Files in the folder $TALLY_SWITCHES turn faults on: `fragile`, `broken` and `stuck`. With `newer`,
a worker starts with one more stage, as a later release may.
"""

import os
import time
from pathlib import Path

import orjson
from fastapi import APIRouter

from siftstream.app.worker import run_worker
from siftstream.errors import Refused
from siftstream.kafka.topics import Topic, shared_topic, state_topic, work_topic
from siftstream.program.logs import configure_logging
from siftstream.program.settings import KafkaSettings, WorkerSettings, with_settings
from siftstream.program.terminal import command_group
from siftstream.runtime import Followed, Processor, Stage, Topology, collection_of, parse_object
from siftstream.runtime.lane import Streaming

INPUT, TOTALS = Topic("tally.in"), Topic("tally.totals")
WORK, STATE, NOTES = work_topic("tally"), state_topic("tally"), shared_topic("tally")
EXTRA = Topic("tally.extra")
notes, restores = {}, []


def switched_on(fault):
    return Path(os.environ["TALLY_SWITCHES"], fault).exists()


class Router(Processor):
    def process(self, records, out):
        while switched_on("stuck"):
            time.sleep(0.05)
        if switched_on("broken"):
            raise RuntimeError("a bad release")
        for record in records:
            try:
                fields = parse_object(record.value)
                if fields.get("picky") and switched_on("fragile"):
                    raise Refused("invalid_field", "not today")
                out.forward(WORK, collection_of(fields), record)
            except Refused as refusal:
                out.reject(record, refusal)


class Tally(Processor):
    def restore(self, state):
        restores.append(len(state))
        self.totals = {key.decode(): int(value) for key, value in state.items()}

    def process(self, records, out):
        for record in records:
            fields = orjson.loads(record.value)
            total = self.totals[record.route] = self.totals.get(record.route, 0) + 1
            if fields.get("poison") and switched_on("fragile"):
                raise KeyError("the state is already changed")
            if fields.get("alarm"):
                self.due = out.now
            out.put(record.route.encode(), b"%d" % total)
            out.emit(
                TOTALS, None, orjson.dumps(fields | {"total": total, "again": record.replayed})
            )

    def tick(self, out):
        out.emit(TOTALS, None, b'{"rang": true}')
        out.when_written(TOTALS, lambda offsets, more: more.put(b"rang at", b"%d" % offsets[0]))


def take_notes(records):
    notes.update(
        {record.key.decode(): record.value and record.value.decode() for record in records}
    )


def router(_, runtime):
    routes = APIRouter()

    @routes.get("/totals/{name}")
    async def total(name: str):
        return await runtime.ask(WORK, name, lambda tally: tally.totals.get(name, 0))

    @routes.put("/notes/{name}")
    async def write_note(name: str, text: str):
        await runtime.publish(NOTES, [(name.encode(), text.encode())])

    @routes.get("/notes")
    async def read_notes():
        return notes

    @routes.get("/restores")
    async def count_restores():
        """Those of a partition that holds any state."""
        return sum(map(bool, restores))

    return routes


@with_settings(kafka=KafkaSettings, worker=WorkerSettings)
def main(kafka, worker):
    configure_logging(worker.verbose)
    lane = Topology(
        name="tally",
        stages=[
            *(Stage(topic, Router, b"{}") for topic in [INPUT, EXTRA][: 1 + switched_on("newer")]),
            Stage(WORK, Tally, b"{}", state=STATE),
        ],
        outputs=[TOTALS],
        followed=[Followed(NOTES, take_notes)],
    )
    parts = Streaming(topology=lambda _: lane, routes=router, demo=lambda _: iter([]))
    run_worker(kafka, worker, [(parts, lane)])


if __name__ == "__main__":
    app = command_group("tally")
    app.command()(main)
    app()
