import pytest

from tests.faults.trial import run_trial


@pytest.mark.timeout(600)
def test_six_kinds_of_fault_on_three_brokers(tmp_path):
    run_trial(tmp_path, faults=6, count=100_000, outage_seconds=3)
