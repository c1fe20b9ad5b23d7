"""Names on a picture, in white on dark plates, so that they read on a page of any colour."""

from collections.abc import Iterable
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element

from siftstream.formats.svg import add

# In a picture of 1,000 units shown at 600 pixels, this is 13 pixels.
_FONT_SIZE = 22
_HEIGHT, _PADDING, _GAP = 32, 10, 3
_MOST_CHARACTERS = 24
_PLATE = "#2b2f36"


def add_captions(root: Element, captions: Iterable[tuple[str, float, float]], width: int) -> None:
    """Write each name above its x and y, unless it would cover an earlier one."""
    written: list[tuple[float, float, float]] = []
    for name, x, y in captions:
        text = name if len(name) <= _MOST_CHARACTERS else name[: _MOST_CHARACTERS - 1] + "…"
        half = _FONT_SIZE * sum(map(_ems, text)) / 2 + _PADDING
        x, top = min(max(x, half), width - half), max(y - _HEIGHT - _GAP, 0)
        if any(
            abs(x - other_x) < half + other_half + _GAP and abs(top - other_top) < _HEIGHT + _GAP
            for other_x, other_top, other_half in written
        ):
            continue
        written.append((x, top, half))
        add(root, "rect", x=x - half, y=top, width=2 * half, height=_HEIGHT, rx=8, fill=_PLATE)
        label = add(root, "text", text, x=x, y=top + 23, fill="#fff", font_size=_FONT_SIZE)
        # The outline keeps a name readable where its font is wider than the plate.
        label.attrib |= {"stroke": _PLATE, "stroke-width": "3", "paint-order": "stroke"}
        label.set("text-anchor", "middle")


def _ems(character: str) -> float:
    """About how wide a character is, since the viewer chooses the font."""
    if east_asian_width(character) in "WF":
        return 1
    return 0.72 if character.isupper() else 0.6
