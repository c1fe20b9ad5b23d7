import asyncio
import subprocess

import pytest

from siftstream.broker import embedded
from siftstream.broker.supervision import supervise
from siftstream.errors import UserError


@pytest.fixture
def dying(tmp_path, monkeypatch):
    """A cluster whose broker logs an error and exits, however often it is started."""
    kafka, starts = embedded.EmbeddedKafka(tmp_path), []

    def start(node):
        node.folder.mkdir(exist_ok=True)
        (node.folder / "kafka.log").write_text("12:00:00 ERROR All log dirs have failed\n")
        node._process = subprocess.Popen(["false"])
        starts.append(node)

    monkeypatch.setattr(kafka, "start", start)
    start(kafka.nodes[0])
    return kafka, starts


def test_a_broker_that_keeps_dying_ends_the_worker_with_its_last_error(dying):
    kafka, starts = dying
    with pytest.raises(UserError, match="has stopped: All log dirs have failed; see"):
        asyncio.run(supervise(kafka))
    assert len(starts) == 4


def test_a_full_disk_is_named_and_not_retried(dying, monkeypatch):
    kafka, starts = dying
    monkeypatch.setattr(embedded, "MIN_FREE_BYTES", 2**80)
    with pytest.raises(UserError, match=r"the disk that holds .* is full"):
        asyncio.run(supervise(kafka))
    assert len(starts) == 1
