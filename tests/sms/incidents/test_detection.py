import random

import numpy as np
import pytest

from siftstream.runtime import Output
from siftstream.sms.incident_state import Decision, dismissal_key
from siftstream.sms.live.incidents import farms
from tests.sms.incidents import traffic
from tests.sms.incidents.traffic import FARMS, HARMLESS, PUMPING, START, Stage, mixed


def run(scenario):
    attack, stage = scenario(random.Random(1)), Stage()
    is_slow, messages = attack[-1]["time"] - START > 1000, mixed(attack, 2)
    stage.feed([message for message in messages if message["time"] < START], 300)
    found = stage.feed([m for m in messages if m["time"] >= START], 300 if is_slow else 2)
    assert is_slow or all(time - START <= 10 for time in stage.raised)
    return [message for message in attack if message["time"] >= START], found


@pytest.mark.parametrize("name", FARMS)
def test_a_farm_is_one_incident_with_its_senders_and_no_others(name):
    attack, [incident] = run(FARMS[name])
    senders = {message["sender"] for message in attack}
    assert incident.kind == "sim_farm"
    assert set(incident.members) <= senders and len(incident.members) >= 0.95 * len(senders)


@pytest.mark.parametrize("name", PUMPING)
def test_pumping_is_one_incident_whose_entry_covers_it(name):
    attack, [incident] = run(PUMPING[name])
    assert incident.kind == "pumping" and incident.conditions["sender"] == ["Acme"]
    assert all(message["recipient"].startswith(incident.members) for message in attack)
    assert set(incident.examples) == {traffic.CODE.format(code="••••••")}


@pytest.mark.parametrize("name", HARMLESS)
def test_ordinary_traffic_raises_nothing_alone_or_among_other_traffic(name):
    messages = HARMLESS[name](random.Random(1))
    assert Stage().feed(messages, 20) == Stage().feed(mixed(messages, 2), 20) == []


def test_numbers_that_each_keep_writing_to_one_other_are_no_farm(monkeypatch):
    # As small as heavy traffic makes it.
    monkeypatch.setattr(farms, "new_cache", lambda: np.zeros(2, np.int32))
    broadcast = traffic.broadcast(random.Random(1), 300, 1)
    assert Stage().feed(broadcast)
    alarms = [message | {"recipient": message["sender"] + "1"} for message in broadcast]
    assert Stage().feed(alarms) == []


def test_a_restart_keeps_the_counts_and_the_incident():
    attack, stage = FARMS["five senders, one text"](random.Random(1)), Stage()
    assert not stage.feed(attack[:150])
    stage.watchman.tick(out := Output())
    stage.commit(out)
    stage = Stage(stage.state)
    [raised] = stage.feed(attack[150:280])
    [grown] = Stage(stage.state).feed(attack[280:])
    assert grown.id == raised.id and grown.recipients == pytest.approx(1500, rel=0.05)


def test_a_range_that_a_customer_always_writes_to_is_no_attack():
    generator, stage = random.Random(1), Stage()
    town = traffic.codes(generator, 4000, 40 * 3600, to=traffic.within("+44791234", 4))
    [first_hours] = stage.feed(town, 3600)
    assert first_hours.last_seen < START + 9 * 3600


def test_a_dismissed_range_does_not_hide_an_attack_beside_it():
    generator, stage = random.Random(1), Stage()

    def pump(block):
        return stage.feed(traffic.codes(generator, 300, 1, to=traffic.within(block, 4)))

    [town] = pump("+44791234")
    stage.shared.decisions.items[dismissal_key(town.id)] = Decision("ana", START)
    assert [incident.id for incident in pump("+44791234")] == [town.id]
    assert {each.members for each in pump("+44755555")} == {("+44791234",), ("+44755555",)}


def test_national_numbers_keep_their_spelling_in_the_entry():
    farm = traffic.broadcast(random.Random(1), 300, 1)
    farm = [message | {"sender": "0" + message["sender"][3:]} for message in farm]
    [incident] = Stage().feed(farm)
    assert set(incident.members) == {message["sender"] for message in farm}
