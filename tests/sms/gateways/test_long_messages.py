from hypothesis import given, settings
from hypothesis import strategies as st

from siftstream.sms.gateways.smpp import long_messages
from siftstream.sms.gateways.smpp.short_message import ShortMessage
from siftstream.sms.gateways.user_data import Concatenation
from tests.sms.gateways.prize_filter import BLOCKED_NUMBER, PrizeFilter


def part(text, number, total=2, reference=7, customer="acme", to="2", binary=False):
    place = Concatenation(reference, number, total)
    return ShortMessage(customer, False, "1", [to], text, binary, place)


def passes(judge, *batch, now=0):
    blocked = judge.screen.blocked(batch, now)
    return [each not in blocked for each in batch]


def one_by_one(judge, *parts):
    return [passes(judge, each)[0] for each in parts]


def verdicts(judge):
    return [(record["text"], record["blocked"]) for record in judge.records]


def test_the_whole_decides_and_is_recorded_once():
    judge = PrizeFilter()
    assert one_by_one(judge, part("a pri", 1), part("ze", 2)) == [True, False]
    assert all(one_by_one(judge, part("prize", 1, reference=8), part(" draw", 2, reference=8)))
    assert verdicts(judge) == [("a prize", True), ("prize draw", False)]


def test_parts_that_are_read_together_are_refused_together():
    assert passes(PrizeFilter(), part("ze", 2), part("pri", 1)) == [False, False]


def test_customers_recipients_and_references_are_kept_apart():
    judge, others = PrizeFilter(), [{"customer": "b"}, {"to": "3"}, {"reference": 8}]
    assert all(one_by_one(judge, part("pri", 1), *(part("ze", 2, **each) for each in others)))
    assert passes(judge, part("ze", 2, to="+2")) == [False]


def test_a_refused_part_stays_refused_but_its_reference_can_be_used_again():
    judge = PrizeFilter()
    tries = part("prize", 1), part("!", 2), part("!", 2), part("?", 2, binary=True)
    assert one_by_one(judge, *tries) == [True, False, False, False]
    assert one_by_one(judge, part("see ", 1), part("you", 2)) == [True, True]
    assert verdicts(judge)[-1] == ("see you", False)


def test_a_resent_part_passes_unrecorded_and_a_changed_one_is_judged():
    judge = PrizeFilter()
    assert all(one_by_one(judge, part("pri", 1), part("nt", 2), part("nt", 2)))
    assert verdicts(judge) == [("print", False)]
    assert passes(judge, part("ze", 2)) == [False]


def test_a_decoy_does_not_hide_the_part_that_it_replaces():
    parts = part("prize", 1), part("hello", 1), part("!", 2)
    assert one_by_one(PrizeFilter(), *parts) == [True, True, False]


def test_the_policy_stops_the_first_part():
    judge = PrizeFilter()
    assert passes(judge, part("hello", 1, to=BLOCKED_NUMBER)) == [False]
    judge.screen.record_incomplete(61)
    assert [record["fragment"] for record in judge.records] == ["unscored"]


def test_a_sender_who_leaves_spam_unfinished_has_its_fragments_scored_for_an_hour():
    judge = PrizeFilter()
    assert passes(judge, part("prize", 1)) == [True]
    judge.screen.record_incomplete(60)
    batch = part("prize", 1, reference=8), part("hello", 1, reference=9)
    assert passes(judge, *batch, part("prize", 1, customer="b"), now=61) == [False, True, True]
    assert passes(judge, part("prize", 1, reference=10), now=4000) == [True]


def test_an_incomplete_message_is_recorded_and_still_remembered():
    judge = PrizeFilter()
    passes(judge, part("pri", 1), part("a", 1, reference=8), part("b", 2, reference=8))
    for now in (59, 61, 200):
        judge.screen.record_incomplete(now)
    assert [(r["text"], r.get("missing_parts")) for r in judge.records] == [
        ("ab", None),
        ("pri", 1),
    ]
    assert passes(judge, part("ze", 2), now=80_000) == [False]


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(long_messages, "_MAX_BYTES", 20_000)
    judge = PrizeFilter()
    passes(judge, *(part("pri", 1, reference=n) for n in range(100)))
    judge.screen.record_incomplete(0)
    assert passes(judge, part("ze", 2, reference=0), part("ze", 2, reference=99)) == [True, False]


TEXTS = {0: ["a pr", "i", "ze"], 1: ["a pr", "i", "nt"], 2: ["prize", " dr", "aw"]}
arrivals = st.tuples(st.sampled_from(list(TEXTS)), st.integers(1, 3))


@settings(max_examples=300)
@given(st.lists(st.lists(arrivals, min_size=1, max_size=5), max_size=12))
def test_in_any_order_with_any_repeats_spam_is_never_complete_and_the_rest_passes(batches):
    judge, arrived = PrizeFilter(), set()
    for batch in batches:
        parts = [part(TEXTS[which][number - 1], number, 3, which) for which, number in batch]
        for (which, number), passed in zip(batch, passes(judge, *parts), strict=True):
            assert passed or which == 0
            if passed and which == 0:
                arrived.add(number)
    assert len(arrived) < 3
