"""The error on a new domain after 100 corrections, and what they do to chat."""

import numpy as np

from benchmarks.report import table
from benchmarks.sms_live.corpora import chat, labelled
from siftstream import sms
from siftstream.sms.engine.grouping import near_duplicate_groups
from siftstream.sms.live.corrections import Correction, Corrections, Learner
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.scoring import Scorer

CORRECTIONS = 100
SEEDS = (1, 2, 3)
HELD_OUT = 0.35
DOMAINS = ("business-ph", "Indonesian", "India", "DS_latest")


def report(folder):
    texts, spam = labelled(folder, "UCI")
    uci_model = sms.train(texts, ["spam" if each else "ham" for each in spam], seed=0)
    personal = chat(folder)
    cases = [("UCI alone", uci_model, domain) for domain in DOMAINS]
    # The starter was trained on the others, or on their ham.
    cases += [("starter", sms.Model.starter(), domain) for domain in ("Indonesian", "DS_latest")]
    rows = [
        {"model": name, "new domain": domain} | measure(model, *labelled(folder, domain), personal)
        for name, model, domain in cases
    ]
    table(f"After {CORRECTIONS} corrections, in % (mean of {len(SEEDS)} splits)", rows)


def measure(model, texts, spam, personal):
    texts, spam = np.array(texts[:6000], object), spam[:6000]
    groups, learner = near_duplicate_groups(texts), Learner(model)
    plain, results = Judge(Scorer(model)), []
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        held_out = (random.random(groups.max() + 1) < HELD_OUT)[groups]
        traffic = random.permutation(np.flatnonzero(~held_out))
        live, made = _correct(learner, plain, texts[traffic], spam[traffic], at_a_time=5)
        bulk, _ = _correct(learner, plain, texts[traffic], spam[traffic], at_a_time=CORRECTIONS)
        judges = plain, live, bulk
        errors = [(_spam(j, texts[held_out]) != spam[held_out]).mean() for j in judges]
        results.append([made / 100, *errors, *(_spam(j, personal).mean() for j in judges)])
    made, before, live, bulk, chat_before, chat_live, chat_bulk = 100 * np.mean(results, axis=0)
    return {
        "corrections": round(made),
        "error before": before,
        "after, as they come": live,
        "after, in one go": bulk,
        "chat flagged before": chat_before,
        "as they come": chat_live,
        "in one go": chat_bulk,
    }


def _correct(learner, judge, texts, spam, at_a_time):
    """Read the traffic in order and correct the filter's errors, which it learns in batches."""
    made, start = [], 0
    while len(made) < CORRECTIONS:
        ahead = slice(start, start + 1500)
        wrong = start + np.flatnonzero(_spam(judge, texts[ahead]) != spam[ahead])
        wrong = wrong[: min(at_a_time, CORRECTIONS - len(made))]
        if len(wrong) == 0:
            break
        made += [Correction(texts[place], bool(spam[place])) for place in wrong]
        judge = Judge(Scorer(judge.model, Corrections(learner, made)))
        start = wrong[-1] + 1
    return judge, len(made)


def _spam(judge, texts):
    return judge.judge(Messages.of_texts(texts)).spam
