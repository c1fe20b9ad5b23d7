"""Pictures of clusters. ElementTree writes them, so users' words stay text."""

import colorsys
import re
from xml.etree.ElementTree import Element, SubElement, tostring

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def canvas(title: str, width: float, height: float, /, **attributes: object) -> Element:
    root = Element("svg", _written(attributes), xmlns="http://www.w3.org/2000/svg", role="img")
    root.set("viewBox", f"0 0 {width:.0f} {height:.0f}")
    root.set("font-family", "system-ui, sans-serif")
    add(root, "title", title)
    return root


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    """Underscores in attributes' names become hyphens."""
    element = SubElement(parent, tag, _written(attributes))
    element.text = text and spelt_out(text)
    return element


def markup(root: Element) -> str:
    return tostring(root, encoding="unicode")


def spelt_out(text: str) -> str:
    """With an escape for each character that XML has no way to write."""
    return _NOT_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def cluster_colour(cluster: int, lightness: float) -> bytes:
    """Red, green and blue. Hues step by the golden angle, so that a cluster keeps its colour."""
    channels = colorsys.hls_to_rgb((0.58 + 0.381966 * cluster) % 1, lightness, 0.62)
    return bytes(round(255 * channel) for channel in channels)


def _written(attributes: dict[str, object]) -> dict[str, str]:
    return {
        name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
