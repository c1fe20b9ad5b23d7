"""lxml judges whether a version is XML, and expands its entities. It is given nothing to load."""

import threading
from collections.abc import Mapping
from html import escape
from typing import Any, cast

from lxml import etree

from siftstream.xml.engine.source import MAX_BYTES, BadXml


class _Discard:
    """A parser target without callbacks: no tree is built, and the GIL stays released."""

    def close(self) -> None:
        pass


def _parser(target: Any, **options: Any) -> Any:
    # Never pass collect_ids=False: it makes libxml2 fetch the external DTD.
    return etree.XMLParser(
        target=target, encoding="utf-8", load_dtd=False, no_network=True, huge_tree=True, **options
    )


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.judge = _parser(_Discard(), resolve_entities=False)


_parsers = _PerThread()


def check(text: bytes) -> None:
    """Raise `BadXml`, with the line and column of the first fault."""
    judge, failure = _parsers.judge, None
    try:
        etree.fromstring(text or b" ", judge)
    except etree.XMLSyntaxError as error:
        failure = error
    for fault in judge.error_log:
        # No error can be let pass: after one, libxml2 no longer looks behind the root.
        if fault.level >= etree.ErrorLevels.ERROR:
            cause, message = "ill_formed", " ".join(fault.message.split())[:300]
            if "amplification" in message:
                cause, message = "too_large", "its entities expand to over 5 times its size"
            elif "Excessive depth" in message:
                cause, message = "too_deep", "elements are nested too deeply"
            raise BadXml(cause, f"line {fault.line}, column {fault.column}: {message}")
    if failure:
        raise BadXml("ill_formed", f"line {failure.lineno}, column {failure.offset}: not XML")


def parse(text: bytes) -> Any:
    """The root of a checked version."""
    return etree.fromstring(text, _parser(None, resolve_entities=False))


class _Rewriter:
    """Writes elements, attributes and text again, and gives up early on too much of them."""

    def __init__(self) -> None:
        self._written = bytearray()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        listed = (f' {local(name)}="{escape(value)}"' for name, value in attributes.items())
        self._write(f"<{local(tag)}{''.join(listed)}>")

    def end(self, _: str) -> None:
        self._write("</>")

    def data(self, text: str) -> None:
        self._write(escape(text, quote=False))

    def comment(self, *_: str) -> None:
        self._write("<!---->")

    def pi(self, *_: str) -> None:
        self.comment()

    def close(self) -> bytes:
        return bytes(self._written)

    def _write(self, text: str) -> None:
        self._written += text.encode()
        if len(self._written) > 2 * MAX_BYTES:
            raise BadXml("too_large", f"its entities expand to over {2 * MAX_BYTES:,} bytes")


def local(name: str) -> str:
    return name.rpartition("}")[2]


def expand_entities(text: bytes) -> bytes:
    """What the features see of a checked version: internal entities expanded, others left out."""
    try:
        expanded = etree.fromstring(text, _parser(_Rewriter(), resolve_entities="internal"))
    except etree.XMLSyntaxError:
        # That mode stops at an external or parameter entity. This one goes on, and expands all
        # internal entities but those in attribute values.
        expanded = etree.fromstring(text, _parser(_Rewriter(), resolve_entities=False))
    return cast(bytes, expanded)
