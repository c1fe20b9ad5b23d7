"""The commands that teach a running deployment: corrections, and models."""

import base64
import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from siftstream import sms
from siftstream.errors import UserError
from siftstream.program.client import Service
from siftstream.program.settings import KafkaSettings, with_settings
from siftstream.program.terminal import JsonFlag, command_group, note, print_rows, progress
from siftstream.sms.policy_cli import print_dated, print_preview

app = command_group("")

PreviewFlag = Annotated[
    bool, typer.Option("--preview", help="Change nothing; show what recent traffic would change.")
]
NameFlag = Annotated[str, typer.Option(help="A name to list it and restore it by.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Publish it even if it is clearly worse.")]


@app.command()
@with_settings(service=Service)
def correct(
    label: Annotated[str, typer.Argument(help="ham or spam.")],
    text: str,
    service: Service,
    sender: Annotated[str | None, typer.Option(help="Who sent it; spam ends their trust.")] = None,
    customer: Annotated[str | None, typer.Option(help="Whose sender that is.")] = None,
    preview: PreviewFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Give the right verdict for a text and its near duplicates."""
    report = {"label": label, "text": text, "sender": sender, "customer": customer}
    if preview:
        print_preview(service.post("/v1/sms/corrections/preview", report), as_json)
        return
    answer = service.post("/v1/sms/corrections", report)
    if entry := answer["overruled_by"][0]:
        note(f"The policy entry {entry} still gives this message the other verdict.")
    print_rows([{"correction": answer["corrections"][0]}], as_json)


@app.command()
@with_settings(kafka=KafkaSettings)
def corrections(kafka: KafkaSettings) -> None:
    """Print every correction as JSON Lines that `sms train` reads. Codes are not masked."""
    from siftstream.sms import deployed
    from siftstream.sms.live.outcomes import label_of

    for each in deployed.corrections(kafka):
        row = {"id": each.id, "label": label_of(each.spam), "text": each.text, "time": each.time}
        line = json.dumps(row, ensure_ascii=False) + "\n"
        sys.stdout.buffer.write(line.encode(errors="replace"))


@app.command()
@with_settings(kafka=KafkaSettings, service=Service)
def publish(
    model: Annotated[Path, typer.Argument(help="A model file from `sms train`.")],
    kafka: KafkaSettings,
    service: Service,
    name: NameFlag = "",
    against: Annotated[
        Path | None, typer.Option(help="The model to compare with, if it is not the one in use.")
    ] = None,
    force: ForceFlag = False,
    preview: PreviewFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Switch every worker to a model, unless it is clearly worse than the one in use."""
    loaded = sms.Model.load(model)
    if preview:
        file = base64.b64encode(loaded.to_bytes()).decode()
        print_preview(service.post("/v1/sms/models/preview", {"file": file}), as_json)
    else:
        _publish(kafka, loaded, name, against, force, as_json)


@app.command()
@with_settings(kafka=KafkaSettings)
def retrain(
    kafka: KafkaSettings,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="More labelled messages.")
    ] = None,
    name: NameFlag = "",
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Train on the corrections, on top of the starter, and publish the model."""
    from siftstream.sms import deployed
    from siftstream.sms.live.outcomes import label_of

    labelled = [(each.text, label_of(each.spam)) for each in deployed.corrections(kafka)]
    for path in paths or ():
        labelled += [(m.text, m.label or "") for m in sms.read_messages(path, labelled=True)]
    if not labelled:
        raise UserError("there are no corrections to train on; answer some questions first")
    texts, labels = zip(*labelled, strict=True)
    with progress("Training") as report:
        model = sms.train(texts, labels, base=sms.Model.starter(), title=name, report=report)
    _publish(kafka, model, name, None, force, as_json)


@app.command()
@with_settings(kafka=KafkaSettings)
def restore(
    kafka: KafkaSettings,
    model: Annotated[
        str | None, typer.Argument(help="A name from `sms models`. Without it, the one before.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Switch every worker back to an earlier model."""
    from siftstream.sms import deployed

    name, record = deployed.releases(kafka).restoring(model, time.time())
    deployed.write_releases(kafka, [record], "sms restore", model=name)
    print_rows([{"model": name}], as_json)


@app.command()
@with_settings(kafka=KafkaSettings)
def models(kafka: KafkaSettings, as_json: JsonFlag = False) -> None:
    """List the published models, the one in use first."""
    from siftstream.sms import deployed

    releases = deployed.releases(kafka)
    rows = releases.rows(active=releases.names()[0])
    print_dated(({n: v for n, v in row.items() if n != "chosen"} for row in rows), as_json)


def _publish(
    kafka: KafkaSettings,
    model: "sms.Model",
    name: str,
    against: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    from siftstream.sms import deployed
    from siftstream.sms.live.trials import compare

    releases = deployed.releases(kafka)
    records = releases.publishing(model, time.time(), name or model.title)
    in_use = sms.Model.load(against) if against else releases.choose(sms.Model.starter())[1]
    comparisons = compare(model, in_use, deployed.corrections(kafka))
    for each in comparisons:
        note(
            f"On {each.on} ({each.messages:,} messages) it makes {each.errors_new:,} errors, "
            f"and {in_use.title or in_use.name} makes {each.errors_in_use:,}."
        )
    if (worse := [each.on for each in comparisons if each.clearly_worse]) and not force:
        raise UserError(
            f"the model is clearly worse on {' and on '.join(worse)}; train it with --base "
            "starter, or pass --force"
        )
    deployed.write_releases(
        kafka, records, "sms publish", model=model.name, name=name, forced=force
    )
    print_rows([{"model": model.name}], as_json)
