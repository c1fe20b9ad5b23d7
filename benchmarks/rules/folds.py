"""Ten stratified folds, the same for every learner."""

import hashlib
import json
import time
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import platformdirs
from sklearn.model_selection import StratifiedKFold

from benchmarks.rules import peers


def folds(decisions):
    with warnings.catch_warnings(action="ignore"):
        return list(StratifiedKFold(10, shuffle=True, random_state=0).split(decisions, decisions))


def cross_validate(fit, path):
    """Accuracy over all rows, and the mean number of rules and processor seconds of a fit."""
    frame, decisions = peers.read_frame(path)
    right, sizes, seconds = 0, [], []
    for train, test in folds(decisions):
        started = time.process_time()
        predict, size = fit(frame.iloc[train], decisions[train])
        seconds.append(time.process_time() - started)
        right += int(np.sum(np.asarray(predict(frame.iloc[test])) == decisions[test]))
        sizes.append(size)
    return {
        "accuracy": right / len(decisions),
        "rules": float(np.mean(sizes)),
        "seconds": float(np.mean(seconds)),
    }


def peer_scores(fit, path):
    """The peers' folds take a quarter of an hour, so they are kept until anything changes."""
    versions = "".join(map(version, ["scikit-learn", "wittgenstein", "pandas"]))
    inputs = path.read_bytes() + Path(peers.__file__).read_bytes() + versions.encode()
    name = f"{fit.__name__}-{hashlib.sha256(inputs).hexdigest()[:16]}.json"
    kept = platformdirs.user_cache_path("siftstream-benchmarks", ensure_exists=True) / name
    if not kept.exists():
        kept.write_text(json.dumps(cross_validate(fit, path)))
    return json.loads(kept.read_text())
