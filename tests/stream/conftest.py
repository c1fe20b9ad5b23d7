import os
import sys

import pytest


@pytest.fixture
def start_tally(tmp_path):
    def start(deployment, *flags, ready=True):
        return deployment.start(
            *flags,
            command=(sys.executable, "-m", "tests.support.tally"),
            environment=os.environ | {"TALLY_SWITCHES": str(tmp_path)},
            ready=ready,
        )

    return start
