"""The proxy on real sockets, with a filter whose verdicts are known."""

import asyncio
import datetime
import ipaddress
import socket
import ssl
import threading
from contextlib import contextmanager

import pytest
import uvloop
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from siftstream.broker.ports import free_port, is_listening
from siftstream.errors import UserError
from siftstream.sms.gateways.smpp import link, metrics
from siftstream.sms.gateways.smpp.proxy import Proxy
from siftstream.sms.gateways.smpp.settings import SmppSettings
from tests.sms.gateways import peers
from tests.sms.gateways.peers import (
    DATA,
    DELIVER,
    ENQUIRE,
    MULTI,
    NACK,
    RESPONSE,
    SUBMIT,
    Centre,
    bind,
    bound,
    connect,
    header,
    message,
    pdu,
    tlv,
)
from tests.sms.gateways.prize_filter import BLOCKED_NUMBER, PrizeFilter
from tests.support.deployment import eventually


class Running:
    def __init__(self, upstream, **settings):
        self.port, self.filter = free_port(), PrizeFilter()
        self.stopping, self._listening = threading.Event(), threading.Event()
        settings = SmppSettings(self.port, upstream, **settings)
        self._proxy = Proxy(settings, self.filter.screen, lambda: asyncio.sleep(0))
        self._thread = threading.Thread(target=lambda: uvloop.run(self._serve()), daemon=True)

    def __enter__(self):
        self._thread.start()
        assert self._listening.wait(60)
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._thread.join(60)
        assert not self._thread.is_alive()

    async def _serve(self):
        async with self._proxy.serving():
            self._listening.set()
            await asyncio.to_thread(self.stopping.wait)


@pytest.fixture
def centre():
    with Centre() as centre:
        yield centre


@pytest.fixture
def proxy(centre):
    with Running(centre.address) as proxy:
        yield proxy


@contextmanager
def rises(counter):
    before = counter._value.get()
    yield
    eventually(lambda: counter._value.get() == before + 1)


def test_what_is_not_blocked_passes_byte_for_byte_however_it_is_cut(centre, proxy):
    sent = [
        bind(0x7FFFFFFF),
        message(9, "hello", tlvs=tlv(0x1400, b"\0\xff")),
        message(9, "hello", DATA),
        message(3, b"prize", coding=4),
        pdu(0x10200, 4, b"unknown"),
        pdu(ENQUIRE, 5),
    ]
    with connect(proxy.port) as client:
        for byte in b"".join(sent):
            client.send(bytes([byte]))
        assert [header(client.receive())[2] for _ in sent] == [0x7FFFFFFF, 9, 9, 3, 4, 5]
        assert centre.received == sent
        centre.connections[0].send(receipt := message(1, "prize", DELIVER, esm_class=4))
        assert client.receive() == receipt
    assert [record["customer"] for record in proxy.filter.records] == ["acme"] * 3


@pytest.mark.parametrize("options", [{}, {"command": DATA}, {"command": MULTI, "to": ["1", "2"]}])
def test_spam_is_refused(centre, proxy, options):
    with bound(proxy.port) as client:
        assert client.ask(message(2, "a prize", **options)) == 0x45
        assert client.ask(genuine := message(3, "hello", **options)) == 0
    assert centre.received[1:] == [genuine]


def test_a_blocked_recipient_is_cut_from_a_submit_multi(centre, proxy):
    with bound(proxy.port) as client:
        client.send(message(2, "hello", MULTI, to=["1", BLOCKED_NUMBER, "3"]))
        failure = b"\1\1\1%s\0\0\0\0\x45" % BLOCKED_NUMBER.encode()
        assert client.receive() == pdu(MULTI | RESPONSE, 2, b"2\0" + failure)
    assert centre.got(MULTI) == [message(2, "hello", MULTI, to=["1", "3"])]


@pytest.mark.parametrize(("acknowledge", "status"), [(False, 0x65), (True, 0)])
def test_mobile_originated_spam_is_answered_for_the_client(centre, acknowledge, status):
    with (
        Running(centre.address, smpp_ack_blocked_mo=acknowledge) as proxy,
        bound(proxy.port) as client,
    ):
        centre.connections[0].send(message(5, "prize", DELIVER), good := message(6, "hi", DELIVER))
        assert client.receive() == good
        answer = pdu(DELIVER | RESPONSE, 5, b"\0", status)
        assert eventually(lambda: centre.got(DELIVER | RESPONSE)) == [answer]


def test_a_text_cannot_be_swapped_behind_the_filter(centre, proxy):
    replace = 0x07
    with bound(proxy.port) as client:
        status = client.ask(pdu(replace, 2, b"1\0\0\0Acme\0\0\0\0\0\x05prize"))
    assert (status, centre.got(replace)) == (0x13, [])


def test_nothing_is_judged_or_sent_before_a_bind_succeeds(centre, proxy):
    with connect(proxy.port) as client:
        client.send(bind(password=b"wrong"), message(2, "hello"), bind(3), message(4, "prize"))
        statuses = sorted(header(client.receive())[:0:-1] for _ in range(4))
    assert statuses == [(1, 0x0E), (2, 0x04), (3, 0), (4, 0x45)]
    assert ([record["text"] for record in proxy.filter.records], centre.got(SUBMIT)) == (
        ["prize"],
        [],
    )


def test_a_failed_second_bind_does_not_change_the_customer(proxy):
    with bound(proxy.port) as client:
        client.send(pdu(peers.BIND | RESPONSE, 2))
        assert client.ask(bind(2, b"other", b"wrong")) == 0x0E
        assert client.ask(message(3, "hello")) == 0
    assert proxy.filter.records[0]["customer"] == "acme"


def test_a_long_message_is_joined_across_binds(proxy):
    with bound(proxy.port) as first, bound(proxy.port) as second:
        assert first.ask(peers.part(2, "ze", 2, 2)) == 0
        assert second.ask(peers.part(2, "pri", 1, 2)) == 0x45


def test_a_message_past_the_limits_is_refused(proxy):
    with bound(proxy.port) as client:
        assert client.ask(peers.part(3, "x" * 249, 1, 255, 9)) == 0
        assert (
            client.ask(message(4, b"", MULTI, to=["1"] * 99, tlvs=tlv(0x424, b"x" * 60_000))) == 1
        )


def test_messages_flow_when_the_filter_fails(proxy):
    proxy.filter.broken = True
    with bound(proxy.port) as client, rises(metrics.UNJUDGED):
        assert client.ask(message(2, "prize")) == 0


@pytest.mark.parametrize(
    "bad",
    [b"\0\0\0\4" + bytes(12), b"\x7f\0\0\0" + bytes(99_999), pdu(SUBMIT, 0, b"\0\1")],
    ids=len,
)
def test_a_bad_pdu_ends_only_its_own_connection(proxy, bad):
    with bound(proxy.port) as other, bound(proxy.port) as client:
        client.send(message(2, "hello"), bad)
        answers = set(map(header, iter(client.receive, None)))
        assert answers == {(SUBMIT | RESPONSE, 0, 2), (NACK, 2, 0)}
        assert other.ask(message(2, "hello")) == 0


def test_a_lost_centre_closes_the_client_and_acknowledges_nothing(centre, proxy):
    with bound(proxy.port) as client, rises(metrics.FAILURES.labels(metrics.CENTRE_LOST)):
        centre.working.clear()
        client.send(message(2, "hello"))
        eventually(lambda: centre.got(SUBMIT))
        centre.connections[0].close()
        assert client.receive() is None


def test_an_unreachable_centre_closes_the_client():
    with Running(f"127.0.0.1:{free_port()}") as proxy, connect(proxy.port) as client:
        client.send(bind())
        assert client.receive() is None


def test_a_client_that_never_binds_is_closed(proxy, monkeypatch):
    monkeypatch.setattr(link, "BIND_SECONDS", 0.1)
    with connect(proxy.port) as client:
        assert client.receive() is None


def test_a_client_that_has_sent_its_last_byte_still_gets_its_responses(proxy):
    with connect(proxy.port) as client:
        client.send(bind(), *(message(n, "prize") for n in range(2, 2000)), message(2000, "hello"))
        client.socket.shutdown(socket.SHUT_WR)
        statuses = [header(each)[1] for each in iter(client.receive, None)]
    assert statuses == [0, *[0x45] * 1998, 0]


def test_stopping_waits_for_the_responses_under_way(centre, proxy):
    with bound(proxy.port) as client:
        centre.working.clear()
        client.send(message(2, "hello"))
        eventually(lambda: centre.got(SUBMIT))
        proxy.stopping.set()
        eventually(lambda: not is_listening(proxy.port))
        assert client.ask(message(3, "late")) == 0x58
        centre.working.set()
        assert [header(each)[1:] for each in iter(client.receive, None)] == [(0, 2)]


def test_a_slow_centre_holds_the_client_back_and_loses_nothing(centre, proxy):
    large, sent = pdu(0x10200, 2, bytes(65_000)), 0
    with bound(proxy.port) as client:
        centre.working.clear()
        client.socket.settimeout(0.5)
        with pytest.raises(TimeoutError):
            while sent < 200e6:
                sent += client.socket.send(large[sent % len(large) :])
        client.socket.settimeout(60)
        centre.working.set()
        client.send(large[sent % len(large) :])
        count = sent // len(large) + 1
        assert [header(client.receive())[0] for _ in range(count)] == [NACK] * count
    assert centre.received[1:] == [large] * count


def certificate(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    start, end = datetime.datetime(2020, 1, 1), datetime.datetime(2120, 1, 1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, start, end)
    signed, pem = builder.add_extension(loopback, False).sign(key, hashes.SHA256()), serialization
    private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    path.write_bytes(private + signed.public_bytes(pem.Encoding.PEM))
    return path


def test_tls_on_both_sides(tmp_path):
    ours, theirs = certificate(tmp_path / "proxy.pem"), certificate(tmp_path / "centre.pem")
    serving = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    serving.load_cert_chain(theirs)
    with Centre(serving) as centre:
        with (
            Running(centre.address, smpp_cert=ours, smpp_upstream_ca=theirs) as proxy,
            bound(proxy.port, tls=ssl.create_default_context(cafile=ours)) as client,
        ):
            assert [client.ask(message(2, text)) for text in ("prize", "hello")] == [0x45, 0]
            centre.connections[0].close()
            assert client.receive() is None
        with (
            Running(centre.address, smpp_upstream_tls=True) as proxy,
            connect(proxy.port) as client,
        ):
            client.send(bind())
            assert client.receive() is None
        assert len(centre.got(peers.BIND)) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"smpp_port": 2775}, "needs both"),
        ({"smpp_port": 2775, "smpp_upstream": "centre.example"}, "HOST:PORT"),
        ({"smpp_port": 2775, "smpp_upstream": "[::1]:2775"}, "own port"),
        ({"smpp_key": "key.pem"}, "needs --smpp-cert"),
    ],
)
def test_wrong_settings_name_the_cause(settings, cause):
    with pytest.raises(UserError, match=cause):
        SmppSettings(**settings)
