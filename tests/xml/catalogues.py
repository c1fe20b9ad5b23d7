"""Seeded catalogues of many shapes, revised in known ways."""

import copy
from xml.sax.saxutils import escape, quoteattr

NAMES = ["zq", "ref", "artikel", "nr", "x", "label", "wert", "uid", "kind", "v", "slug", "no"]
KEY_FORMS = {
    "code": lambda n: {0: f"B-{n}"},
    "number": lambda n: {0: str(1000 + 7 * n)},
    "words": lambda n: {0: f"Item number {n}"},
    "quotes": lambda n: {0: ["O'Neil", 'a "b"', "it's 5\" & <6", "é]["][n % 4] + str(n)},
    "composite": lambda n: {0: f"shop{n % 5}", 1: f"P{n // 5}"},
}


class Shape:
    """An item is a dictionary of fields, each written as an attribute or as a child."""

    def __init__(self, chance, form):
        self.chance, self.form, self.made = chance, form, 0
        self.names = chance.sample(NAMES, 6)
        self.price, self.title, self.colour, self.stock = self.names[2:]
        self.order = chance.sample(self.names, 6)
        self.attributes = {name for name in self.names if chance.random() < 0.5}

    def item(self):
        self.made += 1
        key = {self.names[part]: value for part, value in KEY_FORMS[self.form](self.made).items()}
        fields = key | {self.price: f"{self.chance.randrange(100, 9999) / 100:.2f}"}
        fields[self.colour] = self.chance.choice(["red", "green", "blue"])
        if self.form != "composite":
            fields[self.title] = f"A fine thing of kind {self.made}"
        return fields

    def revised(self, items, updates, deletes, inserts, shuffle):
        """The new items, and each price that changed."""
        items, changed = copy.deepcopy(items), []
        for _ in range(deletes):
            del items[self.chance.randrange(len(items))]
        for item in self.chance.sample(items, updates):
            changed.append((item[self.price], f"1{item[self.price]}"))
            item[self.price] = changed[-1][1]
        for _ in range(inserts):
            items.insert(self.chance.randint(0, len(items)), self.item())
        if shuffle:
            self.chance.shuffle(items)
        return items, changed

    def written(self, items):
        return "".join(map(self._element, items))

    def _element(self, item):
        present = [name for name in self.order if name in item]
        tag = "".join(f" {n}={quoteattr(item[n])}" for n in present if n in self.attributes)
        body = "".join(f"<{n}>{escape(item[n])}</{n}>" for n in present if n not in self.attributes)
        return f"\n <item{tag}>{body}</item>"
