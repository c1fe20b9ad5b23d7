"""Model-written documents, and seeded random ones that use all of XML's syntax."""

import base64
import codecs

EVERYTHING = """<?xml version="1.0" encoding="{encoding}"?>\r
<!-- a <comment> with ]]> in it -->\r
<!DOCTYPE café [
  <!-- it's > here ] -->
  <!ENTITY maker "Åsa &amp; <b kind='bold'>sons</b>">
  <!ENTITY place 'Malmö > Lund'>
  <?hint don't ]> ?>
]>
<?page size="a4"?>
<café xmlns="urn:example:menu" xmlns:p='urn:example:price' where = "&place;" >
  <dish p:cost="4.50" note='a "b" > c/'>Crème <i>brûlée</i> by &maker;</dish >
  <![CDATA[ <raw> & ]] ]]>tail&#233;&#x1F600;<empty/><empty />
</café>
<!-- after -->
"""

ENCODED = {
    "utf-8": EVERYTHING.format(encoding="UTF-8").encode(),
    "utf-8 with a mark": codecs.BOM_UTF8 + EVERYTHING.format(encoding="utf-8").encode(),
    "latin-1": EVERYTHING.format(encoding="ISO-8859-1").encode("latin-1"),
    "windows-1252": EVERYTHING.format(encoding="windows-1252").encode("cp1252"),
    "utf-16": EVERYTHING.format(encoding="UTF-16").encode("utf-16"),
    "utf-16 big": codecs.BOM_UTF16_BE + EVERYTHING.format(encoding="UTF-16").encode("utf-16-be"),
    "utf-16 unmarked": EVERYTHING.format(encoding="UTF-16LE").encode("utf-16-le"),
}

_NAMES = ["a", "b", "item", "n:item", "n:c", "é", "xmlnsx"]
_WORDS = [
    "one", "two", " ", "\r\n", "\t", "три", "&amp;", "&lt;", "&#65;", "A", "&#x20AC;", "€", "&#32;",
    "&#x10348;", "𐍈", "&#xe9;", "é", "&gt;", "/", "]", "=", "&apos;", "&quot;",
]  # fmt: skip
_CONTENT = [
    "<![CDATA[<a>&amp;]]>", "<![CDATA[ ]]>", "<![CDATA[A]]]>", "<!--<b/>-->", "<!---->",
    "<?do it > now?>", "\n  ", "'\"",
]  # fmt: skip


def random_element(chance, depth=3):
    """As [name, attributes, children, spacing]; a child is an element or a string of XML."""
    attributes = {
        name: _words(chance) for name in chance.sample(_NAMES, chance.choice([0, 0, 1, 3]))
    }
    children = [_random_child(chance, depth) for _ in range(chance.randrange(6) if depth else 0)]
    return [chance.choice(_NAMES), attributes, children, chance.choice(["", "", " ", "\n\t"])]


def _random_child(chance, depth):
    if chance.random() < 0.55:
        return random_element(chance, max(0, depth - 1))
    return chance.choice(_CONTENT) if chance.random() < 0.4 else _words(chance)


def _words(chance):
    return "".join(chance.choices(_WORDS, k=chance.randrange(4)))


def revise(chance, element):
    while chance.random() < 0.6 and (inner := [c for c in element[2] if isinstance(c, list)]):
        element = chance.choice(inner)
    children, place = element[2], chance.randint(0, len(element[2]))
    match chance.randrange(7):
        case 0:
            children.insert(place, _random_child(chance, 2))
        case 1:
            del children[place : place + 1]
        case 2:
            chance.shuffle(children)
        case 3:
            element[1][chance.choice(_NAMES)] = _words(chance)
        case 4:
            element[1] = dict(chance.sample(list(element[1].items()), len(element[1]))[:2])
        case 5:
            element[0] = chance.choice(_NAMES)
        case 6:
            element[3] = chance.choice(["", " ", "\r\n"])


def written(element, declarations=' xmlns:n="urn:example"'):
    name, attributes, children, space = element
    quote = "'" if space else '"'
    tag = name + declarations
    tag += "".join(f" {key}{space}={quote}{value}{quote}" for key, value in attributes.items())
    if not children and space != " ":
        return f"<{tag}{space}/>"
    inside = "".join(child if isinstance(child, str) else written(child, "") for child in children)
    return f"<{tag}{space}>{inside}</{name}{space}>"


def named(*names):
    """A document whose structure is exactly these names."""
    return f"<{names[0]}>{''.join(f'<{name}/>' for name in names[1:])}</{names[0]}>"


def record(name, xml, **more):
    if isinstance(xml, bytes):
        return {"id": name, "xml_base64": base64.b64encode(xml).decode()} | more
    return {"id": name, "xml": xml} | more
