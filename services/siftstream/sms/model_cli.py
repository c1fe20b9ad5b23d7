"""The commands that work on model files, with no Kafka."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from siftstream import sms
from siftstream.errors import UserError
from siftstream.program.settings import with_settings
from siftstream.program.terminal import (
    JsonFlag,
    SeedFlag,
    command_group,
    print_rows,
    printable,
    progress,
    wants_json,
)
from siftstream.records import files
from siftstream.records.options import Reading

app = command_group("Filter SMS spam with a GA-Bayes model.")


class Switch(StrEnum):
    ORIGINAL = "original"
    NORMALISED = "normalised"
    CONCEPTS = "concepts"
    SENSES = "senses"


LabelledFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="label<TAB>text, CSV or JSON Lines.")
]
ModelFlag = Annotated[Path | None, typer.Option(help="A model file. Without it, the starter.")]
ThresholdFlag = Annotated[
    float | None, typer.Option(min=0, max=1, help="The score from which a message is spam.")
]
BaseFlag = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Train on top of `starter`, or of a model file.")
]
SlangFlag = Annotated[Path | None, typer.Option(help="More slang: lines of written<TAB>meaning.")]
OnFlag = Annotated[list[Switch] | None, typer.Option(help="Fix a merging switch as on.")]
OffFlag = Annotated[list[Switch] | None, typer.Option(help="Fix a merging switch as off.")]

_BATCH = 20_000


@app.command()
@with_settings(reading=Reading)
def train(
    paths: LabelledFiles,
    reading: Reading,
    out: Annotated[Path, typer.Option(help="Where to write the model.")],
    base: BaseFlag = None,
    name: Annotated[str, typer.Option(help="What to call the model.")] = "",
    threshold: ThresholdFlag = None,
    slang: SlangFlag = None,
    on: OnFlag = None,
    off: OffFlag = None,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """Train a model on messages labelled ham or spam."""
    if out.exists() and any(path.exists() and out.samefile(path) for path in paths):
        raise UserError(f"{out} is a training file; choose another name for the model")
    texts, labels = _labelled(paths, reading)
    options = _training_options(base, threshold, slang, on, off, seed)
    with progress("Training") as report:
        model = sms.train(texts, labels, title=name, report=report, **options)
    model.save(out)
    summary = {
        "model": model.name,
        "title": model.title,
        "ham": labels.count("ham"),
        "spam": labels.count("spam"),
        "switches_on": [name for name, is_on in model.switches.items() if is_on],
        "families_off": [name for name, emphasis in model.emphasis.items() if not emphasis],
    }
    print_rows([summary], json)


@app.command()
@with_settings(reading=Reading)
def classify(
    path: Annotated[
        Path, typer.Argument(metavar="FILE", help="A message a line, a table or JSON Lines.")
    ],
    reading: Reading,
    model: ModelFlag = None,
    threshold: ThresholdFlag = None,
    json: JsonFlag = False,
) -> None:
    """Give each message of a file its verdict and score, in the file's order."""
    loaded, messages = _load(model, threshold), sms.read_messages(path, **vars(reading))

    def rows() -> Iterator[dict[str, object]]:
        for start in range(0, len(messages), _BATCH):
            batch = messages[start : start + _BATCH]
            scores = loaded.score([message.text for message in batch]).tolist()
            for message, score in zip(batch, scores, strict=True):
                verdict = "spam" if score >= loaded.threshold else "ham"
                yield {"id": files.portable_id(message.id), "verdict": verdict, "score": score}

    print_rows(rows(), json)


@app.command()
@with_settings(reading=Reading)
def evaluate(
    paths: LabelledFiles,
    reading: Reading,
    folds: Annotated[int, typer.Option(min=2, max=100, help="How many folds.")] = 5,
    test: Annotated[Path | None, typer.Option(help="Train on FILE... and test on this.")] = None,
    model: Annotated[Path | None, typer.Option(help="Test this model on FILE... as it is.")] = None,
    starter: Annotated[bool, typer.Option("--starter", help="Test the starter model.")] = False,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also try the method without each of its parts.")
    ] = False,
    base: BaseFlag = None,
    threshold: ThresholdFlag = None,
    slang: SlangFlag = None,
    on: OnFlag = None,
    off: OffFlag = None,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """Measure accuracy, by default in folds that keep near duplicates together."""
    from siftstream.sms.engine import evaluation

    texts, labels = _labelled(paths, reading)
    if model or starter:
        if compare or base or test or slang or on or off or (model and starter):
            raise UserError("--model and --starter test one trained model; drop the other options")
        loaded = _load(model, threshold)
        print_rows([{"model": loaded.name, **evaluation.assess(loaded, texts, labels)}], json)
        return
    if compare and base:
        raise UserError("--compare trains from nothing; drop --base")
    held_out = _labelled([test], reading) if test else None
    variants = evaluation.VARIANTS if compare else {"ga-bayes": {}}
    options, rows = _training_options(base, threshold, slang, on, off, seed), []
    for name, variant in variants.items():
        switches = options["switches"] | variant.get("switches", {})
        chosen = options | variant | {"switches": switches}
        with progress(name) as report:
            if held_out:
                measures = evaluation.assess(
                    sms.train(texts, labels, report=report, **chosen), *held_out
                )
            else:
                measures = evaluation.cross_validate(texts, labels, folds, report=report, **chosen)
        rows.append({"method": name, **measures})
    print_rows(rows, json)


@app.command()
def explain(
    text: Annotated[str, typer.Argument(help="A message, or - to read it from standard input.")],
    model: ModelFlag = None,
    threshold: ThresholdFlag = None,
    json: JsonFlag = False,
) -> None:
    """Show what each step makes of a message, and the evidence for its verdict."""
    found = _load(model, threshold).explain(files.read_text(Path(text)) if text == "-" else text)
    if wants_json(json):
        print_rows([found], as_json=True)
        return
    print_rows({"step": step, "result": result} for step, result in _steps(found))
    print()
    print_rows(
        {"evidence": item["feature"], "towards spam": f"{item['weight']:+.2f}"}
        for item in found["evidence"]
    )


def _steps(found: dict[str, Any]) -> Iterator[tuple[str, object]]:
    def listed(step: str, lines: list[str]) -> Iterator[tuple[str, str]]:
        return ((step * (place == 0), line) for place, line in enumerate(lines or ["none"]))

    yield (
        "verdict",
        f"{found['verdict']}, score {found['score']:.4f} (spam from {found['threshold']})",
    )
    if found["unfamiliar"]:
        yield "unfamiliar", "the model has not met many of these words, so they count for less"
    yield "cleaned", found["cleaned"]
    yield "tokens", " ".join(found["tokens"])
    yield "normalised", " ".join(found["normalised"])
    yield from listed("concepts", [f"{w}: {printable(c)}" for w, c in found["concepts"].items()])
    yield from listed("senses", [f"{word}: {sense}" for word, sense in found["senses"].items()])
    yield "merging", [f"{name} {'on' if on else 'off'}" for name, on in found["switches"].items()]
    families = [
        f"{name} x{found['emphasis'][name]:g}: {w:+.2f}" for name, w in found["families"].items()
    ]
    yield from listed(
        "families", [", ".join(families[n : n + 3]) for n in range(0, len(families), 3)]
    )
    nodes = [" | given ".join([node["node"], *node["given"]]) for node in found["network"]]
    yield from listed("network", nodes)


def _load(path: Path | None, threshold: float | None) -> "sms.Model":
    model = sms.Model.load(path) if path else sms.Model.starter()
    return model if threshold is None else model.with_threshold(threshold)


def _labelled(paths: list[Path], reading: Reading) -> tuple[list[str], list[str]]:
    messages = [
        message
        for path in paths
        for message in sms.read_messages(path, labelled=True, **vars(reading))
    ]
    return [message.text for message in messages], [str(message.label) for message in messages]


def _training_options(
    base: str | None,
    threshold: float | None,
    slang: Path | None,
    on: list[Switch] | None,
    off: list[Switch] | None,
    seed: int,
) -> dict[str, Any]:
    from siftstream.sms.engine.dictionaries import read_slang

    if both := set(on or ()) & set(off or ()):
        raise UserError(f"the switch {min(both)} cannot be both on and off")
    return {
        "base": _load(None if base == "starter" else Path(base), None) if base else None,
        "threshold": threshold,
        "switches": dict.fromkeys(on or (), True) | dict.fromkeys(off or (), False),
        "slang": read_slang(slang) if slang else None,
        "seed": seed,
    }
