"""The filter on the stream: `sms.inbound` in, `sms.ham` and `sms.spam` out."""

from dataclasses import dataclass
from functools import partial

import phonenumbers

from siftstream.errors import UserError
from siftstream.sms.engine.model import Model
from siftstream.sms.records import MAX_RECORD_BYTES
from siftstream.sms.replica import Replica
from siftstream.sms.settings import Settings
from siftstream.sms.stages.feedback import Feedback
from siftstream.sms.stages.inbound import Filter
from siftstream.sms.stages.joining import PARTS, WAITING, Joiner
from siftstream.sms.stages.progress import report_progress
from siftstream.sms.stages.retries import SEEN, SUBMITTED, Retries
from siftstream.sms.stages.verdicts import start_counting
from siftstream.stream import Lane, Stage
from siftstream.topics import SMS_FEEDBACK, SMS_HAM, SMS_INBOUND, SMS_SPAM

_PROBE = b'{"text":"Hi","label":"ham"}'


@dataclass(frozen=True, kw_only=True)
class SmsLane(Lane):
    replica: Replica


def build(settings: Settings) -> SmsLane:
    region = settings.sms_region.upper() or None
    if region and region not in phonenumbers.SUPPORTED_REGIONS:
        raise UserError(f"--sms-region takes a country's two letters, such as GB, not {region!r}")
    model = Model.load(settings.sms_model) if settings.sms_model else Model.starter()
    replica = Replica(model, settings.sms_threshold, region)
    joiners: set[Joiner] = set()
    wait = settings.sms_part_wait
    start_counting()
    return SmsLane(
        name="sms",
        stages=[
            Stage(
                SMS_INBOUND, partial(Filter, replica), _PROBE, None, MAX_RECORD_BYTES, parallel=True
            ),
            Stage(SMS_FEEDBACK, partial(Feedback, replica), _PROBE, None, MAX_RECORD_BYTES, 2000),
            Stage(PARTS, partial(Joiner, replica, wait, joiners), _PROBE, WAITING),
            Stage(SUBMITTED, Retries, _PROBE, SEEN),
        ],
        outputs=[SMS_HAM, SMS_SPAM],
        followed=replica.followed(),
        background=partial(report_progress, joiners, wait),
        replica=replica,
    )
