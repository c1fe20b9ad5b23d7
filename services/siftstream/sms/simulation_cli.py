"""The command that shows what the live filter would have made of a log."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from siftstream import sms
from siftstream.errors import UserError
from siftstream.program.settings import KafkaSettings, with_settings
from siftstream.program.terminal import JsonFlag, command_group, note, print_rows
from siftstream.records import files
from siftstream.records.options import Reading
from siftstream.sms.model_cli import ModelFlag, ThresholdFlag

if TYPE_CHECKING:
    from siftstream.sms.live.judge import Judgement

app = command_group("")


@app.command()
@with_settings(reading=Reading, kafka=KafkaSettings)
def simulate(
    path: Annotated[
        Path, typer.Argument(metavar="FILE", help="A log with time, text and perhaps sender.")
    ],
    reading: Reading,
    kafka: KafkaSettings,
    model: ModelFlag = None,
    threshold: ThresholdFlag = None,
    region: Annotated[str, typer.Option(help="As `serve --sms-region`.", metavar="CODE")] = "",
    policy: Annotated[
        Path | None, typer.Option(help="Policy entries in JSON, as POST /v1/sms/policy takes them.")
    ] = None,
    corrections: Annotated[Path | None, typer.Option(help="A file of labelled messages.")] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Take the policy, corrections and model from Kafka.")
    ] = False,
    summary: Annotated[bool, typer.Option("--summary", help="Print only the totals.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a log through the whole live filter, in order of time, starting with no history."""
    from siftstream.sms import offline
    from siftstream.sms.live import simulation

    messages = sms.read_messages(path, timed=True, **vars(reading))
    if not messages:
        raise UserError(f"{path} has no messages")
    times = offline.times_of(messages, path)
    settings = offline.Settings(sms_model=model, sms_threshold=threshold, sms_region=region)
    judge = offline.judge_of(settings, kafka if live else None, policy, corrections)
    judgement = simulation.simulate(judge, [m.fields | {"text": m.text} for m in messages], times)
    totals = _totals(messages, judgement)
    print_rows([totals] if summary else _rows(messages, judgement), as_json)
    if not summary:
        note(_sentence(totals))


def _rows(messages: Sequence["sms.Message"], judgement: "Judgement") -> Iterator[dict[str, Any]]:
    from siftstream.sms.live.outcomes import label_of

    history, learned = judgement.scores.history.tolist(), judgement.scores.shifts.tolist()
    spam, alone = judgement.spam.tolist(), judgement.scores.spam_alone.tolist()
    for place, message in enumerate(messages):
        outcome = judgement.outcome(place)
        yield {
            "id": files.portable_id(message.id),
            "verdict": label_of(spam[place]),
            "score": outcome.score,
            "reason": outcome.reason or ("score" if spam[place] == alone[place] else "history"),
            "policy": outcome.policy,
            "history": history[place],
            "learned": round(learned[place], 2),
        }


def _totals(messages: Sequence["sms.Message"], judgement: "Judgement") -> dict[str, Any]:
    import numpy as np

    from siftstream.sms.engine.evaluation import measures

    totals = {"messages": len(messages), "blocked": int(judgement.spam.sum())}
    labelled = np.array([message.label is not None for message in messages])
    spam = np.array([message.label == "spam" for message in messages])
    return totals | (measures(spam[labelled], judgement.spam[labelled]) if labelled.any() else {})


def _sentence(totals: dict[str, Any]) -> str:
    said = [f"It would have blocked {totals['blocked']:,} of {totals['messages']:,} messages"]
    for what, part, rest in (("genuine ones", "fp", "tn"), ("spam", "tp", "fn")):
        if whole := totals.get(part, 0) + totals.get(rest, 0):
            said.append(f"{totals[part] / whole:.1%} of {what} ({totals[part]:,} of {whole:,})")
    return "; ".join(said) + "."
