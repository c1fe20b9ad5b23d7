import os
import uuid

import pytest
from hypothesis import settings

from siftstream.broker.embedded import EmbeddedKafka
from tests.support.deployment import Deployment

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def brokers(tmp_path_factory):
    """One real Kafka for the whole run; SIFTSTREAM_TEST_BROKERS names one that is already up."""
    if address := os.environ.get("SIFTSTREAM_TEST_BROKERS"):
        yield address
        return
    with EmbeddedKafka(tmp_path_factory.mktemp("kafka")) as kafka:
        yield kafka.address


@pytest.fixture
def deployment(brokers, tmp_path):
    """Topics, groups and workers of this test's own, under a fresh prefix."""
    with Deployment(brokers, f"t{uuid.uuid4().hex[:8]}.", tmp_path) as deployment:
        yield deployment
        for worker in deployment.workers:
            print(worker.log())
