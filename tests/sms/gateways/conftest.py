import os
import uuid
from types import SimpleNamespace

import pytest

from siftstream.broker.ports import free_port
from tests.sms.gateways.peers import Centre
from tests.sms.gateways.programs import GATEWAY_TOKEN, TOKEN, teach
from tests.support.deployment import Deployment


@pytest.fixture(scope="module")
def site(brokers, tmp_path_factory):
    """A worker with tokens and secrets, and its proxy in front of a centre."""
    secrets = {"TOKEN": TOKEN, "GATEWAY_TOKEN": GATEWAY_TOKEN}
    secrets |= {"TWILIO_SECRET": "t" * 32, "VONAGE_SECRET": "v" * 50}
    environment = os.environ | {f"SIFTSTREAM_{name}": value for name, value in secrets.items()}
    folder, port = tmp_path_factory.mktemp("site"), free_port()
    with Centre() as centre, Deployment(brokers, f"t{uuid.uuid4().hex[:8]}.", folder) as deployment:
        flags = "--lanes", "sms", "--smpp-port", port, "--smpp-upstream", centre.address
        worker = deployment.start(*flags, "--partitions", 1, environment=environment)
        worker.http.headers["Authorization"] = f"Bearer {TOKEN}"
        teach(worker)
        yield SimpleNamespace(
            deployment=deployment, worker=worker, centre=centre, port=port, secrets=secrets,
            environment=environment,
        )  # fmt: skip
