"""Real texts, each made distinct so that no cache of verdicts could help."""

import string

from siftstream.runtime.records import json_value

SENDERS = 1_000_003


def labelled_texts(path):
    rows = [line.split("\t", 1) for line in path.read_text(encoding="utf-8").split("\n") if line]
    return [label for label, _ in rows], [text for _, text in rows]


def message(texts, number, **more):
    # Letters, because a model may fold digits together.
    word = "".join([string.ascii_lowercase[number // 26**place % 26] for place in range(5)])
    return json_value(
        {
            "id": str(number),
            "sender": f"+447{number % SENDERS * 7_654_321 % 10**9:09}",
            "recipient": f"+447{number * 123_456_791 % 10**9:09}",
            "text": f"{texts[number % len(texts)]} {word}",
        }
        | more
    )
