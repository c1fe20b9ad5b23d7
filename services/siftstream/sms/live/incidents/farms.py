"""Finds SIM farms: ordinary numbers that together send one text to many strangers."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

import numpy as np

from siftstream.sms.live.incidents import fan_out
from siftstream.sms.live.incidents.counters import Table, new_cache
from siftstream.sms.live.incidents.findings import Finding, dialling_prefix, is_code
from siftstream.sms.live.incidents.observations import Observations, Quote
from siftstream.verdicts.indicators import links

# Strangers in all, without and with a link or call-back number. Two senders need twice as many.
_LEAST, _LEAST_WITH_CONTACT = 200, 100
# Many people send the same few words to their friends on a holiday.
_GREETING_WORDS, _MOST_FRIENDS = 6, 50
_GROUPS_A_BATCH, _QUOTES, _QUOTED_SENDERS = 100, 8, 20_000


class Farms:
    def __init__(self) -> None:
        self.table: Table = np.zeros(fan_out.SLOTS, fan_out.SENDER)
        self._pairs, self._last_pairs = new_cache(), np.zeros(fan_out.SLOTS, np.int64)
        # A message of each of the latest broadcasters.
        self._quotes: dict[int, Quote] = {}
        self._random = np.random.default_rng(0)

    def observe(self, batch: Observations) -> Iterator[Finding]:
        marks = np.zeros(len(batch.rows), bool)
        fan_out.count_strangers(self.table, self._pairs, self._last_pairs, batch.rows, marks)
        if not marks.any():
            return
        places = np.flatnonzero(marks)
        numbers, times = batch.rows["sender"][places], batch.rows["time"][places]
        self._keep_quotes(batch, places[batch.rows["quoted"][places]])
        active, sent = np.unique(numbers, return_counts=True)
        for group in self._groups(active, int(times.min())):
            members = group["number"].tolist()
            quotes = list(islice(filter(None, map(self._quotes.get, members)), _QUOTES))
            if quotes and _is_farm(group) and not _are_codes(quotes):
                spell = cache(partial(dialling_prefix, examples=[q.sender for q in quotes]))
                yield Finding(
                    "sim_farm",
                    [spell(len(digits)) + digits for digits in map(str, members)],
                    round(float(group["count"].sum())),
                    int(sent[np.isin(active, members)].sum()),
                    float(group["first"].min()),
                    float(group["time"].max()),
                    quotes,
                )

    def _keep_quotes(self, batch: Observations, places: np.ndarray) -> None:
        numbers, firsts = np.unique(batch.rows["sender"][places], return_index=True)
        quotes = batch.quotes(places[firsts], _QUOTED_SENDERS // 10)
        for number, quote in zip(numbers[::-1].tolist(), quotes[::-1], strict=False):
            self._quotes.pop(number, None)
            self._quotes[number] = quote
        for number in list(self._quotes)[:-_QUOTED_SENDERS]:
            del self._quotes[number]

    def _groups(self, active: np.ndarray, now: int) -> Iterator[Table]:
        """Broadcasters of one text, gathered round those that are active."""
        marks = np.zeros(len(self.table), bool)
        fan_out.mark_broadcasters(self.table, now, marks)
        senders = self.table[marks]
        waiting, marks = np.isin(senders["number"], active), np.zeros(len(senders), bool)
        for _ in range(_GROUPS_A_BATCH):
            if not waiting.any():
                return
            fan_out.mark_accomplices(senders, self._random.choice(np.flatnonzero(waiting)), marks)
            waiting &= ~marks
            if np.count_nonzero(marks) > 1:
                yield senders[marks]


def _is_farm(group: Table) -> bool:
    strangers, has_contact = (
        group["count"].sum(),
        2 * np.count_nonzero(group["contact"]) > len(group),
    )
    words = np.bitwise_count(group["words"][:, 0].view(np.uint64)).sum() / len(group)
    if not has_contact and words < _GREETING_WORDS and strangers < _MOST_FRIENDS * len(group):
        return False
    least = _LEAST_WITH_CONTACT if has_contact else _LEAST
    return bool(strangers >= (least if len(group) > 2 else 2 * least))


def _are_codes(quotes: list[Quote]) -> bool:
    """Firms send their codes from pools of ordinary numbers. No two codes are the same."""
    codes = {quote.text for quote in quotes if is_code(quote.text) and not links(quote.text)}
    return 2 * len(codes) >= len(quotes)
