import io
import itertools
from dataclasses import replace

import networkx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from scipy.spatial import KDTree

from siftstream.graph import Graph, cluster, gexf, svg


@given(st.lists(st.text(st.sampled_from("<>&\"'\n\t]! aé"), min_size=1), max_size=9, unique=True))
def test_names_stay_text(names):
    result = cluster(Graph.from_edges(zip(names, names[2:], strict=False), names))
    exported = networkx.read_gexf(io.BytesIO(gexf(result)))
    assert dict(exported.nodes(data="cluster")) == result.assignments()
    picture = etree.fromstring(svg(result))
    tags = {etree.QName(element).localname for element in picture.iter()}
    assert tags <= {"svg", "title", "path", "circle", "rect", "text"}
    titles = {title.text for title in picture.iterfind("{*}circle/{*}title")}
    assert titles == {f"{name} (cluster {label})" for name, label in result.assignments().items()}


def test_characters_that_xml_cannot_hold_are_spelled_out():
    result = cluster([("a\x01", "b\ud800")])
    assert list(networkx.read_gexf(io.BytesIO(gexf(result)))) == ["a\\u0001", "b\\ud800"]


def test_a_large_graph_is_sampled_in_svg_and_whole_in_gexf_without_overlaps():
    result = cluster(Graph.from_edges(networkx.ring_of_cliques(250, 8).edges, range(3500)))
    assert 0 < len(etree.fromstring(svg(result)).findall("{*}circle")) <= 3000
    places = etree.fromstring(gexf(result)).findall(".//{*}position")
    points = np.array([[float(place.get(axis)) for axis in "xy"] for place in places])
    assert len(points) == 3500
    assert KDTree(points).query(points, 2)[0][:, 1].min() > 5


def test_long_captions_stay_inside_the_picture_and_apart():
    graph = Graph.from_edges(networkx.ring_of_cliques(12, 5).edges)
    graph = replace(graph, captions={name: f"Warehouse {name} " * 5 for name in graph.names})
    picture = etree.fromstring(svg(cluster(graph)))
    width, height = map(float, picture.get("viewBox").split()[2:])
    sides = "x", "y", "width", "height"
    plates = [[float(plate.get(side)) for side in sides] for plate in picture.iter("{*}rect")]
    assert len(plates) >= 6
    assert all(0 <= x <= width - w + 0.1 and 0 <= y <= height - h for x, y, w, h in plates)
    for (x, y, w, h), (x2, y2, w2, h2) in itertools.combinations(plates, 2):
        assert x + w < x2 or x2 + w2 < x or y + h < y2 or y2 + h2 < y
    assert all(float(text.get("font-size")) * 600 / width >= 13 for text in picture.iter("{*}text"))
