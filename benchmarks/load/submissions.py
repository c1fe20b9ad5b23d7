"""`POST /v1/sms` from many clients, each with one message a request."""

import asyncio
import re
import time

import numpy as np
import psutil
import uvloop

from benchmarks.report import kafka, table
from benchmarks.stream.messages import message

CLIENTS, REQUESTS = 200, 50_000
_HEAD = b"POST /v1/sms HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


def report(texts):
    with kafka() as deployment, deployment() as site:
        worker = site.start()
        measure(worker, texts, range(REQUESTS // 10))
        row = measure(worker, texts, range(REQUESTS, 2 * REQUESTS))
    table(f"{CLIENTS} clients submit one message a request", [row])


def measure(worker, texts, numbers):
    bodies, waits = (message(texts, number) for number in numbers), []

    # A full HTTP client would take more of the machine than the worker does.
    async def client():
        answers, requests = await asyncio.open_connection("127.0.0.1", worker.port)
        for body in bodies:
            sent = time.perf_counter()
            requests.write(_HEAD % len(body) + body)
            head = await answers.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await answers.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            waits.append(time.perf_counter() - sent)
        requests.close()

    async def clients():
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    process = psutil.Process(worker.process.pid)
    started, busy = time.perf_counter(), sum(process.cpu_times()[:2])
    uvloop.run(clients())
    return {
        "requests/s": len(waits) / (time.perf_counter() - started),
        "p99 ms": 1000 * float(np.quantile(waits, 0.99)),
        "worker's processor µs a request": 1e6 * (sum(process.cpu_times()[:2]) - busy) / len(waits),
    }
