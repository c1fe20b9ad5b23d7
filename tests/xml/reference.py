"""Features, distances and clusters from scratch, with lxml and none of the lane's code."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

from lxml import etree


def _local(name):
    return name.rpartition("}")[2]


def features(xml, profile):
    return bag(nodes_of(xml), profile)


def nodes_of(xml):
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities="internal", huge_tree=True))
    return list(_nodes(root, ()))


def bag(nodes, profile):
    if profile == "structure":
        return Counter({path[-1]: 1 for path, _ in nodes if path[-1] != "#text"})
    return Counter(feature for node in nodes for feature in (node[0], node))


def _nodes(element, above):
    path = (*above, _local(element.tag))
    yield path, ""
    for name, value in element.items():
        yield (*path, "@" + _local(name)), _collapsed(value)
    if text := _collapsed(element.text):
        yield (*path, "#text"), text
    for child in element:
        if isinstance(child.tag, str):
            yield from _nodes(child, path)
        if text := _collapsed(child.tail):
            yield (*path, "#text"), text


def _collapsed(text):
    return b" ".join((text or "").encode().split())


def distance(bag, other):
    overlap = (bag & other).total()
    return 1 - Fraction(overlap, bag.total() + other.total() - overlap)


def components(names, is_linked):
    part = {name: frozenset([name]) for name in names}
    for name, other in combinations(names, 2):
        if part[name] is not part[other] and is_linked(name, other):
            joined = part[name] | part[other]
            part.update(dict.fromkeys(joined, joined))
    return set(part.values())


def clusters(bags, level):
    return components(bags, lambda a, b: distance(bags[a], bags[b]) < Fraction(str(level)))


def partition(cluster_of):
    groups = {}
    for name, cluster in cluster_of.items():
        groups.setdefault(cluster, set()).add(name)
    return set(map(frozenset, groups.values()))
