from pathlib import Path

import orjson
import pytest
import zstandard

from siftstream import graph
from siftstream.graph.cli import records
from siftstream.graph.edges import parse_edge
from siftstream.graph.engine import storage
from siftstream.records.options import EdgeReading
from siftstream.runtime import parse_object
from tests.support.fuzzing import PACKED, fuzz

EDGES = [tuple(pair) for pair in ("ab", "bc", "ca", "cd", "de", "ef", "fd")]
RECORDS = [
    orjson.dumps({"source": "a", "target": 7, "weight": 2.5, "collection": "default"}),
    orjson.dumps({"source": "é", "target": "a"}),
    orjson.dumps({"source": 7, "target": "a", "deleted": True}),
]
LISTS = [
    b'Friends\nsource,target,weight\nAna,"Ben, Jr",3\nBen,Cai,"0,5"\nCai,Ana,\nDev\n',
    b"# nodes\n1 2 0.5\n2 3 {'weight': 2}\n3\t1 # last\n4.0 4\n",
    b"sep=;\r\nfrom;to;year\r\n#a;#b;1999\r\n#b;#c;2000\r\ntotal;;3999\r\n",
    b"\n".join(RECORDS),
]
GML = b"""graph [ directed 1
node [ id 0 label "a" ] node [ id 1 label "b" ] node [ id 2 label "c" ]
edge [ source 0 target 1 weight 2.5 ] edge [ source 1 target 2 value 1 ] ]"""
GRAPHML = b"""<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="weight" attr.type="double"><default>2</default></key>
<graph edgedefault="undirected"><node id="a"/><node id="b"/>
<edge source="a" target="b"><data key="w">1.5</data></edge></graph></graphml>"""
SYNTAX = [
    *b"{ } [ ] < > , ; | : \" ' # % - 1e999 nan null &#0; &#xd800; \\ud800 weight source".split(),
    *(b"\n", b"\r", b"\t", b" ", b"\xc2\xb2", b"\xc2\x85", b"[ a " * 2000),
]


@pytest.mark.parametrize("kind", ["lists", "markup"])
def test_files_are_read_and_sent(tmp_path, kind):
    path = Path(tmp_path, "graph")
    files = LISTS if kind == "lists" else [GML, GRAPHML, graph.gexf(graph.cluster(EDGES[:2]))]

    def read(content):
        path.write_bytes(content)
        orjson.dumps(graph.read_graph(path).names)
        return list(records(None, path, EdgeReading()))

    fuzz(read, files, 600, SYNTAX)


def test_input_records():
    fuzz(lambda value: parse_edge(parse_object(value)), RECORDS, 2000, SYNTAX)


# Damaged numbers give any picture, and NumPy says so.
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_stored_clustering_is_drawn_and_started_from():
    packed = storage.CLUSTERING.unseal(storage.dump(graph.cluster(EDGES)))

    def resume(content):
        previous = storage.load(storage.CLUSTERING.seal(content))
        graph.gexf(previous)
        return graph.cluster(EDGES, previous=previous)

    fuzz(resume, [packed], 300)
    payload = zstandard.decompress(packed)
    fuzz(lambda content: resume(zstandard.compress(content)), [payload], 500, PACKED)
