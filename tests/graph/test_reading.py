import json
from itertools import combinations

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream.errors import UserError
from siftstream.graph import read_graph
from siftstream.graph.reading import keyed_records
from siftstream.records.options import EdgeReading
from tests.support.deployment import json_lines, siftstream

PLAIN = [("1", "2", 1), ("2", "3", 1)]
WEIGHTED = [("a", "b", 0.5), ("b", "c", 2)]
CITIES = [("Los Angeles", "New York", 1), ("New York", "Rome", 1)]


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="graph.txt", encoding="utf-8", **flags):
        (tmp_path / name).write_text(content, encoding)
        return read_graph(tmp_path / name, **flags)

    return read_content


@pytest.mark.parametrize(
    ("content", "edges"),
    [
        ("1 2\n2 3", PLAIN),
        ("# a, b\n#FromNodeId\tToNodeId\n1\t2\r\n\r\n3\t2\r\n2\t1\r\n", PLAIN),
        ("% sym\n  1   2 # first\n2\t3\n", PLAIN),
        ("My graph,\n,\nFROM,TO\n1,2\n,\n2,3\n", PLAIN),
        ("pupil friend\n1 2\n2 3\n", PLAIN),
        ("source,target,timestamp\n1,2,1700000000\n2,3,1700000001\n", PLAIN),
        ("1 2 {}\n2 3 {}\n", PLAIN),
        ("\ufeffsep=;\nnode1;node2\n1;2\n2;3\n", PLAIN),
        ("a b 0.5\nb c 2\nc b 2\n", WEIGHTED),
        ("a b 0,5\nb c 2,0\n", WEIGHTED),
        ("a;b;0,5\nb;c;1\nb;c;1\n", WEIGHTED),
        ("a b {'weight': 0.5}\nb c {'colour': 'red', 'weight': 2}\n", WEIGHTED),
        ("Id,Target,Source,Type,Weight\n0,a,b,Directed,0.5\n1,c,b,Directed,2\n", WEIGHTED),
        ("caller,callee,count\na,b,.5\nb,c,2\n", WEIGHTED),
        (
            '{"source":"a","target":"b","weight":0.5}\n{"source":"c","target":"b","weight":2}',
            WEIGHTED,
        ),
        ("New York,Los Angeles\nRome, New York\n", CITIES),
        ("New York\tLos Angeles\nRome\tNew York\n", CITIES),
        ('"New York" "Los Angeles"\nRome "New York"\n', CITIES),
        ('"Lee, Ann",Bo\n', [("Bo", "Lee, Ann", 1)]),
        ("# tags\n#a #b\n#b #c\n", [("#a", "#b", 1), ("#b", "#c", 1)]),
        ("node1 node2\nnode2 node3\n", [("node1", "node2", 1), ("node2", "node3", 1)]),
        ("1,2.0\n2,3 # last\n", [("1", "2.0", 1), ("3", "2.0", 1)]),
        ("from,to,weight\n,,kg\na,b,0.5\nb,c,2\nTotal,,2.5\n", WEIGHTED),
        ("Bo,Room # 5\n", [("Bo", "Room # 5", 1)]),
        (",source,target\n0,1,2\n1,2,3\n", PLAIN),
        ("from,to,weight_kg,note\na,b,0.5,x\nb,c,2,y\n", WEIGHTED),
        ("#a x\n#b x\n#c x\n", [(tag, "x", 1) for tag in ("#a", "#b", "#c")]),
        ("caller,callee,start,weight\na,b,9,0.5\nb,c,9,2\n", WEIGHTED),
        ("w,x,3\n", [("w", "x", 3)]),
        ("1\t2\t10-10-2025\n2\t3\t13-10-2025\n", PLAIN),
        ("1 2 1770000000\n2 3 1770000060\n", PLAIN),
        (";a;b;c\na;0;0,5;0\nb;0,5;0;2\nc;0;2;0\n", WEIGHTED),
        ("My calls,,,,\n,C,A,B,\na,0,0,.5,\nb,2,.5,0,\nc,0,0,2,\n", WEIGHTED),
        ("My calls\ra;b\rb;a;c\rc;b\r", [("a", "b", 1), ("b", "c", 1)]),
        ("%%MatrixMarket matrix coordinate pattern symmetric\r3 3 2\r2 1\r3 2\r", PLAIN),
        ("1,2,3,x\n0,1,0,0\n1,0,1,0\n0,1,0,1\n0,0,1,0\n", [*PLAIN, ("3", "x", 1)]),
        ("0 1 0 0\n1 0 1 0\n0 1 0 1\n0 0 1 0\n", [*PLAIN, ("3", "4", 1)]),
        ("1 2 3 4\n2 1 3 4\n3 1 2 4\n4 1 2 3\n", [(*pair, 1) for pair in combinations("1234", 2)]),
        ("a;b\nb;a;c\nc;b\n", [("a", "b", 1), ("b", "c", 1)]),
        (
            '% a\n*Vertices 3\n1 "a" 0.1\n2 "b"\n3 c\n*Arcs :1 "x"\n1 2 0.5\n*Arcs :2\n2 3 2',
            WEIGHTED,
        ),
        ("*Vertices 3\n*Edgeslist\n2 1 3\n", PLAIN),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n", PLAIN),
        (
            "%%MatrixMarket matrix coordinate real general\n1 2 2\n1 1 3\n1 2 4\n",
            [("column 1", "row 1", 3), ("column 2", "row 1", 4)],
        ),
        (
            "graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ]"
            " edge [ source 0 target 1 weight 1e-05 ] edge [ source 1 target 2 weight 2e+06 ] ]",
            [("0", "1", 0.00001), ("1", "2", 2_000_000)],
        ),
        ("My calls;;\nValues;;\na;b;\nb;a;c\nc;b;\n", [("a", "b", 1), ("b", "c", 1)]),
        ("My calls\nMay\na;b\nb;a;c\nc;b\n", [("a", "b", 1), ("b", "c", 1)]),
        ("Who;Whom;;\n;a;b;c\na;0;0,5;0\nb;0,5;0;2\nc;0;2;0\n", WEIGHTED),
        ("My calls\n1\t2\n2\t3\n3\t2\n", PLAIN),
    ],
)
def test_edge_lists_as_people_save_them(read, content, edges):
    graph = read(content)
    assert list(graph.edges()) == edges
    assert set(graph.names) == {node for edge in edges for node in edge[:2]}


def test_a_name_alone_is_a_node(read):
    assert read("a b\nc\nd d\n").names == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a b 1\n\nb c -2\n", "line 3: the weight '-2' is negative"),
        ("a,b,heavy\nb,c,1\n", "line 1: the weight 'heavy' is not a number"),
        ("from,to,weight\na,b,nan\n", "line 2: the weight 'nan' is not a number"),
        ("a;b;1,234\n", "line 1: the comma .* is ambiguous"),
        ('a,b\nc,"two\nlines"\n', "a quote is not closed"),
        ("", "is empty"),
        ("source,target\n", "no nodes"),
        ("target,weight\na,1\n", "only one of source and target"),
        ("a,b,1\n,c,2\n", "line 2: an edge needs both"),
        ('{"source":1,"target":2}\n{"source":1,"target":2,"weight":-1}', "line 2: `weight`"),
        (
            "graph [\nnode [ id 1 ]\nedge [ source 1 target 1\nvalue -3 ] ]",
            "from 1 to 1: .*negative",
        ),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "not readable as GML"),
        ("<graphml><graph>", "not readable as GraphML"),
        (",a,b,Notes\na,0,1,x\nb,1,0,y\n", "a column 'Notes', but no such row"),
        ("digraph { a -> b }", "not an edge list"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


@pytest.mark.parametrize("kind", ["gml", "graphml", "gexf"])
def test_graph_formats(read, kind):
    source = networkx.MultiDiGraph()
    source.add_weighted_edges_from([("a", "b", 0.5), ("b", "é", 1.25), ("b", "é", 1.25)])
    source.add_node("lone")
    content = "\n".join(getattr(networkx, f"generate_{kind}")(source))
    graph = read(content)
    assert graph.names == ["a", "b", "lone", "é"]
    assert list(graph.edges()) == [("a", "b", 0.5), ("b", "é", 2.5)]
    line = content[: content.rindex("edge", 0, content.index("0.5"))].count("\n") + 1
    where = "the edge from 0 to 1" if kind == "gml" else f"line {line}"
    for bad in ("-0.5", '"heavy"' if kind == "gml" else "heavy"):
        with pytest.raises(UserError, match=f"{where}: .*(negative|not a number)"):
            read(content.replace("0.5", bad))


GRAPHML = """<?xml version="1.0" encoding="{}"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="v" for="node" attr.name="name"/><graph edgedefault="directed">
<node id="n0"><data key="v">José</data><graph><node id="n1"><data key="v">b</data></node>
<node id="n2"><data key="v">c</data></node><edge source="n1" target="n2"/></graph></node>
<edge source="n0" target="n1" directed="false"/></graph></graphml>"""
GEXF = """<?xml version="1.0" encoding="{}"?><gexf xmlns="http://gexf.net/1.2"><graph>
<nodes><node id="1" label="José"/><node id="2"/><node id="3"/></nodes><edges>
<edge source="1" target="2" type="directed"/><edge source="2" target="3" type="undirected"/>
</edges></graph></gexf>"""


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "UTF-16"])
def test_nested_and_mixed_graphs_keep_their_edges_and_labels(read, tmp_path, encoding):
    graph = read(GRAPHML.format(encoding), encoding=encoding)
    assert list(graph.edges()) == [("José", "b", 1), ("b", "c", 1)]
    graph = read(GEXF.format(encoding), encoding=encoding)
    assert (list(graph.edges()), graph.captions) == (PLAIN, {"1": "José"})
    _, first = next(keyed_records(tmp_path / "graph.txt", EdgeReading()))
    assert json.loads(first) == {"source": "1", "target": "2", "source_label": "José"}


def test_flags_name_the_columns(read, caplog):
    calls = "Calls\nday,callee,minutes,caller\nMon,b,0.5,a\nTue,c,2,b\n"
    assert list(read(calls, source="caller", target="callee", weight="minutes").edges()) == WEIGHTED
    assert "left out 'day'" in caplog.text and "title" in caplog.text
    assert list(read("1 2 7\n2 3 7\n", weight="").edges()) == PLAIN
    assert list(read("a b 1770000000\n", weight="3").edges()) == [("a", "b", 1770000000)]
    with pytest.raises(UserError, match="--text does not apply"):
        read(calls, text="day")


PIECES = [*' \t,;|"#%\n\r{}[]<-.', "1", "a", "source", "to", "weight", "graph", "sep=", "\x1c"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(text)
    try:
        graph = read_graph(path)
    except UserError as error:
        assert "\n" not in str(error)
    else:
        assert all(graph.names) and len(set(graph.names)) == graph.network.size


def test_the_command(tmp_path):
    triangles = "a b\nb c\nc a\nc d\nd e\ne f\nf d\n"
    files = "--svg", tmp_path / "g.svg", "--gexf", tmp_path / "g.gexf"
    done = siftstream("graph", "cluster", "-", *files, input=triangles)
    expected = [{"node": node, "cluster": place // 3} for place, node in enumerate("abcdef")]
    assert json_lines(done.stdout) == expected
    assert "clusters 2, modularity 0.3571" in done.stderr
    assert (tmp_path / "g.svg").read_text().count("<circle") == 6
    summary = json_lines(siftstream("graph", "cluster", tmp_path / "g.gexf", "--summary").stdout)
    assert [(row["size"], len(row["central"])) for row in summary] == [(3, 3), (3, 3)]
    refused = siftstream("graph", "cluster", "-", input="a b -1", check=False)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
