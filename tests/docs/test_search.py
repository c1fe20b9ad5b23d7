import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream import docs
from siftstream.collections.job import Item
from siftstream.docs.engine import index as indexing
from siftstream.errors import UserError

NEWS = [
    docs.Document("a", b"The bank raised its rates", metadata={"desk": "Money", "tags": ["x", 7]}),
    docs.Document("b", b"Banks, banks and the bankers of invoice 48213", metadata={"by": {"n": 1}}),
    docs.Document(3, "The goal was in the 股票市场".encode(), metadata={"desk": "sport"}),
]


@pytest.mark.parametrize(
    ("words", "where", "ids"),
    [
        ("BANK", {}, ["b", "a"]),
        ("bank raising", {}, ["a"]),
        ("48213", {}, ["b"]),
        ("股票", {}, [3]),
        ("bank goal", {}, []),
        ("?!", {}, []),
        ("the", {"desk": "money"}, ["a"]),
        ("", {"tags": "7"}, ["a"]),
        ("", {"by.n": 1}, ["b"]),
        ("", {"desk": "money", "by.n": 1}, []),
    ],
)
def test_documents_are_found_by_words_and_metadata(words, where, ids):
    assert [hit.id for hit in docs.DocumentIndex(NEWS).search(words, where)] == ids


def test_similar_documents_and_near_duplicates():
    chance = random.Random(0)
    texts = [[f"word{chance.randrange(5000)}" for _ in range(100)] for _ in range(200)]
    first = texts[0]
    texts += [["Updated:", *first[:50], "changed", *first[51:]], first[:40] + texts[1][:60], [], []]
    index = docs.DocumentIndex([" ".join(words) for words in texts])
    edited, half, unrelated = index.similar(0, 3)
    assert (edited.id, half.id) == (200, 201)
    assert 1 >= edited.score > 0.9 > half.score > 0.2 > unrelated.score
    assert [hit.id for hit in index.duplicates(0)] == [200]
    assert index.duplicate_groups() == [[0, 200]]
    assert index.similar(202) == index.duplicates(202) == []
    with pytest.raises(UserError, match="no such document"):
        index.similar("unknown")


WORDS = "red", "green", "blue"
CHANGE = st.tuples(
    st.sampled_from("abcdefgh"), st.none() | st.lists(st.sampled_from(WORDS), max_size=2)
)


@given(st.lists(st.lists(CHANGE, max_size=12), max_size=6))
def test_the_index_follows_every_change(batches):
    index, held = indexing.Index(language="none"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "_LEAST_BYTES", 700)
        patch.setattr(indexing, "_MOST_BYTES", 1500)
        for batch in batches:
            for name, words in batch:
                if name in held:
                    index.remove(held.pop(name))
                if words is not None:
                    held[name] = Item(name, " ".join(words).encode(), b"", None, 0, 0, 0)
                    index.add(held[name])
            with index.searcher() as searcher:
                for word in "", *WORDS:
                    expected = {
                        name for name, item in held.items() if word.encode() in item.payload
                    }
                    total, hits = searcher.search(word)
                    assert (total, {hit.document.id for hit in hits}) == (len(expected), expected)
                groups = searcher.duplicate_groups(slice(None))[1]
            texts = [item.payload for item in held.values() if item.payload]
            assert sum(map(len, groups)) == sum(texts.count(text) > 1 for text in texts)
