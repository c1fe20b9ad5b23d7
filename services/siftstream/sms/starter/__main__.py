"""`make starter DATA=folder`: rebuilds the starter model in the package."""

import sys
from pathlib import Path

from siftstream.errors import UserError
from siftstream.program.terminal import note, progress
from siftstream.sms.engine.dictionaries import STARTER
from siftstream.sms.starter.recipe import samples, train_starter


def main(data: str = "") -> None:
    if not data:
        raise UserError("usage: make starter DATA=folder; docs/model-card.md lists the files")
    chosen = samples(Path(data))
    with progress("Training") as report:
        model = train_starter(chosen, report)
    model.save(STARTER)
    note(f"Trained model {model.name} on {len(chosen):,} messages")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except UserError as error:
        note(str(error))
        sys.exit(2)
