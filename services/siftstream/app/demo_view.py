"""What the demo shows: redrawn in place on a terminal, a few lines a second anywhere else."""

import sys
import time
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any, Self

from prometheus_client.parser import text_string_to_metric_families
from rich.console import Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from siftstream.app.lanes import LANES
from siftstream.program.terminal import printable
from siftstream.runtime import Record
from siftstream.sms.records import parse_message

_VERDICTS_SHOWN = 10
_COLUMNS = {
    "siftstream_records_total": "records",
    "siftstream_lag_records": "lag",
    "siftstream_dead_letters_total": "dead letters",
    "siftstream_periodic_runs_total": "runs",
}
_FIREWALL = {
    "siftstream_sms_incidents_total": "incidents",
    "siftstream_sms_open_incidents": "open",
    "siftstream_sms_policy_entries": "policy entries",
}


class View:
    def __init__(self, url: str, brokers: str, smpp_port: int) -> None:
        self._addresses = f"Console {url}/   Metrics {url}/metrics   Kafka {brokers}"
        self._verdicts: deque[dict[str, Any]] = deque(maxlen=_VERDICTS_SHOWN)
        self._smpp_port = smpp_port
        # The first of the review queue.
        self.question = ""
        self._submits: Counter[bool] = Counter()
        self._totals: Counter[tuple[str, str]] = Counter()
        self._rates = dict.fromkeys(LANES, 0.0)
        self._updated = time.monotonic()
        self._live = Live(auto_refresh=False) if sys.stdout.isatty() else None

    def __enter__(self) -> Self:
        print(self._addresses, flush=True)
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def add_verdicts(self, records: Sequence[Record]) -> None:
        self._verdicts.extend(parse_message(record.value) for record in records[-_VERDICTS_SHOWN:])

    def add_submit(self, passed: bool) -> None:
        self._submits[passed] += 1

    def update(self, metrics: str) -> None:
        totals: Counter[tuple[str, str]] = Counter()
        for family in text_string_to_metric_families(metrics):
            for sample in family.samples:
                if sample.name in _COLUMNS:
                    totals[sample.labels["lane"], _COLUMNS[sample.name]] += int(sample.value)
                elif sample.name in _FIREWALL:
                    totals["sms", _FIREWALL[sample.name]] += int(sample.value)
        now = time.monotonic()
        for lane in LANES:
            new = totals[lane, "records"] - self._totals[lane, "records"]
            self._rates[lane] = new / max(now - self._updated, 1)
        self._totals, self._updated = totals, now
        if self._live:
            self._live.update(self._screen(), refresh=True)
        else:
            self._print_lines()

    def _smpp_line(self) -> str:
        passed, blocked = self._submits[True], self._submits[False]
        return f"SMPP proxy 127.0.0.1:{self._smpp_port}: {passed:,} passed, {blocked:,} blocked"

    def _firewall_line(self) -> str:
        counts = ", ".join(f"{name} {self._totals['sms', name]}" for name in _FIREWALL.values())
        question = f". To review: {printable(self.question)[:40]}" if self.question else ""
        return f"Firewall: {counts}{question}"

    def _print_lines(self) -> None:
        print("  ".join(f"{lane} {rate:,.0f}/s" for lane, rate in self._rates.items()))
        print(f"  {self._smpp_line()}\n  {self._firewall_line()}")
        for message in {message["verdict"]: message for message in self._verdicts}.values():
            text = printable(message["text"])[:90]
            print(f"  {message['verdict']:4} {message['score']:.2f}  {text}")
        sys.stdout.flush()

    def _screen(self) -> Group:
        numbers = (Column(name, justify="right") for name in ["a second", *_COLUMNS.values()])
        lanes = Table("lane", *numbers, box=None)
        for lane, rate in self._rates.items():
            counts = (f"{self._totals[lane, column]:,}" for column in _COLUMNS.values())
            lanes.add_row(lane, f"{rate:,.0f}", *counts)
        text = Column("message", no_wrap=True, overflow="ellipsis", ratio=1)
        verdicts = Table("verdict", "score", text, box=None, expand=True)
        for message in self._verdicts:
            verdict = Text(message["verdict"], "red" if message["verdict"] == "spam" else "green")
            verdicts.add_row(verdict, f"{message['score']:.2f}", Text(printable(message["text"])))
        hint = Text("\nCtrl-C stops everything.", "dim")
        status = Text(f"{self._smpp_line()}\n{self._firewall_line()}")
        return Group("", lanes, "", status, "", verdicts, hint)
