"""What the stages behind the filter learn of each batch."""

from siftstream.runtime import Output
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.messages import Messages
from siftstream.sms.replica import Replica


def add_summary(replica: Replica, messages: Messages, judgement: Judgement, out: Output) -> None:
    """Runs on several threads. What it emits or forwards is written with the verdicts."""
