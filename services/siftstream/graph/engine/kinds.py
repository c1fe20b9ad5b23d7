"""How the nodes of the spam-ring graph are named: a kind, then the sender, link or number."""

RINGS = "rings"
SENDER, LINK, NUMBER = "sender:", "link:", "number:"
# Marks an edge that was found while only some of the spam was read.
SAMPLED = "sampled"
