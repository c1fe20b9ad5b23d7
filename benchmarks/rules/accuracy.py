"""Accuracy and size on the same ten folds, and the time to fit adult."""

import time
from functools import partial

import numpy as np

from benchmarks.report import data_file, table
from benchmarks.rules import folds, peers
from siftstream import rules

TABLES = (
    "house-votes-84",
    "breast-cancer-wisconsin",
    "hepatitis",
    "soybean-large",
    "mushroom",
    "adult",
)
PEERS = {"pruned CART": peers.pruned_cart, "RIPPER": peers.ripper}


def siftstream(frame, decisions, seed=0):
    mined = rules.mine(frame.assign(**{"the decision": decisions}), "the decision", seed=seed)
    return lambda rows: [each.decision for each in mined.predict(rows)], len(mined.rules)


def run(data):
    compare(data)
    other_seeds(data)
    time_adult(data)


def compare(data):
    scores = {}
    for name in TABLES:
        path = data_file(data, "rules", f"{name}.csv")
        scores[name] = {"siftstream": folds.cross_validate(siftstream, path)}
        scores[name] |= {peer: folds.peer_scores(fit, path) for peer, fit in PEERS.items()}
    scores["mean accuracy, all rules"] = {
        learner: {
            "accuracy": np.mean([scores[name][learner]["accuracy"] for name in TABLES]),
            "rules": sum(scores[name][learner]["rules"] for name in TABLES),
        }
        for learner in ("siftstream", *PEERS)
    }
    table(
        "Ten-fold accuracy / rules",
        [
            {"table": name} | {k: f"{s['accuracy']:.4f} / {s['rules']:.1f}" for k, s in row.items()}
            for name, row in scores.items()
        ],
    )


def other_seeds(data):
    """The search is random, so one seed's mean could be luck."""
    rows = []
    for seed in (1, 2, 3):
        fit = partial(siftstream, seed=seed)
        scores = [folds.cross_validate(fit, data_file(data, "rules", f"{n}.csv")) for n in TABLES]
        accuracy = np.mean([each["accuracy"] for each in scores])
        size = sum(each["rules"] for each in scores)
        rows.append({"seed": seed, "mean accuracy": f"{accuracy:.4f}", "all rules": size})
    table("The same folds with other seeds", rows)


def time_adult(data):
    siftstream(*peers.read_frame(data_file(data, "rules", "hepatitis.csv")))
    frame, decisions = peers.read_frame(data_file(data, "rules", "adult.csv"))
    rows = []
    for learner, fit in {"siftstream": siftstream, **PEERS}.items():
        started = time.perf_counter()
        _, size = fit(frame, decisions)
        rows.append({"learner": learner, "seconds": time.perf_counter() - started, "rules": size})
    table(
        "One fit of all of adult",
        [row | {"times our time": row["seconds"] / rows[0]["seconds"]} for row in rows],
    )
