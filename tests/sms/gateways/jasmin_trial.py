"""Run by `make jasmin`, and not by `make test`."""

import pytest

from tests.sms.gateways.jasmin import jasmin
from tests.sms.gateways.peers import DELIVER, message
from tests.sms.gateways.programs import TRAFFIC, check_outcome, receipt_collector, recipe
from tests.sms.live.samples import HAM, SPAM, VERDICTS
from tests.support.deployment import eventually


@pytest.fixture(scope="module")
def gateway(site, tmp_path_factory):
    settings = recipe("[deliversm-thrower]", site.worker)
    with jasmin(tmp_path_factory.mktemp("jasmin"), settings) as gateway:
        gateway.route_to(site.port, "jasmin")
        yield gateway


def test_jasmin_sends_through_the_proxy_and_gets_its_receipts(site, gateway):
    with receipt_collector() as (url, receipts):
        statuses = {"ham": "DELIVRD", "spam": "ESME_RSUBMITFAIL"}
        expected = {
            (gateway.send(recipient, text, url), statuses[label])
            for recipient, (text, _, label) in TRAFFIC.items()
        }
        eventually(lambda: expected <= {(each["id"], each["message_status"]) for each in receipts})
    check_outcome(site.centre, site.deployment, "jasmin")


def test_the_manuals_webhook_gets_what_the_proxy_lets_in(site, gateway):
    url = recipe("http://127.0.0.1:6066/v1/sms?token", site.worker)
    gateway.add("httpccm", cid="siftstream", url=url, method="POST")
    gateway.add("morouter", type="DefaultRoute", connector="http(siftstream)")
    # Application ports and concatenation, in one header.
    parts = [
        message(n, b"\x0b\5\4\0\0\0\0\0\3\7\2%c%s" % (n, text), DELIVER, esm_class=0x40)
        for n, text in ((1, b"See you "), (2, b"at lunch"))
    ]
    site.centre.connections[-1].send(message(3, SPAM, DELIVER), message(4, HAM, DELIVER), *parts)
    rows = site.deployment.read_json(*VERDICTS, at_least=3)
    assert sorted((row["text"], row["gateway"]) for row in rows) == [
        (text, "jasmin") for text in sorted(["See you ", "at lunch", HAM])
    ]
