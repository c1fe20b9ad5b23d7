"""The commands that work on model files, with no Kafka."""

from pathlib import Path
from typing import Annotated

import typer

from siftstream import files, sms
from siftstream.terminal import JsonFlag, SeedFlag, command_group, print_rows

app = command_group("Filter SMS spam with a GA-Bayes model.")

ModelFlag = Annotated[Path | None, typer.Option(help="A model file. Default: the starter model.")]


def _load(path: Path | None) -> "sms.Model":
    return sms.Model.load(path) if path else sms.Model.starter()


@app.command()
def train(paths: list[Path], out: Annotated[Path, typer.Option()], seed: SeedFlag = 0) -> None:
    """Train a model on labelled messages."""
    messages = [message for path in paths for message in sms.read_messages(path, labelled=True)]
    model = sms.train([m.text for m in messages], [str(m.label) for m in messages], seed=seed)
    files.write_file(out, model.to_bytes())


@app.command()
def classify(path: Path, model: ModelFlag = None, json: JsonFlag = False) -> None:
    """Give each message of a file its verdict and score."""
    messages, loaded = sms.read_messages(path), _load(model)
    scores = loaded.score([message.text for message in messages]).tolist()
    rows = (
        {"id": m.id, "verdict": "spam" if score >= loaded.threshold else "ham", "score": score}
        for m, score in zip(messages, scores, strict=True)
    )
    print_rows(rows, json)


@app.command()
def explain(text: str, model: ModelFlag = None) -> None:
    """Show the evidence for a verdict."""
    print_rows([_load(model).explain(text)], as_json=True)
