import random

from siftstream.collections.job import Job
from siftstream.graph.edges import FIELDS, edge_metadata, parse_edge
from siftstream.graph.engine.options import Options
from siftstream.graph.job import recluster
from siftstream.graph.spam import SpamEdges
from siftstream.verdicts.sample import Sampled


def verdicts(messages, **fields):
    return [(None, Sampled(text, "spam", sender=sender, **fields)) for sender, text in messages]


def summary_of(messages, **fields):
    edges = {parse_edge(edge): edge for _, edge in SpamEdges(500)(verdicts(messages, **fields))}
    ids, payloads = map(list, zip(*edges, strict=True))
    metadata = [edge_metadata(edge, FIELDS) for edge in edges.values()]
    job = Job("rings", ids, payloads, [0] * len(ids), 0, {}, {}, 0, metadata)
    return recluster(job, Options(), rings=True).summary


def rings_of(messages):
    return sorted(sorted(ring["senders"]) for ring in summary_of(messages)["clusters"])


def test_shorteners_known_or_not_do_not_join_rings():
    messages = [
        (f"ring{ring}-{n}", f"See scam{ring}.example, https://bit.ly/{ring}x{n} or lnk.example/{n}")
        for ring in range(4)
        for n in range(3 + ring)
    ]
    loners = [(f"loner{n}", f"Go to https://bit.ly/l{n} or lnk.example/l{n}") for n in range(30)]
    expected = [[f"ring{ring}-{n}" for n in range(3 + ring)] for ring in range(4)]
    assert rings_of(messages + loners) == expected
    assert summary_of(messages + loners)["common_links"] == ["lnk.example"]


def test_a_ring_that_rotates_its_domains_stays_whole():
    generator = random.Random(0)
    messages = [
        (f"sender{n}", f"Pay at fee{domain}.example")
        for n in range(100)
        for domain in generator.sample(range(20), 2)
    ]
    [ring] = summary_of(messages)["clusters"]
    assert (ring["sender_count"], ring["link_count"]) == (100, 20)


def test_numbers_tie_senders_however_they_are_spelled():
    messages = [
        ("Alpha", "Call +44 7700 900123"),
        ("ALPHA", "Visit win.example"),
        ("beta", "Ring 0044 7700-900123 now"),
        ("447700900123", "Visit other.example"),
        ("alone", "Visit alone.example"),
        ("", "Visit win.example"),
    ]
    assert rings_of(messages) == [["+447700900123", "alpha", "beta"]]


def test_a_national_number_is_its_international_form():
    messages = [("a", "Call +44 20 7946 0999"), ("b", "Call 020 7946 0999")]
    assert rings_of(messages) == [["a", "b"]]
    [ring] = summary_of(messages, region="GB")["clusters"]
    assert (ring["sender_count"], ring["numbers"]) == (2, ["+442079460999"])


def test_digits_that_nobody_can_call_tie_nobody():
    text = "See {0}.example/pay/4402079460999 from 192.168.100.200. Tracking number 940011189922"
    [ring] = summary_of([(name, text.format(name)) for name in ("aa", "bb")])["clusters"] or [{}]
    assert not ring.get("numbers")


def test_counts_from_a_sample_say_so():
    messages = [("a", "win.example"), ("b", "win.example")]
    assert [summary_of(messages, weight=weight)["sampled"] for weight in (1, 3)] == [False, True]


def test_a_flood_is_sampled_evenly_at_the_set_rate():
    now = 0
    derive = SpamEdges(10, clock=lambda: now)
    flood = verdicts((f"s{n}", "win.example") for n in range(1000))
    assert [len(derive(flood)) for _ in range(2)] == [200, 0]
    now = 1
    senders = [edge["source"] for _, edge in derive(flood)]
    assert senders == [f"sender:s{n}" for n in range(0, 1000, 100)]
