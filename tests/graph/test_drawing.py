import io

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
    assert tags <= {"svg", "title", "path", "circle", "text"}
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
