"""A network between a worker and its broker that resets connections, as a firewall may."""

import asyncio
import socket
import struct
import threading
from contextlib import suppress

from siftstream.broker.embedded import EmbeddedKafka
from siftstream.broker.ports import free_port, is_listening
from tests.support.deployment import eventually

# Closing with this sends a reset in place of the usual goodbye.
_NO_LINGER = struct.pack("ii", 1, 0)


class Relay:
    """Clients of `address` reach `kafka` through the relay; those of `kafka.address` do not."""

    def __init__(self, folder):
        direct, self._inner, self._outer, controller = (free_port() for _ in range(4))
        self.address = f"127.0.0.1:{self._outer}"
        others = f"CLIENT://127.0.0.1:{direct},CONTROLLER://127.0.0.1:{controller}"
        properties = {
            "listeners": f"{others},RELAYED://127.0.0.1:{self._inner}",
            "advertised.listeners": f"{others},RELAYED://{self.address}",
            "controller.quorum.voters": f"0@127.0.0.1:{controller}",
            "listener.security.protocol.map": (
                "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT,RELAYED:PLAINTEXT"
            ),
        }
        self.kafka = EmbeddedKafka(folder, port=direct, properties=properties)
        self._clients = []
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self.kafka.__enter__()
        self._thread.start()
        eventually(lambda: is_listening(self._outer) and is_listening(self._inner))
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
        self.kafka.__exit__()

    def reset(self, chosen):
        """Reset each open connection for which `chosen()` is true; returns how many that was."""

        async def reset():
            doomed = [client for client in self._clients if not client.is_closing() and chosen()]
            for client in doomed:
                connection = client.get_extra_info("socket")
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
                client.transport.abort()
            return len(doomed)

        return asyncio.run_coroutine_threadsafe(reset(), self._loop).result()

    def _run(self):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self):
        async with await asyncio.start_server(self._relay, "127.0.0.1", self._outer):
            await self._closing.wait()

    async def _relay(self, requests, client):
        answers, broker = await asyncio.open_connection("127.0.0.1", self._inner)
        self._clients.append(client)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(_copy(requests, broker), _copy(answers, client))
        self._clients.remove(client)


async def _copy(source, target):
    with suppress(OSError):
        while content := await source.read(1 << 16):
            target.write(content)
    target.close()
