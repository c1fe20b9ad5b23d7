import os
from pathlib import Path

import numpy as np
import pytest
import zstandard

from siftstream.errors import UserError
from siftstream.sms import Model, read_messages, train
from siftstream.sms.engine import genetic, network
from siftstream.sms.engine.calibration import calibrate, probability
from siftstream.sms.engine.evaluation import cross_validate, make_folds, measures
from siftstream.sms.engine.grouping import near_duplicate_groups
from siftstream.sms.engine.storage import FORMAT


@pytest.fixture(scope="module")
def trained(corpus):
    texts, labels = corpus
    return train(texts[::2], labels[::2])


def test_a_model_learns_more_than_its_messages(trained, corpus):
    texts, labels = corpus
    verdicts = np.where(trained.score(texts[1::2]) >= trained.threshold, "spam", "ham")
    assert (verdicts == labels[1::2]).mean() > 0.8


def test_the_seed_decides_the_model(trained, corpus):
    texts, labels = corpus
    shares = []
    assert train(texts[::2], labels[::2], report=shares.append).to_bytes() == trained.to_bytes()
    assert train(texts[::2], labels[::2], seed=1).name != trained.name
    assert shares == sorted(shares) and shares[-1] == 1


def test_a_saved_model_scores_the_same_and_holds_no_message(corpus, tmp_path):
    texts, labels = [*corpus[0][::5], "meet Zxqvrandor at 07700900123"], [*corpus[1][::5], "ham"]
    model = train(texts, labels)
    model.save(tmp_path / "model")
    assert (Model.load(tmp_path / "model").score(texts) == model.score(texts)).all()
    unpacked = zstandard.decompress(FORMAT.unseal(model.to_bytes())).lower()
    assert b"zxqvrandor" not in unpacked and b"07700900123" not in unpacked


def test_switches_and_slang_are_obeyed(corpus):
    switches = {"original": False, "concepts": False, "senses": True}
    model = train(corpus[0][::4], corpus[1][::4], switches=switches, slang={"Wonga": "free money"})
    found = model.explain("wonga for your bank account")
    assert found["normalised"][:2] == ["free", "money"]
    assert switches.items() <= found["switches"].items()
    assert found["families"]["words"] == found["families"]["concepts"] == 0
    assert found["families"]["senses"] != 0


def test_a_language_without_spaces_is_learnt():
    ham = ["今晚一起吃饭吗", "我到家了", "明天几点开会", "晚上回家吃饭", "开会迟到了"]
    spam = [
        "恭喜您中奖请点击领取",
        "免费领取现金红包",
        "低息贷款请点击",
        "恭喜获得免费大奖",
        "中奖领取",
    ]
    model = train(ham + spam, ["ham"] * 5 + ["spam"] * 5)
    genuine, scam = model.score(["明天回家吃饭", "点击免费领取大奖"])
    assert genuine < model.threshold < scam


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (["ham", "ham"], {}, "no spam"),
        (["ham", "eggs"], {}, "eggs"),
        (["ham"], {}, "2 texts but 1 labels"),
        (["ham", "spam"], {"switches": {"roots": True}}, "no switch"),
        (["ham", "spam"], {"weights": [1, 0]}, "positive"),
        (["ham", "spam"], {"slang": {"two words": "one"}}, "no spaces"),
    ],
)
def test_mistakes_are_named(labels, options, cause):
    with pytest.raises(UserError, match=cause):
        train(["hello", "prize"], labels, **options)


@pytest.mark.parametrize("seed", range(3))
def test_the_genetic_algorithm_improves_on_its_first_generation_within_bounds(seed):
    wanted, losses = np.array([0, 2, 1, 0.5, 1, 1, 0, 2]), {}
    least, most = np.zeros(8, int), np.array([3, 3, 3, 3, 3, 3, 3, 2])

    def loss(emphasis):
        assert tuple(emphasis) not in losses and emphasis[7] <= 1
        return losses.setdefault(tuple(emphasis), np.abs(emphasis - wanted).sum())

    best = genetic.evolve(loss, least, most, np.random.default_rng(seed), lambda _: None)
    found = list(losses.values())
    assert losses[tuple(best)] == min(found) < min(found[: genetic.POPULATION])


def test_hill_climbing_finds_dependence_without_cycles_or_a_sixth_parent():
    random = np.random.default_rng(0)
    bits = random.random((4000, network.NODES)) < 0.5
    bits[:, 1] = bits[:, 0] ^ (random.random(4000) < 0.1)
    bits[:, 2] = bits[:, 3:10].sum(axis=1) > 3
    graph = network.climb(*np.unique(bits @ (1 << np.arange(network.NODES)), return_counts=True))
    assert 0 in graph[1] or 1 in graph[0]
    assert not any(graph[10:])
    assert max(map(len, graph)) + 1 <= network.MAX_PARENTS
    arcs = np.array([[parent in parents for parent in range(len(graph))] for parents in graph])
    assert arcs[2:10].any() and not np.linalg.matrix_power(arcs, len(graph)).any()


def test_calibration_recovers_the_true_odds():
    random = np.random.default_rng(0)
    margins = random.normal(size=20_000)
    spam = random.random(len(margins)) < probability(2 * margins - 1)
    assert calibrate(margins, spam, np.ones(len(margins))) == pytest.approx((2, -1), abs=0.1)


def test_near_duplicates_share_a_fold(corpus):
    texts, labels = corpus
    long = [text for text in texts if len(text) > 100][:40]
    both = [*texts, *(text.upper() + " 12345 bye" for text in long)]
    assert len(set(near_duplicate_groups(texts))) > 0.9 * len(texts)
    folds = make_folds(both, np.array(labels + ["ham"] * len(long)) == "spam", 5)
    assert [folds[texts.index(text)] for text in long] == folds[len(texts) :].tolist()
    assert np.ptp(np.bincount(folds)) < 10


def test_measures_match_a_worked_example():
    spam, flagged = np.repeat([[1, 0, 1, 0], [1, 1, 0, 0]], [6, 1, 2, 11], axis=1).astype(bool)
    assert measures(spam, flagged) == pytest.approx(
        {"accuracy": 0.85, "recall": 0.75, "error": 0.15, "specificity": 11 / 12}
        | {"precision": 6 / 7, "mcc": 0.68474, "tp": 6, "fp": 1, "fn": 2, "tn": 11},
        abs=1e-4,
    )
    assert measures(spam, spam & False)["precision"] is None


@pytest.mark.skipif("SIFTSTREAM_DATA" not in os.environ, reason="needs the public SMS sets")
def test_real_business_traffic_is_learnt():
    messages = read_messages(Path(os.environ["SIFTSTREAM_DATA"]) / "sms" / "business-ph.tsv")
    found = cross_validate([m.text for m in messages], [m.label for m in messages], folds=2)
    assert found["error"] < 0.04
