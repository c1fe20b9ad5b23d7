"""What the starter model learns from. docs/model-card.md gives the credits and the reasons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from siftstream.sms.engine.model import Model
from siftstream.sms.engine.training import train
from siftstream.sms.reading import read_messages

CORPUS = Path(__file__).parents[1] / "corpus"
# Above that of other models, because this one meets senders that it has never seen.
THRESHOLD = 0.7
# By file and label. The only real business traffic counts most. The India set's spam is left out,
# because much of it is operators' notices to their own customers.
_WEIGHTS = {
    "SMSSpamCollection": {"ham": 1.0, "spam": 1.0},
    "business-ph.tsv": {"ham": 6.0, "spam": 2.0},
    "spam_ham_india.csv": {"ham": 1.0},
}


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
    sources = {folder / name: weights for name, weights in _WEIGHTS.items()}
    sources |= {path: {"ham": 1.0, "spam": 1.0} for path in sorted(CORPUS.glob("*.tsv"))}
    return [
        Sample(path.name, message.fields.get("kind", ""), label, message.text, weights[label])
        for path, weights in sources.items()
        for message in read_messages(path, labelled=True)
        if (label := str(message.label)) in weights
    ]


def train_starter(
    chosen: Sequence[Sample], report: Callable[[float], None] = lambda _: None
) -> Model:
    return train(
        [sample.text for sample in chosen],
        [sample.label for sample in chosen],
        weights=[sample.weight for sample in chosen],
        # Builds the lexicon anew, where None would take that of the starter before.
        slang={},
        threshold=THRESHOLD,
        report=report,
    )
