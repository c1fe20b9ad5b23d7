"""How long a worker takes to make 50,000 stored documents ready, Kafka's reading aside."""

import time

from benchmarks.report import table
from benchmarks.xml.corpus import histories
from benchmarks.xml.scale import Population
from siftstream.xml.topology import warm_up
from tests.xml.partition import Partition
from tests.xml.samples import record

DOCUMENTS, BATCH = 50_000, 500


def run(corpus):
    warm_up()
    partition = filled(corpus, DOCUMENTS)
    rows = [{"documents": DOCUMENTS, "CPU seconds": restore_seconds(partition)}]
    table("XML: restoring full-size documents, nearly all unlike in structure", rows)


def filled(corpus, documents):
    population, partition = Population(list(histories(corpus).values())), Partition()
    for first in range(0, documents, BATCH):
        names = [f"document {number}" for number in range(first, first + BATCH)]
        partition.send(*(record(name, population.fresh(name).decode()) for name in names))
    return partition


def restore_seconds(partition):
    partition.keeper.close()
    partition.keeper = None
    started = time.process_time()
    partition.restart()
    return time.process_time() - started
