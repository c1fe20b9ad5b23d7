"""Random tables with known rules in them."""

import numpy as np

PLANTED = [
    ({"a0": "v1", "a1": "v2"}, "yes"),
    ({"a4": "v0", "a9": "v1", "a17": "v2"}, "yes"),
    ({"a1": "v0", "a12": "v1", "a20": "v1", "a29": "v0"}, "yes"),
    ({"a6": "v2", "a7": "v2", "a25": "v0"}, "yes"),
]


def planted_table(rows, missing, values=4, noise=0.02, planted=PLANTED, seed=0):
    """Columns a0 to a29 and `decision`. Cells go missing after the rules have decided."""
    random = np.random.default_rng(seed)
    names = np.array([f"v{value}" for value in range(values)], object)
    columns = {f"a{place}": random.choice(names, rows) for place in range(30)}
    decisions = np.full(rows, "no", object)
    for conditions, decision in reversed(planted):
        decisions[np.all([columns[a] == value for a, value in conditions.items()], 0)] = decision
    kinds = np.unique(decisions)
    noisy = np.flatnonzero(random.random(rows) < noise)
    shifted = np.searchsorted(kinds, decisions[noisy]) + random.integers(1, len(kinds), len(noisy))
    decisions[noisy] = kinds[shifted % len(kinds)]
    for column in columns.values():
        column[random.random(rows) < missing] = "?"
    return columns | {"decision": decisions}


def count_found(rules, planted=PLANTED):
    """How many planted rules are among those of a rules file, condition for condition."""
    mined = [
        (
            {c["attribute"]: (c["operator"], *c.get("values", ())) for c in r["conditions"]},
            r["decision"],
        )
        for r in rules
    ]
    return sum(
        ({attribute: ("in", value) for attribute, value in conditions.items()}, decision) in mined
        for conditions, decision in planted
    )
