import os
import uuid

import pytest
from hypothesis import settings

from siftstream.broker.embedded import EmbeddedKafka
from tests.support.deployment import Deployment

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With the data at hand, a test that skips for want of it has failed."""
    report = yield
    if report.skipped and "SIFTSTREAM_DATA" in os.environ and not hasattr(report, "wasxfail"):
        reason = report.longrepr[-1]
        if "SIFTSTREAM_DATA" in reason + item.path.read_text():
            report.outcome, report.longrepr = "failed", f"a test on data cannot run. {reason}"
    return report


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
