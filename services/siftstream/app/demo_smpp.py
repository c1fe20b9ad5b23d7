"""The demo's SMPP client, and the SMS centre that it reaches through the proxy."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress

from siftstream.sms import demo
from siftstream.sms.gateways.smpp import pdu as smpp
from siftstream.sms.records import parse_message

_A_SECOND = 10
# No service type, an address of unknown type to another, and UCS-2 with all else at its default.
_SUBMIT_SM = b"\0\0\0%s\0\0\0%s\0" + bytes(7) + b"\x08\0%c%s"


async def send_through(
    proxy_port: int, centre_port: int, seed: int, report: Callable[[bool], None]
) -> None:
    """`report` is told of each message whether the centre took it."""
    async with await asyncio.start_server(_take_everything, "127.0.0.1", centre_port):
        # If the worker is gone, the demo's other tasks say so.
        with suppress(EOFError, ConnectionError):
            await _submit(proxy_port, seed, report)


async def _submit(proxy_port: int, seed: int, report: Callable[[bool], None]) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", proxy_port)
    writer.write(smpp.build(smpp.BIND_TRANSMITTER, 0, 1, b"demo\0demo\0\0\x34\0\0\0"))
    await _read(reader)
    values = (value for second in demo.traffic(seed + 1) for _, _, value in second)
    short = (m for m in map(parse_message, values) if "sender" in m and "part" not in m)
    for sequence, message in zip(itertools.count(2), short):
        text = message["text"].encode("utf-16-be")
        ends = message["sender"].encode(), message["recipient"].encode()
        body = _SUBMIT_SM % (*ends, len(text), text)
        writer.write(smpp.build(smpp.SUBMIT_SM, 0, sequence, body))
        report(smpp.status_of(await _read(reader)) == smpp.ESME_ROK)
        await asyncio.sleep(1 / _A_SECOND)


async def _take_everything(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            _, command, _, sequence = smpp.HEADER.unpack_from(await _read(reader))
            writer.write(smpp.build(command | smpp.RESPONSE, 0, sequence, b"%d\0" % sequence))
    except (EOFError, ConnectionError, asyncio.CancelledError):
        writer.close()


async def _read(reader: asyncio.StreamReader) -> bytes:
    length = await reader.readexactly(4)
    return length + await reader.readexactly(int.from_bytes(length) - 4)
