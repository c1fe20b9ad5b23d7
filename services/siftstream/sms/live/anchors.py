"""Messages whose verdicts corrections must not spoil. A model holds none of its own."""

from typing import NamedTuple

from siftstream.sms.engine.corpus import written_messages

# No site takes these for spam, whatever it thinks of offers and notices.
_FIRM_KINDS = ("code", "chat", "bank")


class Anchors(NamedTuple):
    texts: list[str]
    spam: list[bool]
    firm: list[bool]


def anchors() -> Anchors:
    """The written part of the starter's corpus."""
    written = written_messages()
    return Anchors(
        [each.text for each in written],
        [each.label == "spam" for each in written],
        [each.kind in _FIRM_KINDS for each in written],
    )
