"""What 100 answers teach of a site, and what they do to other traffic."""

import numpy as np

from benchmarks.report import table
from benchmarks.sms_live.corpora import chat, labelled
from siftstream import sms
from siftstream.sms.live import review
from siftstream.sms.live.corrections import Correction, Learner
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.scoring import Scorer

ANSWERS, AT_A_TIME = 100, 10
SEEDS = range(5)
INBOXES = ("philippines", "indonesia", "china", "tanzania")
RUSSIAN_NOTICES = 200


def report(folder):
    learner = Learner(sms.Model.starter())
    others = {"chat": chat(folder, 3000), "bank notices": labelled(folder, "banks-asia")[0]}
    rows = [{"inbox": name} | measure(learner, *labelled(folder, name), others) for name in INBOXES]
    rows.append({name: np.mean([row[name] for row in rows]) for name in list(rows[0])[1:]})
    rows[-1] = {"inbox": "mean"} | rows[-1]
    table(f"After {ANSWERS} answers, in % (mean of {len(SEEDS)} splits)", rows)
    title = f"Indonesian fraud caught, in %, and with {RUSSIAN_NOTICES} bank notices marked as ham"
    table(title, list(side_effects(folder, learner)))


def measure(learner, texts, spam, others, seeds=SEEDS):
    """Two thirds of an inbox are the traffic that questions come from; the rest is never seen."""
    texts, results = np.array(texts, object), []
    for seed in seeds:
        unseen, traffic = np.split(
            np.random.default_rng(seed).permutation(len(texts)), [len(texts) // 3]
        )
        taught = answered(learner, texts[traffic].tolist(), spam[traffic])
        result = {}
        for when, scorer in (("before", Scorer(learner.model)), ("after", taught)):
            result[f"error {when}"] = (flagged(scorer, texts[unseen]) != spam[unseen]).mean()
            result |= {f"{n} blocked {when}": flagged(scorer, t).mean() for n, t in others.items()}
        results.append(result)
    return {name: 100 * np.mean([result[name] for result in results]) for name in results[0]}


def answered(learner, texts, spam):
    scorer, answers = Scorer(learner.model), []
    for _ in range(ANSWERS // AT_A_TIME):
        places = review.choose(texts, learner, scorer.corrections, AT_A_TIME).places
        answers = answers + [Correction(texts[place], bool(spam[place])) for place in places]
        scorer = scorer.taught(learner, answers)
    return scorer


def side_effects(folder, learner):
    notices, plain = np.array(labelled(folder, "banks")[0], object), Scorer(learner.model)
    # Those that the model blocks come first, since an operator would correct them.
    blocked_first = notices[np.argsort(-learner.model.margins(notices.tolist()))]
    texts, spam = labelled(folder, "Indonesian")
    fraud, half = labelled(folder, "Indonesian fraud"), len(texts) // 2
    unseen = list(
        {text for text, is_fraud in zip(*fraud, strict=True) if is_fraud} - set(texts[:half])
    )
    taught = answered(learner, texts[:half], spam[:half])
    for name, scorer in (("the starter", plain), (f"after {ANSWERS} Indonesian answers", taught)):
        row = {"filter": name, "before": 100 * flagged(scorer, unseen).mean()}
        for which, chosen in (("any notices", notices), ("the most suspect", blocked_first)):
            earlier = list(scorer.corrections.items) if scorer.corrections else []
            cleared = [Correction(text, False) for text in chosen[:RUSSIAN_NOTICES]]
            row[which] = 100 * flagged(scorer.taught(learner, earlier + cleared), unseen).mean()
        yield row


def flagged(scorer, texts):
    return Judge(scorer).judge(Messages.of_texts(texts)).spam
