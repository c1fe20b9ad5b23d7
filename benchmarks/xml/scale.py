"""100,000 full-size documents, nearly all unlike in structure, under updates with splits."""

import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil
from lxml import etree

from benchmarks.report import table
from benchmarks.xml.corpus import histories, with_elements
from siftstream import xml
from siftstream.xml.topology import warm_up

DOCUMENTS, UPDATES = 100_000, 10_000


def run(corpus):
    # A process of its own, so that its memory is the engine's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        rows = child.submit(measure, list(histories(corpus).values())).result()
    table(f"XML: {DOCUMENTS:,} documents", rows)


class Population:
    """Each document is a real one, at one of its versions, with two more elements."""

    def __init__(self, originals):
        self.originals = originals
        self.chance, self.documents = random.Random(0), {}

    def fresh(self, name):
        self.documents[name] = self.chance.choice(self.originals), 0, self._extras()
        return self._text(name)

    def revised(self, name, restructure):
        versions, number, extras = self.documents[name]
        self.documents[name] = versions, number + 1, self._extras() if restructure else extras
        return self._text(name)

    def bridge(self):
        """A document with the names of two others, which most often links their clusters."""
        pair = [etree.fromstring(each[0]) for each in self.chance.sample(self.originals, 2)]
        pair[0].append(pair[1])
        return etree.tostring(pair[0])

    def _extras(self):
        return [f"extra{self.chance.randrange(2000)}" for _ in range(2)]

    def _text(self, name):
        versions, number, extras = self.documents[name]
        return with_elements(versions[number % len(versions)], extras)


def measure(originals, documents=DOCUMENTS, updates=UPDATES, profile="structure"):
    warm_up()
    population, collection = Population(originals), xml.Collection(profile)
    chance, process = population.chance, psutil.Process()
    names = [f"document {number}" for number in range(documents)]

    def timed(change, *arguments):
        started = time.perf_counter()
        event = change(*arguments)
        return time.perf_counter() - started, event

    def mixed():
        """Of 200 changes, 176 are versions, half with a new structure; 22 delete or add."""
        for _ in range(updates // 200):
            yield timed(collection.put, "bridge", population.bridge())
            for name in chance.sample(names, 176):
                yield timed(collection.put, name, population.revised(name, chance.random() < 0.5))
            for name in chance.sample(names, 11):
                yield timed(collection.delete, name)
                yield timed(collection.put, name, population.fresh(name))
            yield timed(collection.delete, "bridge")

    def only_splits():
        for _ in range(100):
            collection.put("bridge", population.bridge())
            seconds, event = timed(collection.delete, "bridge")
            if event["splits"]:
                yield seconds, event

    def summary(phase, results):
        times, splits, peak = [], [], 0
        for seconds, event in results:
            times.append(1000 * seconds)
            splits += [split["documents"] for split in event["splits"]] if event else []
            if len(times) % 100 == 1:
                peak = max(peak, process.memory_info().rss)
        middle, high, worst = np.percentile(times, [50, 99, 100]).tolist()
        return (
            {"": phase, "a second": 1000 * len(times) / sum(times), "median ms": middle}
            | {"p99 ms": high, "worst ms": worst, "splits": len(splits)}
            | {"largest split": max(splits, default=0), "MB": peak // 10**6}
        )

    loading = (timed(collection.put, name, population.fresh(name)) for name in names)
    return [
        summary("loading", loading),
        summary("updates", mixed()),
        summary("splits alone", only_splits()),
    ]
