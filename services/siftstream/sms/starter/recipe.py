"""What the starter model learns from. docs/model-card.md gives the credits and the reasons."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from siftstream.sms.engine.corpus import written_messages
from siftstream.sms.engine.grouping import near_duplicate_groups
from siftstream.sms.engine.model import Model
from siftstream.sms.engine.training import train
from siftstream.sms.reading import read_messages

# Above that of other models, because this one meets senders that it has never seen.
THRESHOLD = 0.75
# By file: its source, and its weight. Real business traffic counts most.
_FILES = {
    "SMSSpamCollection": ("UCI", 0.4),
    "world/smishx.tsv.xz": ("SmishX", 3.0),
    "business-ph.tsv": ("Philippines", 3.0),
    "spam_ham_india.csv": ("India", 1.0),
    "world/thai.tsv.xz": ("Thailand", 1.2),
    "world/codes.tsv.xz": ("India", 2.0),
    "world/sentences.tsv.xz": ("sentences", 0.05),
}
# Spends the fit on the few genuine messages that look like spam.
_HAM_WEIGHT = 5.0
_EVERY_NTH_SENTENCE = 12
_WRITTEN_WEIGHTS = {
    "east-asia": 3.0,
    "eurasia-and-africa": 3.0,
    "europe-and-americas": 3.0,
    "links-and-help-lines": 3.0,
}
# Three files call every advert spam. A firm's offer to its own customers is not, so India's count
# as ham, less those from strangers, and of the other two files only the scams are kept.
_OPT_OUT = re.compile(r"opt.?out|unsubscribe|\bstop\b|tx\.vc|remmesa", re.I)
_INDIAN_STRANGERS = re.compile(
    r"rummy|poker|casino|games|\bbet|\bwon\b|l[o0]an|salary|wallet|1kx\.in|credit (?:card|limit)",
    re.I,
)
_THAI_SCAMS = re.compile(
    "สินเชื่อ|กู้|วงเงิน|ยืม.*(?:lin|bit|cutt)|สล็อต|บาคาร่า|คาสิโน|เครดิตฟรี|ฟรีเครดิต|ฝาก|ถอน|หวย|ยูส|แตก"
    r"|รายได้|ผู้โชคดี|ระงับ|ท่านได้รับ|คุณได้รับ|slot|\bbet|lin\.ee",
    re.I,
)


@dataclass(frozen=True)
class Sample:
    source: str
    kind: str
    label: str
    text: str
    weight: float


def samples(data: Path) -> list[Sample]:
    """`data` has the public files, or has them in a folder named sms."""
    folder = data / "sms" if (data / "sms").is_dir() else data
    written = [
        Sample(_source_of(file, kind), kind, label, text, _WRITTEN_WEIGHTS.get(file, 1.0))
        for file, label, kind, text in written_messages()
    ]
    public = [sample for name in _FILES for sample in _public(folder, name)]
    return _without_overlap(public) + written


def _without_overlap(public: list[Sample]) -> list[Sample]:
    """SmishX repeats much of UCI, which would then not be held out."""
    groups = near_duplicate_groups([sample.text for sample in public]).tolist()
    in_uci = {group for group, sample in zip(groups, public, strict=True) if sample.source == "UCI"}
    return [
        sample
        for group, sample in zip(groups, public, strict=True)
        if sample.source != "SmishX" or group not in in_uci
    ]


def _source_of(file: str, kind: str) -> str:
    """Other languages are held out by region, and the rest by kind of message."""
    return f"written: {file if file in _WRITTEN_WEIGHTS else zlib.crc32(kind.encode()) % 2}"


def _public(folder: Path, name: str) -> Iterator[Sample]:
    source, weight = _FILES[name]
    messages = read_messages(folder / name, labelled=True)
    for message in messages[:: _EVERY_NTH_SENTENCE if source == "sentences" else 1]:
        text = message.text
        if message.label == "ham":
            yield Sample(source, "", "ham", text, weight)
        elif source == "India":
            if not _INDIAN_STRANGERS.search(text):
                yield Sample(source, "customer-offer", "ham", text, weight)
        elif not _may_be_advert(source, text):
            yield Sample(source, "", "spam", text, weight)


def _may_be_advert(source: str, text: str) -> bool:
    if source == "Thailand":
        return not _THAI_SCAMS.search(text)
    return source == "SmishX" and bool(_OPT_OUT.search(text))


def train_starter(
    chosen: Sequence[Sample], report: Callable[[float], None] = lambda _: None, **options: Any
) -> Model:
    return train(
        [sample.text for sample in chosen],
        [sample.label for sample in chosen],
        weights=[
            sample.weight * (_HAM_WEIGHT if sample.label == "ham" else 1) for sample in chosen
        ],
        sources=[sample.source for sample in chosen],
        # Builds the lexicon anew, where None would take that of the starter before.
        slang={},
        title="starter",
        threshold=THRESHOLD,
        report=report,
        **options,
    )
