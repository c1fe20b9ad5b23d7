"""Puts a worker's filter together outside a worker, from files or from a deployment's state."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from siftstream.errors import UserError
from siftstream.program.settings import KafkaSettings
from siftstream.records import files, libraries
from siftstream.records.source import Source
from siftstream.sms import deployed, policy_state
from siftstream.sms.engine.compiled import Floats
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.reading import Message, read_messages
from siftstream.sms.replica import Replica
from siftstream.sms.routes.drafts import SmsDraft, entries_of
from siftstream.sms.settings import Settings
from siftstream.sms.shared_state import HISTORY, checked_correction

__all__ = ["Settings", "judge_of", "times_of"]


def judge_of(
    settings: Settings, kafka: KafkaSettings | None, policy: Path | None, corrections: Path | None
) -> Judge:
    """The files add to what the deployment holds, and a model file takes its model's place."""
    replica = Replica.of(settings)
    firewall = Firewall(replica)
    if kafka:
        terms = policy_state.POLICY, policy_state.CUSTOMERS
        followed = [each for each in firewall.followed() if each.topic in terms]
        deployed.catch_up(kafka, followed + [f for f in replica.followed() if f.topic != HISTORY])
        replica.settled.result()
    for message in read_messages(corrections, labelled=True) if corrections else ():
        new = checked_correction([message.fields | {"text": message.text}], message.label, 0)
        earlier = replica.corrections.items.pop(new.id.encode(), None)
        replica.corrections.items[new.id.encode()] = new.after(earlier)
    judge = firewall.judge
    return replace(
        judge,
        scorer=replica.scorer_with(replica.default if settings.sms_model else judge.model),
        policy=judge.policy.changed(_entries(policy, replica.region) if policy else ()),
    )


def times_of(messages: Sequence[Message], path: Path) -> Floats:
    """A message without a time takes that of the one before it, or of the first that has one."""
    given = (message.fields.get("time") for message in messages)
    times = np.array([time if type(time) in (int, float) else np.nan for time in given], np.float64)
    timed = np.isfinite(times)
    if not timed.any():
        files.note(f"{path} has no times, so no sender gains a history.")
        return np.zeros(len(times))
    return times[np.maximum.accumulate(np.where(timed, np.arange(len(times)), timed.argmax()))]


def _entries(path: Path, region: str | None) -> list[Entry]:
    with Source(path) as source:
        written = list(libraries.objects(source))
    try:
        drafts = TypeAdapter(list[SmsDraft]).validate_python(written)
        return entries_of(drafts, region, "")
    except ValidationError as error:
        first = error.errors()[0]
        number, *field = first["loc"]
        where = f"entry {int(number) + 1}" + "".join(f", `{name}`" for name in field[:1])
        raise UserError(f"{path}, {where}: {first['msg']}") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
