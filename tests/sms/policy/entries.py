"""Entries as operators write them, on a judge with no Kafka."""

from functools import cache

from siftstream.sms import Model
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.index import Policy
from siftstream.sms.live.scoring import Scorer
from siftstream.sms.routes.drafts import SmsDraft, entries_of


@cache
def scorer():
    return Scorer(Model.starter())


def entries(*drafts, region=None):
    return entries_of([SmsDraft(**{"action": "block"} | draft) for draft in drafts], region, "ana")


def judge_with(*drafts, region=None):
    return Judge(scorer(), Policy(region).changed(entries(*drafts, region=region)))


def rulings(judge, *records, times=0, **options):
    """For each message, the action of the entry that decides it."""
    judgement = judge.judge(Messages.of([{"text": "Hi"} | r for r in records], times), **options)
    return [each and judge.policy.entries[each].action for each in judgement.entries]
