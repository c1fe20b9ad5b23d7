"""The filter on the stream: `sms.inbound` in, `sms.ham` and `sms.spam` out."""

import asyncio
from dataclasses import dataclass
from functools import partial

from siftstream.runtime import Stage, Topology
from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.gateways.smpp.settings import SmppSettings
from siftstream.sms.incident_state import Incidents
from siftstream.sms.inline import Inline
from siftstream.sms.records import MAX_RECORD_BYTES
from siftstream.sms.replica import Replica
from siftstream.sms.settings import Settings
from siftstream.sms.shared_state import HISTORY
from siftstream.sms.stages.feedback import Feedback
from siftstream.sms.stages.history import SUMMARIES, Historian, summary_probe
from siftstream.sms.stages.inbound import Filter
from siftstream.sms.stages.incidents import DETECTED, OBSERVED, Watchman, observations_probe
from siftstream.sms.stages.joining import PARTS, WAITING, Joiner
from siftstream.sms.stages.progress import report_progress
from siftstream.sms.stages.releasing import DONE, REQUESTS, Releaser, release_request
from siftstream.sms.stages.retries import SEEN, SUBMITTED, Retries
from siftstream.sms.stages.totals import Totals
from siftstream.sms.stages.verdicts import start_counting
from siftstream.sms.tallies import TALLIES, TOTALS, Tally
from siftstream.sms.topics import SMS_FEEDBACK, SMS_INBOUND
from siftstream.verdicts.sample import SMS_SAMPLE
from siftstream.verdicts.topics import SMS_HAM, SMS_INLINE, SMS_SPAM

_PROBE = b'{"text":"Hi","label":"ham","sender":"1","customer":"a"}'
# Its transactions, and those that they cause, take their time from the requests that wait.
_SUBMISSIONS_PACE_SECONDS = 0.04


@dataclass(frozen=True, kw_only=True)
class SmsTopology(Topology):
    firewall: Firewall
    incidents: Incidents
    inline: Inline
    smpp: SmppSettings
    joiners: set[Joiner]
    part_wait: float


def build(settings: Settings) -> SmsTopology:
    replica = Replica.of(settings)
    firewall = Firewall(replica)
    incidents = Incidents(firewall)
    joiners: set[Joiner] = set()
    wait = settings.sms_part_wait
    start_counting()
    return SmsTopology(
        name="sms",
        stages=[
            Stage(
                SMS_INBOUND,
                partial(Filter, firewall),
                _PROBE,
                None,
                MAX_RECORD_BYTES,
                parallel=True,
                framed=True,
            ),
            Stage(SMS_FEEDBACK, partial(Feedback, replica), _PROBE, None, MAX_RECORD_BYTES, 2000),
            Stage(PARTS, partial(Joiner, firewall, wait, joiners), _PROBE, WAITING),
            Stage(SUBMITTED, Retries, _PROBE, SEEN, pace_seconds=_SUBMISSIONS_PACE_SECONDS),
            Stage(TALLIES, partial(Totals, firewall), Tally().sealed(), TOTALS),
            Stage(REQUESTS, Releaser, release_request({}), DONE),
            Stage(SUMMARIES, Historian, summary_probe(), HISTORY, sampled=True),
            Stage(
                OBSERVED,
                partial(Watchman, incidents),
                observations_probe(),
                DETECTED,
                sampled=True,
                most_pauses=1,
            ),
        ],
        outputs=[SMS_HAM, SMS_SPAM, SMS_INLINE, SMS_SAMPLE],
        followed=[*firewall.followed(), *replica.followed(), incidents.followed()],
        warm_up=replica.get_ready,
        firewall=firewall,
        incidents=incidents,
        inline=Inline(firewall),
        smpp=settings,
        joiners=joiners,
        part_wait=wait,
    )


async def background(topology: SmsTopology, runtime: Runtime) -> None:
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(report_progress(topology.joiners, topology.part_wait, runtime))
        tasks.create_task(topology.inline.keep_recording(runtime))
        tasks.create_task(topology.firewall.tallies.keep_sending(runtime))
