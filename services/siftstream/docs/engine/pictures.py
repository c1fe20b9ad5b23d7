"""A clustering as SVG."""

import unicodedata
from xml.etree.ElementTree import Element

import numpy as np
from scipy.cluster.hierarchy import leaves_list

from siftstream.docs.engine.arrays import Array, main_axes
from siftstream.docs.engine.clustering import Clustering
from siftstream.docs.engine.description import Cluster
from siftstream.docs.engine.hierarchy import merges
from siftstream.formats.notebooks import SvgText
from siftstream.formats.svg import add, canvas, cluster_colour, markup

_INK, _FAINT = "#1f2933", "#7b8794"
_MARGIN, _ROW, _TREE_WIDTH, _LABEL_WIDTH = 20, 26, 340, 520
_LETTER_WIDTH = 7.4
_SMALLEST_RADIUS, _LAYOUT_STEPS = 46, 300


def dendrogram(clustering: Clustering) -> SvgText:
    """How the clusters would merge further, by the cosine distance between their centres."""
    clusters, options = clustering.clusters, clustering.options
    link = options.link or ("complete" if options.method == "paper" else "average")
    tree = merges(clustering.centres, link)
    height = 2 * _MARGIN + _ROW * (len(clusters) + 1)
    svg = _canvas("Dendrogram", 2 * _MARGIN + _TREE_WIDTH + _LABEL_WIDTH, height)
    right, deepest = _MARGIN + _TREE_WIDTH, max(tree[:, 2].max(initial=0), 0.5)
    nodes: dict[int, tuple[float, float]] = {}
    for row, leaf in enumerate(leaves_list(tree).tolist() if len(tree) else [0]):
        nodes[leaf] = right, _MARGIN + _ROW * (row + 0.5)
    for node, (first, second, distance, _) in enumerate(tree, len(clusters)):
        (x1, y1), (x2, y2) = nodes[int(first)], nodes[int(second)]
        x = right - _TREE_WIDTH * distance / deepest
        nodes[node] = x, (y1 + y2) / 2
        path = f"M{x1:.1f} {y1:.1f}H{x:.1f}V{y2:.1f}H{x2:.1f}"
        add(svg, "path", d=path, fill="none", stroke=_FAINT, stroke_width=1.5)
    for leaf, cluster in enumerate(clusters):
        group, y = _group(svg, cluster), nodes[leaf][1]
        radius = 3 + 8 * (cluster.size / clusters[0].size) ** 0.5
        add(group, "circle", cx=right, cy=y, r=radius, fill=_colour(cluster, 0.5))
        add(group, "text", f"#{cluster.id}", x=right + 18, y=y + 4, font_weight="bold")
        add(
            group,
            "text",
            f"{cluster.size:,}",
            x=right + 112,
            y=y + 4,
            fill=_FAINT,
            text_anchor="end",
        )
        words = _shortened(", ".join(cluster.words[:6]) or "(no words)", _LABEL_WIDTH - 126)
        add(group, "text", words, x=right + 126, y=y + 4)
    axis = add(svg, "g", fill=_FAINT, font_size=11)
    for tick in np.arange(0, deepest + 1e-6, 0.25):
        x = right - _TREE_WIDTH * tick / deepest
        add(axis, "text", f"{tick:g}", x=x, y=height - _MARGIN, text_anchor="middle")
    add(axis, "text", f"cosine distance, {link} link", x=right + 18, y=height - _MARGIN)
    return SvgText(markup(svg))


def topic_map(clustering: Clustering) -> SvgText:
    """A disc for each cluster, larger with its size and nearer to those with similar topics."""
    sizes = np.array([cluster.size for cluster in clustering.clusters])
    radii = np.maximum(_SMALLEST_RADIUS, np.sqrt(sizes / sizes.sum() * max(len(sizes), 8)) * 62)
    places = _layout(clustering.centres, radii)
    places -= (places - radii[:, None]).min(0) - _MARGIN
    width, height = (places + radii[:, None]).max(0) + _MARGIN
    spare = max(0, 2 * _MARGIN + _TREE_WIDTH + _LABEL_WIDTH - width)
    svg = _canvas("Topic map", width + spare, height)
    for cluster, (x, y), radius in zip(
        clustering.clusters, places + np.array([spare / 2, 0]), radii, strict=True
    ):
        group = _group(svg, cluster, text_anchor="middle")
        add(
            group,
            "circle",
            cx=x,
            cy=y,
            r=radius,
            fill=_colour(cluster, 0.9),
            stroke=_colour(cluster, 0.5),
            stroke_width=1.5,
        )
        words = cluster.words[: int(min(6, radius / 15))] or ["(no words)"]
        top = y - 8 * len(words) + 4
        for line, word in enumerate(words):
            weight = "normal" if line else "bold"
            add(
                group,
                "text",
                _shortened(word, 1.7 * radius),
                x=x,
                y=top + 16 * line,
                font_weight=weight,
            )
        caption = f"#{cluster.id} · {cluster.size:,}"
        add(group, "text", caption, x=x, y=top + 16 * len(words), fill="#52606d", font_size=11)
    return SvgText(markup(svg))


def _layout(centres: Array, radii: Array) -> Array:
    """Start on the two main axes; then similar discs attract, and overlapping ones part."""
    centred = centres - centres.mean(0)
    places = np.random.default_rng(0).normal(0, 0.01, (len(radii), 2))
    axes = main_axes(centred)[0][:, :2]
    places[:, : axes.shape[1]] += centred @ axes
    places *= 2 * np.sqrt(radii @ radii)
    pulls = np.exp(5 * (centres @ centres.T - 1)) * (1 - np.eye(len(radii)))
    pulls /= np.maximum(pulls.sum(1, keepdims=True), 1e-9)
    least = (radii[:, None] + radii + 8) * (1 - np.eye(len(radii)))
    for step in range(_LAYOUT_STEPS):
        pull = 0.05 * max(0, 1 - 1.5 * step / _LAYOUT_STEPS)
        # Gravity is weaker sideways, since screens are wide.
        places += pull * (pulls @ places - places * np.array([1.2, 2.0]))
        apart = places[:, None] - places
        distances = np.maximum(np.linalg.norm(apart, axis=2), 1e-6)
        places += (apart * (np.maximum(least - distances, 0) / distances / 2)[:, :, None]).sum(1)
    return places


def _canvas(title: str, width: float, height: float) -> Element:
    size = {"width": f"{width:.0f}", "height": f"{height:.0f}"}
    svg = canvas(title, width, height, fill=_INK, font_size=13, **size)
    add(svg, "rect", width="100%", height="100%", fill="#fff")
    return svg


def _group(svg: Element, cluster: Cluster, **attributes: object) -> Element:
    group = add(svg, "g", None, data_cluster=cluster.id, **attributes)
    add(group, "title", f"#{cluster.id}, size {cluster.size:,}: {', '.join(cluster.words)}")
    return group


def _colour(cluster: Cluster, lightness: float) -> str:
    return "#" + cluster_colour(cluster.id, lightness).hex()


def _shortened(text: str, width: float) -> str:
    widths = np.cumsum([1 + (unicodedata.east_asian_width(c) == "W") for c in text]) * _LETTER_WIDTH
    return text if widths[-1] <= width else text[: np.searchsorted(widths, width) - 1] + "…"
