"""The command that asks the review queue's questions in a terminal."""

import sys
from collections.abc import Iterator
from typing import Any

from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import command_group, note, printable

app = command_group("")

_LABELS = {"g": "ham", "s": "spam"}
_SKIP, _QUIT = "k", "q"
_QUESTIONS_A_ROUND, _LARGEST_PAGE = 10, 200


@app.command()
@with_settings(service=Service)
def review(service: Service) -> None:
    """Label the recent messages that would teach the filter most, one by one."""
    stored = 0
    for question in _questions(service):
        if (key := _ask(question)) == _QUIT:
            break
        if key != _SKIP:
            place = {name: question[name] for name in ("topic", "partition", "offset")}
            service.post("/v1/sms/corrections", place | {"label": _LABELS[key]})
            stored += 1
    else:
        note("There is nothing more to ask just now.")
    note(f"Answers stored: {stored:,}.")


def _questions(service: Service) -> Iterator[dict[str, Any]]:
    """In rounds, since answers change what is worth asking. Skipped ones stay in the queue."""
    asked: set[str] = set()
    while True:
        limit = min(len(asked) + _QUESTIONS_A_ROUND, _LARGEST_PAGE)
        queue = service.get("/v1/sms/review", limit=limit)["messages"]
        fresh = [each for each in queue if each["text"] not in asked][:_QUESTIONS_A_ROUND]
        if not fresh:
            return
        asked.update(each["text"] for each in fresh)
        yield from fresh


def _ask(question: dict[str, Any]) -> str:
    print(f"\n{printable(question['sender'] or 'No sender')}: {printable(question['text'])}")
    while True:
        print("[g]enuine, [s]pam, s[k]ip or [q]uit?", end=" ", flush=True)
        # Whole answers only: "skip" begins like "s".
        key = (sys.stdin.readline() or _QUIT).strip().lower()
        if key in (*_LABELS, _SKIP, _QUIT):
            return key
