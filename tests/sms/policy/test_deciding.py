import random
import time
from dataclasses import replace

import pytest

from siftstream.errors import UserError
from siftstream.sms.feeds import read_feed
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.customers import EVERYONE, Customers, Terms
from siftstream.sms.live.policy.index import Policy
from tests.sms.live.samples import HAM, SPAM
from tests.sms.policy.entries import entries, judge_with, rulings

ALLOW = {"action": "allow"}


def test_the_order_of_precedence_holds_in_any_order_of_entry():
    drafts = [
        {"sender": "HSBC"},
        {"sender": "HSBC", "customer": "bank"} | ALLOW,
        {"domain": "evil.example"},
        {"sender_prefix": "+234"},
        {"sender": "+2348012345678"} | ALLOW,
        {"country": "GB"} | ALLOW,
    ]
    cases = [
        ({"sender": "HSBC", "customer": "other"}, "block"),
        ({"sender": "HSBC", "customer": "bank"}, "allow"),
        ({"sender": "HSBC", "customer": "bank", "text": "See evil.example/x"}, "block"),
        ({"sender": "+2348012345678"}, "allow"),
        ({"sender": "+2348012345679", "recipient": "+442079460001"}, "block"),
        ({"recipient": "+442079460001"}, "allow"),
    ]
    for order in (drafts, drafts[::-1]):
        assert rulings(judge_with(*order), *(m for m, _ in cases)) == [its for _, its in cases]


def test_the_newest_of_equals_decides():
    judge = judge_with({"sender": "02079460001"}, {"sender": "+442079460001"} | ALLOW)
    assert rulings(judge, {"sender": "02079460001"}) == ["allow"]


def test_an_allowed_link_or_number_excuses_no_other_link():
    judge = judge_with({"domain": "bank.example"} | ALLOW, {"number": "02079460999"} | ALLOW)
    texts = ["See my.bank.example/a", "Call 020 7946 0999"]
    texts += [f"{text} or evil.example/b" for text in texts]
    assert rulings(judge, *({"text": text} for text in texts)) == ["allow", "allow", None, None]


def test_an_entry_expires_by_record_time():
    judge, now = judge_with({"sender": "Shop", "expires": "1h"}), time.time()
    assert rulings(judge, *[{"sender": "Shop"}] * 2, times=[now, now + 3601]) == ["block", None]


def test_a_rate_lets_so_many_a_minute_pass():
    judge, three = judge_with({"sender": "Shop", "rate": 5}), [{"sender": "Shop"}] * 3
    assert rulings(judge, *three, times=100, counting=False) == [None] * 3
    assert rulings(judge, *three, times=100) == [None] * 3
    assert rulings(judge, *three, times=130) == [None, None, "block"]
    assert rulings(judge, *three, *three, times=160) == [None] * 3 + ["block"] * 3
    [entry] = judge.policy.entries
    judge.rates.elsewhere[entry] = {1000: 4}
    assert rulings(judge, *three, times=1001) == [None, "block", "block"]


def test_customers_have_their_own_thresholds_and_shadow():
    terms = [Terms("strict", threshold=0), Terms("trial", shadow=True)]
    judge = replace(judge_with({"sender": "Shady"}), customers=Customers(terms))
    records = [{"text": HAM, "customer": name} for name in ("strict", "other", "trial")]
    messages = Messages.of([*records, {"text": HAM, "customer": "trial", "sender": "Shady"}])
    judgement = judge.judge(messages)
    assert judgement.blocked.tolist() == [True, False, False, False]
    assert [judgement.outcome(n).shadow for n in range(4)] == [None, None, "ham", "spam"]
    everyone = replace(judge, customers=Customers([*terms, Terms(EVERYONE, shadow=True)]))
    assert not everyone.judge(messages).blocked.any()


def test_a_binary_message_meets_only_the_policy():
    records = [{"text": SPAM, "sender": name} for name in ("Shady", "Other")]
    judgement = judge_with({"sender": "Shady"}).judge(Messages.of(records, binary=True))
    assert judgement.blocked.tolist() == [True, False]


def test_a_policy_that_grew_by_changes_is_one_that_was_built_at_once():
    generator, judge = random.Random(0), judge_with()
    senders, domains = ["Aa", "Bb", "Cc"], ["a.example", "b.example"]
    messages = [{"sender": s, "text": f"See {d}/x"} for s in senders for d in domains]
    for _ in range(100):
        conditions = {"sender": generator.sample(senders, 2), "domain": generator.choice(domains)}
        draft = dict(generator.sample(sorted(conditions.items()), generator.randint(1, 2)))
        added = entries(draft | {"action": generator.choice(["allow", "block"])})
        removed = [each for each in judge.policy.entries if generator.random() < 0.2]
        earlier, before = judge, rulings(judge, *messages)
        judge = replace(judge, policy=judge.policy.changed(added, removed))
        at_once = replace(judge, policy=Policy().changed(judge.policy.entries.values()))
        assert rulings(judge, *messages) == rulings(at_once, *messages)
        assert rulings(earlier, *messages) == before


@pytest.mark.parametrize(
    "content",
    [
        "# A feed\na.example\n\nB.example  # new\na.example\n",
        "0.0.0.0 a.example\r\n127.0.0.1\tb.example\r\n",
        "! A list\n||a.example^\n||b.example^\n",
        'Export of today\nSource;Domain\n;\nfeed.example;a.example\n"x;y";"b.example"\n',
    ],
)
def test_a_feed_as_people_save_it(tmp_path, content):
    (tmp_path / "feed").write_text(content)
    assert read_feed(tmp_path / "feed") == (["a.example", "b.example"], [])


def test_a_bad_line_of_a_feed_is_named_and_loses_no_other(tmp_path):
    (tmp_path / "feed").write_text("a.example\nnot a domain\n")
    domains, [problem] = read_feed(tmp_path / "feed")
    assert (domains, "line 2" in problem) == (["a.example"], True)
    (tmp_path / "feed").write_text("id,name\n1,a.example\n")
    with pytest.raises(UserError, match="column named `domain`"):
        read_feed(tmp_path / "feed")
