"""The memory of senders, links and numbers, as plain functions."""

import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from siftstream.runtime import Forwarded, Output
from siftstream.sms import Model
from siftstream.sms.live.digests import read_names, template_digests
from siftstream.sms.live.history import Standing, remember, sender_keys
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.memory import DAY_SECONDS, KEPT_DAYS, SLOTS, Memory
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.scoring import Scorer
from siftstream.sms.live.summaries import MESSAGE, Summary
from siftstream.sms.shared_state import read_history
from siftstream.sms.stages.history import Historian
from siftstream.sms.summary import Sampler
from tests.sms.live.samples import CODE, HAM, SPAM

START = 19_000
OWN_LINK = "Your statement is ready at https://northbank.example/statements"
OTHER_LINK = OWN_LINK.replace("northbank", "northbank-login")
starter = cache(Model.starter)


def on(day, *records):
    return Messages.of(records, (START + day) * DAY_SECONDS + 60)


def summary_of(messages):
    return Summary.of(messages, Judge(Scorer(starter())).judge(messages))


class Site:
    def __init__(self, days=(), text=OWN_LINK, **fields):
        self.scorer = Scorer(starter(), memory=Memory.empty())
        for day in days:
            messages = on(day, {"text": text, "sender": "NorthBank"} | fields)
            remember(self.scorer.memory, *summary_of(messages))

    def standing(self, day, text=HAM, sender="NorthBank", **fields):
        scores = self.scorer.score(on(day, {"text": text, "sender": sender} | fields))
        return Standing(scores.standings[0])


def test_a_sender_settles_after_five_earlier_days_in_whatever_order_they_are_read():
    for days in ([0, 1, 2, 3, 4], [4, 4, 2, 0, 3, 1, 0], [9, 8, 4, 3, 2, 1, 0]):
        site = Site(days)
        assert (site.standing(1), site.standing(4)) == (Standing.NONE, Standing.KNOWN)
        assert site.standing(5) == site.standing(5, sender="NORTHBANK") == Standing.SETTLED
    assert Site([0] * 50).standing(5) == Standing.NONE


def test_trust_covers_only_the_senders_own_contacts_and_customer():
    site = Site(range(5), customer="acme")
    assert site.standing(6, OWN_LINK, customer="acme") == Standing.SETTLED
    for text in (OTHER_LINK, OWN_LINK + " or call 020 7946 0999"):
        assert site.standing(6, text, customer="acme") == Standing.NEW_CONTACT
    assert site.standing(6, customer="other") == site.standing(6) == Standing.NONE
    assert site.standing(6, sender="North Bank", customer="acme") == Standing.NONE


def test_trust_ends_with_a_report_or_a_long_silence_and_spam_earns_none():
    site = Site(range(5))
    assert site.standing(4 + KEPT_DAYS) == Standing.SETTLED
    assert site.standing(5 + KEPT_DAYS) == Standing.NONE
    reported = sender_keys(np.zeros(1, np.int64), read_names(["northbank"]).digests)
    site.scorer = replace(site.scorer, reported=reported)
    assert site.standing(6) == Standing.REPORTED
    assert Site(range(20), SPAM).standing(21) == Standing.NONE


def test_one_day_of_offers_takes_no_trust_away_but_a_week_of_spam_does():
    site = Site(range(5))
    for day in range(5, 12):
        remember(
            site.scorer.memory, *summary_of(on(day, *[{"text": SPAM, "sender": "NorthBank"}] * 99))
        )
        assert (site.standing(day) == Standing.SETTLED) == (day < 10)


def test_a_stranger_is_suspect_only_where_senders_are_usually_known():
    stranger = {"sender": "+447700900123"}
    assert Site(range(5)).standing(5, OTHER_LINK, **stranger) == Standing.NONE
    site = Site(range(7))
    assert site.standing(7, OTHER_LINK, **stranger) == Standing.NEW_WITH_NEW_CONTACT
    assert site.standing(7, OWN_LINK, **stranger) == Standing.NEW
    assert site.standing(7, OTHER_LINK, customer="new", **stranger) == Standing.NONE
    assert site.standing(7, OTHER_LINK, sender="") == Standing.NONE
    strangers = Site()
    for day in range(30):
        messages = on(day, {"text": HAM, "sender": f"+4477009001{day:02}"})
        remember(strangers.scorer.memory, *summary_of(messages))
    assert strangers.standing(30, OTHER_LINK, **stranger) == Standing.NONE


def test_a_new_subscribers_number_counts_for_more_than_a_new_name():
    senders = ["+44 7700 900123", "+6394629***34", "62442", "Lotto 24"]
    messages = on(7, *({"text": HAM, "sender": sender} for sender in senders))
    assert (Site(range(7)).scorer.score(messages).history > 0).tolist() == [1, 1, 0, 0]


def flood(day, count):
    rows = np.zeros(count, MESSAGE)
    rows["sender"], rows["time"] = 1 + day * count + np.arange(count), (START + day) * DAY_SECONDS
    return Summary(rows, np.empty(0, np.int64))


def test_a_flood_of_strangers_displaces_no_settled_sender():
    site = Site(range(5))
    remember(site.scorer.memory, *flood(6, 2 * SLOTS))
    assert site.standing(7, OWN_LINK) == Standing.SETTLED


def test_followers_and_a_restarted_stage_hold_what_the_stage_holds():
    generator, state, follower = random.Random(0), {}, Memory.empty()
    stage = Historian()
    stage.restore({})
    for day in [*range(6), 100, 250, 251]:
        out, value = Output(), flood(day, generator.choice([1, 45_000])).to_bytes()
        stage.process([Forwarded("", None, value, [], 0, "", 0, 0)], out)
        for key, page in out.state.items():
            if page is None:
                del state[key]
            else:
                state[key] = page
                follower.load(read_history(page))
        if day in (3, 250):
            stage = Historian()
            stage.restore(state)
    stored = np.concatenate([read_history(page) for page in state.values()])
    assert stored["record"][:, 0].min() == START + 100 + 1
    assert np.array_equal(follower.entries(stored["slot"]), stored)


def test_a_summary_reads_back_and_holds_no_text():
    sent = {"text": OWN_LINK, "sender": "+44 7700 900123", "recipient": "00447700900456"}
    summary = summary_of(on(0, sent, {"text": "a.com " * 50, "sender": "NorthBank"}))
    rows, contacts = Summary.from_bytes(summary.to_bytes())
    assert rows[["sender", "recipient", "numeric"]][0].item() == (447700900123, 447700900456, True)
    assert (rows["contacts"].tolist(), len(contacts)) == ([1, 8], 9)
    assert b"north" not in summary.to_bytes().lower()
    one, same, other = template_digests([CODE, CODE.replace("482913", "7"), HAM])
    assert one == same != other


def test_the_samples_weights_add_up_to_the_traffic():
    sampler, spam = Sampler(), np.arange(20_000) % 100 == 0
    for _ in range(3):
        places, weights = map(np.array, zip(*sampler.choose(spam, spam | ~spam), strict=True))
        assert weights[spam[places]].tolist() == [1] * 200
        assert weights[~spam[places]].sum() == pytest.approx(19_800)
        assert len(places) <= 5200
