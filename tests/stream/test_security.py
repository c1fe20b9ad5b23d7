"""TLS and SASL, against a broker that demands them."""

import subprocess

import pytest

from siftstream.broker.embedded import EmbeddedKafka
from siftstream.broker.ports import free_port
from tests.support.deployment import Deployment, json_lines, siftstream

PASSWORD = "correct-horse"
PLAIN_USERS = (
    f'org.apache.kafka.common.security.plain.PlainLoginModule required user_ana="{PASSWORD}";'
)
SCRAM_USERS = "org.apache.kafka.common.security.scram.ScramLoginModule required;"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """Yields the broker's plaintext address, its SASL_SSL address and its certificate."""
    folder = tmp_path_factory.mktemp("secured")
    subprocess.run(
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=kafka"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
        " && cat key.pem ca.pem > store.pem",
        shell=True, cwd=folder, check=True, capture_output=True,
    )  # fmt: skip
    plain, secure, controller = free_port(), free_port(), free_port()
    listeners = {"CLIENT": plain, "SECURE": secure, "CONTROLLER": controller}
    properties = {
        "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in listeners.items()),
        "controller.quorum.voters": f"0@127.0.0.1:{controller}",
        "listener.security.protocol.map": "CLIENT:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "store.pem",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.secure.plain.sasl.jaas.config": PLAIN_USERS,
        "listener.name.secure.scram-sha-256.sasl.jaas.config": SCRAM_USERS,
        "listener.name.secure.scram-sha-512.sasl.jaas.config": SCRAM_USERS,
    }
    users = [f"--add-scram=SCRAM-SHA-{bits}=[name=ana,password={PASSWORD}]" for bits in (256, 512)]
    with EmbeddedKafka(folder, port=plain, properties=properties, format_arguments=users) as kafka:
        yield kafka.address, f"127.0.0.1:{secure}", folder / "ca.pem"


def login(mechanism, password=PASSWORD):
    return ["--kafka-sasl", mechanism, "--kafka-username", "ana", "--kafka-password", password]


def test_a_worker_and_the_commands_work_with_each_mechanism(secured, tmp_path, start_tally):
    plain, secure, certificate = secured
    tls = ["--brokers", secure, "--kafka-ca", certificate]
    with Deployment(plain, "", tmp_path) as site:
        worker = start_tally(site, *tls, *login("SCRAM-SHA-512"), "--verbose")
        site.send("tally.in", [{"n": 1}])
        for mechanism in ("PLAIN", "scram-sha-256"):
            shown = siftstream("tail", "tally.totals", "--limit", 1, *tls, *login(mechanism))
            assert json_lines(shown.stdout)[0]["total"] == 1
        assert secure in worker.log()
        assert PASSWORD not in worker.log()


def test_failures_name_their_cause_and_never_fall_back(secured):
    plain, secure, certificate = secured
    trusting, by_name = ["--kafka-ca", certificate], secure.replace("127.0.0.1", "localhost")
    for flags, cause in [
        ([secure, *trusting, *login("PLAIN", "wrong")], "Authentication"),
        ([secure, "--kafka-tls", *login("PLAIN")], "certificate verify failed"),
        ([by_name, *trusting, *login("PLAIN")], "mismatch"),
        ([plain, *trusting], "cannot reach Kafka"),
    ]:
        result = siftstream("replay", "--brokers", *flags, check=False)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
        assert cause in result.stderr
