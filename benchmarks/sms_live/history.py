"""One real inbox in time order, with and without the senders' history."""

import numpy as np

from benchmarks.report import table
from siftstream import sms
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.scoring import Scorer
from siftstream.sms.live.simulation import simulate
from siftstream.sms.starter.recipe import samples, train_starter

LEFT_OUT = ("Philippines", "Thailand")


def report(folder):
    """The shipped starter was trained on this inbox, so one is built without its region."""
    model = train_starter(
        [sample for sample in samples(folder) if sample.source not in LEFT_OUT], method="ga-off"
    )
    table("A Philippine inbox in time order, in %", measure(folder, model))


def measure(folder, model):
    log = sms.read_messages(folder / "world" / "inbox-log.csv", labelled=True, timed=True)
    spam = np.array([message.label == "spam" for message in log])
    times = np.array([message.fields["time"] for message in log])
    rows = []
    for name, fields in (("text alone", ()), ("with history", ("sender",))):
        records = [{"text": m.text} | {field: m.fields[field] for field in fields} for m in log]
        flagged = simulate(Judge(Scorer(model)), records, times).spam
        blocked, caught = (100 * flagged[side].mean() for side in (~spam, spam))
        rows.append({"filter": name, "genuine blocked": blocked, "spam caught": caught})
    return rows
