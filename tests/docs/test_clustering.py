import os
import random
from pathlib import Path
from unittest.mock import Mock
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from siftstream import docs
from siftstream.docs.engine import clustering
from siftstream.docs.engine.scores import agreement
from siftstream.errors import UserError
from tests.docs.samples import TOPICS, agree, documents


def columns(records):
    return [record["text"] for record in records], [record["label"] for record in records]


TEXTS, LABELS = columns(documents(sport=60, money=40, space=25, food=15))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"clusters": 4},
        {"method": "paper"},
        {"fuzzy": True, "lower_cutoff": True},
        *({"clusters": 4, "link": link} for link in ("single", "complete", "average")),
    ],
)
def test_topics_of_unequal_size_are_found(options):
    assert agree(LABELS, docs.cluster(TEXTS, **options).labels)


def test_a_topic_that_has_only_begun_gets_its_own_cluster():
    texts, labels = columns(documents(sport=400, money=400, food=20))
    assert agree(labels, docs.cluster(texts).labels)


def test_clusters_have_sizes_words_as_written_and_typical_documents():
    found = docs.cluster([text.replace("rocket", "Rockets") for text in TEXTS])
    assert [(c.id, c.size) for c in found.clusters] == list(enumerate([60, 40, 25, 15]))
    space = found.clusters[2]
    assert set(space.words) == set(TOPICS["space"].replace("rocket", "Rockets").split())
    assert [LABELS[place] for place in space.typical] == ["space"] * 3


def test_the_seed_alone_decides_whatever_the_order():
    generator = random.Random(1)
    vocabulary = " ".join(TOPICS.values()).split()
    texts = [" ".join(generator.sample(vocabulary, 6)) for _ in range(200)]
    labels = docs.cluster(texts, 5, seed=3).labels
    assert docs.cluster(texts[::-1], 5, seed=3, threads=1).labels == labels[::-1]
    assert not agree(labels, docs.cluster(texts, 5, seed=4).labels)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([""], "a"),
        (["A collection of one"], "a"),
        (["the same text"] * 30, "a" * 30),
        (["apple", "pear", "Apples!", "pear", "", "the"], "ababcc"),
        (["股票市场今天大跌", "足球比赛开始", "股票市场反弹", "足球比赛结束"], "abab"),
        (["ᚠᚢᚦ ᚨᚱᚲ", "ᚷᚹᚺ ᚾᛁᛃ", "ᚠᚢᚦ ᚨᚱᚲ ᛇᛈ", "ᚷᚹᚺ ᚾᛁᛃ ᛉᛊ"], "abab"),
    ],
)
def test_degenerate_collections(texts, expected):
    assert agree(expected, docs.cluster(texts).labels)


def test_documents_with_nothing_to_go_by_are_kept_apart_unless_the_number_is_given():
    found = docs.cluster([*TEXTS, "", "zyzzyva"])
    assert found.labels[-2:] == [found.leftover] * 2 == [4, 4]
    assert docs.cluster([*TEXTS, ""], 4).labels[-1] == 0


WORDS = st.sampled_from(
    ["the", "cat", "dog", "stock", "<b>", "&", "雨", "7", "\0", "\uffff", "\ud800"]
)


@given(
    st.lists(st.lists(WORDS, max_size=5).map(" ".join), min_size=1, max_size=25),
    st.none() | st.integers(1, 6),
    st.sampled_from(["default", "paper"]),
)
@pytest.mark.filterwarnings("error")
def test_any_collection_gives_a_whole_result(texts, clusters, method):
    found = docs.cluster(texts, clusters, method=method)
    assert np.bincount(found.labels).tolist() == [cluster.size for cluster in found.clusters]
    assert min(cluster.size for cluster in found.clusters) > 0
    assert len(found.clusters) <= (clusters or len(texts))
    assert len(set(zip(texts, found.labels, strict=True))) == len(set(texts))
    for picture in (docs.dendrogram(found), docs.topic_map(found)):
        drawn = [
            e.get("data-cluster") for e in ElementTree.fromstring(picture) if e.get("data-cluster")
        ]
        assert sorted(map(int, drawn)) == sorted(set(found.labels))


@pytest.mark.parametrize("count", [1, 2, 7, 30])
def test_the_number_asked_for_is_given(count):
    assert len(set(docs.cluster(TEXTS, count).labels)) == count


def test_a_large_collection_is_fitted_on_a_sample_and_the_rest_placed(monkeypatch):
    monkeypatch.setattr("siftstream.docs.engine.sample.FITTED_DOCUMENTS", 100)
    texts, labels = columns(documents(sport=300, money=300, food=300))
    found = docs.cluster(texts)
    assert agree(labels, found.labels)
    assert [cluster.size for cluster in found.clusters] == [300] * 3


def test_a_pilot_stands_only_if_its_topics_are_clear(monkeypatch):
    chance = random.Random(0)
    words = [f"w{letter}{other}" for letter in "abcdefgh" for other in "stuvxyz"]
    vague = [" ".join(chance.choices(words, k=30)) for _ in range(500)]
    texts, labels = columns(documents(sport=170, money=170, food=170))
    without_pilot = docs.cluster(vague)
    monkeypatch.setattr("siftstream.docs.engine.sample._PILOT_BYTES", 12_000)
    assert docs.cluster(vague).clusters == without_pilot.clusters

    monkeypatch.setattr(clustering, "label_documents", Mock(wraps=clustering.label_documents))
    assert agree(labels, docs.cluster(texts).labels)
    [call] = clustering.label_documents.call_args_list
    assert call.args[0].shape[0] < len(texts) / 4


def test_typography_changes_nothing_even_where_the_clusters_are_arbitrary():
    chance = random.Random(0)
    words = [f"w{letter}{other}" for letter in "abcdef" for other in "xyzuv"]
    texts = [f"'{' - '.join(chance.choices(words, k=6))}'" for _ in range(60)]
    typeset = [text.replace("'", "’").replace(" - ", "\xa0– ") + " " for text in texts]
    assert docs.cluster(typeset, 5).labels == docs.cluster(texts, 5).labels


def test_a_stored_model_places_new_documents_and_damage_is_noticed():
    stored = docs.cluster(TEXTS).model.to_bytes()
    assert docs.Model.from_bytes(stored).place(["Orbiting planets", "a loan"]) == [2, 1]
    with pytest.raises(UserError, match="damaged"):
        docs.Model.from_bytes(stored[:-1])


def test_a_text_that_is_like_no_cluster_fits_none():
    model = docs.Model.from_bytes(docs.cluster(TEXTS).model.to_bytes())
    stray = "Violins and cellos tuned up while the conductor bowed, and the audience clapped today"
    member, *misfits = model.placements([TEXTS[0], "", "xqz blorp", stray])
    assert member.fit > 0.7
    assert member.cluster == member.nearest
    assert [each.cluster for each in misfits] == [None] * 3
    assert 0 == misfits[1].fit < misfits[2].fit < 0.25


FOOTERS = (
    "This message and its attachments are confidential and intended solely for the recipient.",
    "Please consider the environment before printing, and subscribe to our weekly newsletter.",
    "Sent from Zephyr Pocket Mail",
)


def test_footers_decide_neither_clusters_nor_placements():
    chance, topics = random.Random(0), list(TOPICS) * 30
    bodies = [" ".join(chance.sample(TOPICS[topic].split(), 4)) for topic in topics]
    found = docs.cluster([f"{body}. {chance.choice(FOOTERS)}" for body in bodies])
    assert agree(topics, found.labels)
    assert {word for each in found.clusters for word in each.words} <= set(" ".join(bodies).split())
    model = docs.Model.from_bytes(found.model.to_bytes())
    assert model.place([f"rocket orbit. {FOOTERS[0]}", FOOTERS[1]]) == [found.labels[2], None]


def test_the_wording_of_a_form_is_its_subject():
    names = [f"name{letter}" for letter in "abcdefghijklmnopqrst"]
    texts = [f"Dear {name}. {form}" for name in names for form in FOOTERS[:2]]
    assert agree([0, 1] * 20, docs.cluster(texts, 2).labels)


def test_words_stay_text_in_pictures_and_discs_do_not_overlap():
    found = docs.cluster(TEXTS, 12)
    found.clusters[0].words[0] = "<script>&"
    for picture in (docs.dendrogram(found), docs.topic_map(found)):
        svg = ElementTree.fromstring(picture)
        assert "<script>&" in "".join(svg.itertext())
        assert svg.find(".//{*}script") is None
    discs = np.array(
        [[float(c.get(a)) for a in ("cx", "cy", "r")] for c in svg.findall(".//{*}circle")]
    )
    gaps = (
        np.linalg.norm(discs[:, None, :2] - discs[:, :2], axis=2) - discs[:, None, 2] - discs[:, 2]
    )
    assert gaps[np.triu_indices(12, 1)].min() > 0


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=40))
def test_nmi_and_ari_match_scikit_learn(pairs):
    labels, clusters = zip(*pairs, strict=True)
    scores = agreement(labels, clusters)
    assert scores["nmi"] == pytest.approx(normalized_mutual_info_score(labels, clusters), abs=1e-9)
    assert scores["ari"] == pytest.approx(adjusted_rand_score(labels, clusters), abs=1e-9)


def test_precision_recall_and_f_of_a_worked_example():
    scores = agreement("aaaabb", [0, 0, 0, 1, 1, 1])
    assert scores["precision"] == pytest.approx(4 / 6 * 1 + 2 / 6 * 2 / 3)
    assert scores["recall"] == pytest.approx(4 / 6 * 3 / 4 + 2 / 6 * 1)
    assert scores["f"] == pytest.approx(4 / 6 * 6 / 7 + 2 / 6 * 4 / 5)


def test_perplexity_falls_when_the_topics_are_told_apart():
    one, four = (docs.evaluate(TEXTS, LABELS, docs.cluster(TEXTS, k))["perplexity"] for k in (1, 4))
    # Each topic draws on 10 words of its own and 7 that all share.
    assert 14 < four < 22 < 30 < one < 47


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "no documents"),
        ("one text", {}, "list of texts"),
        ([None], {}, "row 0"),
        (TEXTS, {"clusters": 0}, "from 1 to 256"),
        (TEXTS, {"language": "elvish"}, "unknown language"),
        (TEXTS, {"link": "ward"}, "single, complete or average"),
    ],
)
def test_mistakes_are_named(texts, options, message):
    with pytest.raises(UserError, match=message):
        docs.cluster(texts, **options)


@pytest.mark.skipif("SIFTSTREAM_DATA" not in os.environ, reason="needs the labelled corpora")
@pytest.mark.parametrize(
    ("name", "language", "least"), [("id_tribun3", "id", 0.85), ("bbc_news", "en", 0.88)]
)
def test_real_news_is_clustered_by_section(name, language, least):
    news = docs.read_documents(Path(os.environ["SIFTSTREAM_DATA"], "docs", f"{name}.jsonl.xz"))
    found = docs.cluster([article.text for article in news])
    assert found.language == language
    assert agreement([article.label for article in news], found.labels)["nmi"] > least


@pytest.mark.skipif("SIFTSTREAM_DATA" not in os.environ, reason="needs the labelled corpora")
def test_news_and_its_headlines_fit_and_a_recipe_does_not():
    news = docs.read_documents(Path(os.environ["SIFTSTREAM_DATA"], "docs", "bbc_news.jsonl.xz"))
    model = docs.cluster([article.text for article in news[:600]], 5).model
    later = [article.text for article in news[600:900]]
    assert model.place(later).count(None) <= 6
    assert model.place([text.splitlines()[0] for text in later]).count(None) <= 120
    recipe = (
        "Preheat the oven. Cream the butter and sugar, beat in the eggs, then fold in the flour "
        "and baking powder. Pour into a greased tin and bake for 25 minutes until golden."
    )
    assert model.place([recipe, "xqz blorp the market fnord glibber zzyx wubba"]) == [None, None]
