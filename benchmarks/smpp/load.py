"""A client and a centre that cost as little as they can, since they share the processors."""

import asyncio
import itertools
import multiprocessing
import random
import struct
import time
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import uvloop
from smpplib import gsm

from siftstream.broker.ports import free_port, is_listening
from tests.sms.gateways.peers import RESPONSE, bind, message
from tests.support.deployment import eventually

BINDS, SECONDS = 8, 10
_HEADER = struct.Struct(">IIII")
_SUBMIT_FAILED = 0x45


def submits(texts, count=200_000):
    """Messages as lists of PDUs, between 5,000 senders and a million recipients."""
    chance, encoded = random.Random(0), [gsm.make_parts(text) for text in texts]
    return [
        [message(0, part, coding=coding, esm_class=esm_class, **ends) for part in parts]
        for parts, coding, esm_class in itertools.islice(itertools.cycle(encoded), count)
        for ends in [_ends(chance)]
    ]


def _ends(chance):
    return {"sender": f"4474{chance.randrange(5000):08}", "to": f"4479{chance.randrange(10**6):08}"}


class _Peer(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self._rest = transport, b""

    def data_received(self, data):
        data, start, headers = self._rest + data, 0, []
        while start + 16 <= len(data):
            found = _HEADER.unpack_from(data, start)
            if start + found[0] > len(data):
                break
            headers.append(found)
            start += found[0]
        self._rest = data[start:]
        self.handle(headers)


class _Centre(_Peer):
    def handle(self, headers):
        self.transport.write(
            b"".join(
                _HEADER.pack(18, command | RESPONSE, 0, sequence) + b"1\0"
                if command < 0x15
                else _HEADER.pack(16, command | RESPONSE, 0, sequence)
                for _, command, _, sequence in headers
            )
        )


async def _serve(port):
    server = await asyncio.get_running_loop().create_server(_Centre, "127.0.0.1", port)
    await server.serve_forever()


def _run_centre(port):
    uvloop.run(_serve(port))


@contextmanager
def centre():
    port = free_port()
    process = multiprocessing.get_context("spawn").Process(target=_run_centre, args=[port])
    process.start()
    try:
        eventually(lambda: is_listening(port))
        yield port
    finally:
        process.kill()


@dataclass
class Result:
    count: int = 0
    refused: int = 0
    seconds: float = 0


class _Client(_Peer):
    def __init__(self, pdus, result, delays):
        self._pdus, self._result, self._delays = pdus, result, delays
        self._numbers, self.sent, self.refills = itertools.count(2), {}, False
        self.bound = asyncio.get_running_loop().create_future()

    def submit(self, count):
        now, numbers = time.perf_counter(), list(itertools.islice(self._numbers, count))
        self.sent |= dict.fromkeys(numbers, now)
        pairs = zip(numbers, self._pdus, strict=False)
        self.transport.write(b"".join(pdu[:12] + n.to_bytes(4) + pdu[16:] for n, pdu in pairs))

    def handle(self, headers):
        if not self.bound.done():
            self.bound.set_result(headers.pop(0)[2])
        now, answers = time.perf_counter(), [each for each in headers if each[1] & RESPONSE]
        for _, _, status, sequence in answers:
            assert status in (0, _SUBMIT_FAILED), status
            self._result.refused += status == _SUBMIT_FAILED
            self._delays.append(now - self.sent.pop(sequence))
        self._result.count += len(answers)
        if self.refills:
            self.submit(len(answers))


async def _drive(port, messages, send):
    result, seconds, clients = Result(), [], []
    for number in range(BINDS):
        pdus = itertools.cycle(itertools.chain.from_iterable(messages[number::BINDS]))
        clients.append(_Client(pdus, result, seconds))
        await asyncio.get_running_loop().create_connection(lambda: clients[-1], "127.0.0.1", port)
        clients[-1].transport.write(bind())
        assert await clients[-1].bound == 0
    started = time.perf_counter()
    await send(clients)
    async with asyncio.timeout(120):
        while any(client.sent for client in clients):
            await asyncio.sleep(0.001)
    result.seconds = time.perf_counter() - started
    for client in clients:
        client.transport.close()
    return result, seconds


def saturate(port, messages, window):
    async def send(clients):
        for client in clients:
            client.refills = True
            client.submit(window)
        await asyncio.sleep(SECONDS)
        for client in clients:
            client.refills = False

    return uvloop.run(_drive(port, messages, send))[0]


def delays(port, messages, rate):
    """The median and p99 in ms. Submits go by the clock, whether or not responses have come."""

    async def send(clients):
        started = time.perf_counter()
        for number in range(rate * SECONDS):
            while time.perf_counter() < started + number / rate:
                await asyncio.sleep(0.001)
            clients[number % BINDS].submit(1)

    seconds = uvloop.run(_drive(port, messages, send))[1]
    return (1000 * np.quantile(seconds, [0.5, 0.99])).tolist()
