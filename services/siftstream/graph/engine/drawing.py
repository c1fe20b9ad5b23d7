"""A clustering as SVG, and as GEXF for Gephi. Names are only ever written as escaped text."""

import html
import re
from collections.abc import Iterator

import numpy as np

from siftstream.formats.svg import add, canvas, cluster_colour, markup, spelt_out
from siftstream.graph.engine.captions import add_captions
from siftstream.graph.engine.clustering import Clustering
from siftstream.graph.engine.network import Network
from siftstream.graph.engine.picture import positions

_SVG_NODES, _SVG_EDGES, _SVG_CLUSTERS, _SVG_CAPTIONS = 3000, 6000, 300, 12
_SVG_SIDE, _SVG_MARGIN = 1000, 40
# In an attribute, a parser turns these into spaces unless they are references.
_WHITE_SPACE = re.compile("[\t\n\r]")


def colour(cluster: int) -> bytes:
    return cluster_colour(cluster, (0.52, 0.42, 0.6)[cluster // 5 % 3])


def svg(result: Clustering) -> bytes:
    """A large graph is shown by the most central nodes of its largest clusters."""
    graph, fits = result.graph, len(result.labels) <= _SVG_NODES
    ranked = result.ranked_members(None if fits else _SVG_CLUSTERS)
    share = min(1, _SVG_NODES / max(1, sum(map(len, ranked))))
    shown = [members[: max(1, int(share * len(members)))] for members in ranked]
    nodes = np.concatenate([np.zeros(0, np.intp), *shown])
    network, labels = Network.of(graph.network.matrix()[nodes][:, nodes]), result.labels[nodes]
    places = positions(network, labels, result.layout[nodes])
    low, high = places.min(axis=0, initial=-6), places.max(axis=0, initial=6)
    scale = (_SVG_SIDE - 2 * _SVG_MARGIN) / (high - low).max()
    # One width for all, so that captions come out at one size.
    height = (high - low)[1] * scale + 2 * _SVG_MARGIN
    xs, ys = ((places - (low + high) / 2) * scale + (_SVG_SIDE / 2, height / 2)).round(1).T.tolist()
    degrees = np.diff(graph.network.starts)[nodes]
    radii = min(scale, 26) * (0.4 + 0.45 * np.sqrt(degrees / degrees.max(initial=1)))
    names = [graph.captions.get(graph.names[node], graph.names[node]) for node in nodes]
    paints = {label: "#" + colour(label).hex() for label in set(labels.tolist())}
    title = f"{len(nodes):,} of {len(graph.names):,} nodes, coloured by cluster"
    root = canvas(title, _SVG_SIDE, height)
    sources, targets, _ = network.pairs()
    opacity = float(np.clip(12 / np.sqrt(len(sources) + 1), 0.18, 0.55))
    strokes: dict[str, list[str]] = {"#8a8f98": []}
    drawn = np.random.default_rng(0).permutation(len(sources))[:_SVG_EDGES]
    spots = [f"{x} {y}" for x, y in zip(xs, ys, strict=True)]
    for one, other in zip(sources[drawn].tolist(), targets[drawn].tolist(), strict=True):
        paint = paints[labels[one]] if labels[one] == labels[other] else "#8a8f98"
        strokes.setdefault(paint, []).append(f"M{spots[one]}L{spots[other]}")
    for paint, lines in strokes.items():
        add(
            root,
            "path",
            d="".join(lines),
            fill="none",
            stroke=paint,
            stroke_opacity=f"{opacity:.2f}",
        )
    for x, y, radius, label, name in zip(
        xs, ys, radii.tolist(), labels.tolist(), names, strict=True
    ):
        disc = add(root, "circle", cx=x, cy=y, r=radius, fill=paints[label], data_cluster=label)
        add(disc, "title", f"{name[:200]} (cluster {label})")
    captioned = [len(members) for members in shown[:_SVG_CAPTIONS] if len(members) > 1]
    firsts = np.cumsum([0, *captioned])[:-1]
    add_captions(root, [(names[n], xs[n], ys[n] - float(radii[n])) for n in firsts], _SVG_SIDE)
    return markup(root).encode()


def gexf(result: Clustering) -> bytes:
    """The whole graph, with each node's cluster, colour and position."""
    return b"".join(map(str.encode, _gexf_lines(result)))


def _gexf_lines(result: Clustering) -> Iterator[str]:
    graph = result.graph
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<gexf xmlns="http://www.gexf.net/1.2draft" '
        'xmlns:viz="http://www.gexf.net/1.2draft/viz" version="1.2">\n'
        '<graph defaultedgetype="undirected" mode="static">\n<attributes class="node">'
        '<attribute id="cluster" title="cluster" type="integer"/></attributes>\n<nodes>\n'
    )
    ids = list(map(_text, graph.names))
    places = (10 * positions(graph.network, result.labels, result.layout)).tolist()
    for name, id_, label, (x, y) in zip(
        graph.names, ids, result.labels.tolist(), places, strict=True
    ):
        red, green, blue = colour(label)
        yield (
            f'<node id="{id_}" label="{_text(graph.captions.get(name, name))}"><attvalues>'
            f'<attvalue for="cluster" value="{label}"/></attvalues>'
            f'<viz:color r="{red}" g="{green}" b="{blue}"/>'
            f'<viz:position x="{x:.1f}" y="{y:.1f}" z="0"/><viz:size value="5"/></node>\n'
        )
    yield "</nodes>\n<edges>\n"
    edges = zip(*(column.tolist() for column in graph.network.pairs()), strict=True)
    for number, (one, other, weight) in enumerate(edges):
        yield f'<edge id="{number}" source="{ids[one]}" target="{ids[other]}" weight="{weight}"/>\n'
    yield "</edges>\n</graph>\n</gexf>\n"


def _text(name: str) -> str:
    escaped = _WHITE_SPACE.sub(lambda match: f"&#{ord(match[0])};", html.escape(name))
    return spelt_out(escaped)
