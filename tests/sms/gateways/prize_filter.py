"""A filter whose verdicts a test can foresee."""

import json
from types import SimpleNamespace

import numpy as np

from siftstream.sms.gateways.smpp.screen import Screen

BLOCKED_NUMBER = "447700900666"


class PrizeFilter:
    """Its model blocks "prize" but not "prize draw", and its policy blocks one number."""

    def __init__(self):
        self.records, self.broken = [], False
        self.screen = Screen(self._judge, self._try_out)

    def _try_out(self, messages):
        if self.broken:
            raise ZeroDivisionError
        columns = messages.texts, messages.senders, messages.recipients, messages.binary
        blocked = [
            BLOCKED_NUMBER in ends or (not binary and "prize" in text.replace("prize draw", ""))
            for text, *ends, binary in zip(*columns, strict=True)
        ]
        return SimpleNamespace(blocked=np.array(blocked))

    def _judge(self, messages, bodies):
        judgement = self._try_out(messages)
        for body, blocked in zip(bodies, judgement.blocked.tolist(), strict=True):
            self.records.append(json.loads(body + b"}") | {"blocked": blocked})
        return judgement
