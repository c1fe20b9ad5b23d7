"""The commands that settle dead letters."""

from typing import TYPE_CHECKING, Annotated

import typer

from siftstream.errors import UserError
from siftstream.program.settings import KafkaSettings, with_settings
from siftstream.program.terminal import JsonFlag, note, print_rows

if TYPE_CHECKING:
    from siftstream.runtime.settling import Outcomes

_Lane = Annotated[str | None, typer.Option(help="Only this lane's letters.")]
_Cause = Annotated[str | None, typer.Option(help="Only those with this cause, such as crash.")]
_Id = Annotated[
    str | None, typer.Option("--id", help="Only this letter.", metavar="PARTITION/OFFSET")
]


@with_settings(kafka=KafkaSettings)
def replay(
    kafka: KafkaSettings,
    lane: _Lane = None,
    cause: _Cause = None,
    letter: _Id = None,
    as_json: JsonFlag = False,
) -> None:
    """Retry each waiting dead letter once, in the stage that refused it."""
    from siftstream.broker.discovery import with_brokers
    from siftstream.kafka import commands
    from siftstream.runtime import settling

    kafka, selection = with_brokers(kafka), settling.Selection(lane, cause, letter)
    _show(commands.run(kafka, settling.replay(kafka, selection)), as_json)


@with_settings(kafka=KafkaSettings)
def dismiss(
    kafka: KafkaSettings,
    lane: _Lane = None,
    cause: _Cause = None,
    letter: _Id = None,
    everything: Annotated[bool, typer.Option("--all", help="Every waiting letter.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Give up dead letters, so that no replay tries them again."""
    from siftstream.broker.discovery import with_brokers
    from siftstream.kafka import commands
    from siftstream.runtime import settling

    selection = settling.Selection(lane, cause, letter)
    if everything != (selection == settling.Selection()):
        raise UserError("choose letters with --lane, --cause or --id, or else give --all")
    kafka = with_brokers(kafka)
    _show(commands.run(kafka, settling.dismiss(kafka, selection)), as_json)


def _show(outcomes: "Outcomes", as_json: bool) -> None:
    if not outcomes:
        note("No such dead letter is waiting.")
    rows = [{"lane": lane, "outcome": what, "letters": n} for (lane, what), n in outcomes.items()]
    print_rows(rows, as_json)
