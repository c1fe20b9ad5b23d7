"""Real texts, each made distinct so that no cache of verdicts could help."""

import string

from siftstream.runtime.records import json_value


def labelled_texts(path):
    rows = [line.split("\t", 1) for line in path.read_text(encoding="utf-8").split("\n") if line]
    return [label for label, _ in rows], [text for _, text in rows]


def message(texts, number, **more):
    # Letters, because a model may fold digits together.
    word = "".join([string.ascii_lowercase[number // 26**place % 26] for place in range(5)])
    return json_value(
        {
            "id": str(number),
            "sender": f"+4477009{number % 99_991:05}",
            "recipient": "+447700900123",
            "text": f"{texts[number % len(texts)]} {word}",
        }
        | more
    )
