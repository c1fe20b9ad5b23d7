import pandas
import polars
import pytest

from siftstream import docs, graph, rules
from siftstream.errors import UserError

TEXTS = ["the cats purr", "stocks fell", "cats nap", "stocks rose", "a cat"]
each_library = pytest.mark.parametrize("library", [pandas, polars], ids=["pandas", "polars"])


@each_library
def test_documents(library):
    frame = library.DataFrame({"id": range(5), "Text": TEXTS})
    found = docs.cluster(frame)
    assert found.labels == docs.cluster(frame["Text"]).labels == found.model.place(frame)
    result = found.to_frame(library.__name__)
    assert isinstance(result, library.DataFrame)
    assert list(result["cluster"]) == [0, 1, 0, 1, 0]
    with pytest.raises(UserError, match="row 1"):
        docs.cluster(library.Series(["cats", None]))
    with pytest.raises(UserError, match="no text among 'a', 'b'"):
        docs.cluster(library.DataFrame({"a": TEXTS, "b": TEXTS}))


@each_library
def test_graphs(library):
    frame = library.DataFrame({"weight": [1] * 7, "source": [*"abccdef"], "target": [*"bcadefd"]})
    result = graph.cluster(frame).to_frame(library.__name__)
    assert (list(result["node"]), list(result["cluster"])) == ([*"abcdef"], [0, 0, 0, 1, 1, 1])


@each_library
def test_rules(library):
    frame = library.DataFrame(
        {"link": ["short", None, None] * 20, "is": ["spam", "ham", "ham"] * 20}
    )
    mined = rules.mine(frame, "is")
    assert list(mined.to_frame(library.__name__)["premise"]) == ["link = short", "otherwise"]
    assert [each.decision for each in mined.predict(frame)] == list(frame["is"])


def test_a_notebook_shows_pictures_and_short_reprs():
    topics, communities = docs.cluster(TEXTS * 20), graph.cluster([(n, n + 1) for n in range(99)])
    pictures = [docs.dendrogram(topics), docs.topic_map(topics), graph.svg(communities)]
    assert all(picture._repr_svg_().startswith("<svg") for picture in pictures)
    shown = [topics, topics.model, communities, communities.graph, *pictures]
    assert max(len(repr(each)) for each in shown) < 80
