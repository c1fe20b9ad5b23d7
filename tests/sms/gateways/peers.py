"""An SMS centre and a client on plain sockets. They share no code with the proxy."""

import contextlib
import socket
import struct
import threading

from siftstream.broker.ports import free_port

RESPONSE = NACK = 0x80000000
SUBMIT, DELIVER, UNBIND, BIND, ENQUIRE, MULTI, DATA = 0x04, 0x05, 0x06, 0x09, 0x15, 0x21, 0x103
PASSWORD = b"s3cr3t"


def pdu(command, sequence, body=b"", status=0):
    return struct.pack(">IIII", 16 + len(body), command, status, sequence) + body


def header(packet):
    """Its command, status and sequence number."""
    return struct.unpack_from(">III", packet, 4)


def tlv(tag, value):
    return struct.pack(">HH", tag, len(value)) + value


def bind(sequence=1, system_id=b"acme", password=PASSWORD):
    return pdu(BIND, sequence, b"%s\0%s\0\0\x34\0\0\0" % (system_id, password))


def message(
    sequence, content, command=SUBMIT, sender="447700900001", to="447700900002",
    coding=0, esm_class=0, tlvs=b"",
):  # fmt: skip
    """Text goes as Latin-1. For `MULTI`, `to` is a list."""
    if isinstance(content, str):
        content, coding = content.encode("latin-1"), 3
    body = b"\0\1\1%s\0" % sender.encode()
    if command == MULTI:
        body += bytes([len(to)]) + b"".join(b"\1\1\1%s\0" % each.encode() for each in to)
    else:
        body += b"\1\1%s\0" % to.encode()
    if command == DATA:
        return pdu(DATA, sequence, body + bytes([esm_class, 0, coding]) + tlv(0x424, content))
    options = bytes([esm_class, 0, 0, 0, 0, 0, 0, coding, 0, len(content)])
    return pdu(command, sequence, body + options + content + tlvs)


def part(sequence, text, number, total, reference=7, **options):
    content = bytes([5, 0, 3, reference, total, number]) + text.encode("latin-1")
    return message(sequence, content, coding=3, esm_class=0x40, **options)


def fields(submit):
    """The sender, recipient, whether a receipt is wanted, and the content of a `submit_sm`."""
    rest = submit[16:].split(b"\0", 1)[1]
    sender, rest = rest[2:].split(b"\0", 1)
    recipient, rest = rest[2:].split(b"\0", 1)
    rest = rest[3:].split(b"\0", 2)[2]
    return sender.decode(), recipient.decode(), bool(rest[0] & 1), rest[5 : 5 + rest[4]]


class Connection:
    def __init__(self, connected):
        self.socket, self._stream = connected, connected.makefile("rb")
        self._writing = threading.Lock()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def send(self, *packets):
        with self._writing:
            self.socket.sendall(b"".join(packets))

    def receive(self):
        """The next PDU, or None once the other side has closed."""
        start = self._stream.read(4)
        return start + self._stream.read(int.from_bytes(start) - 4) if start else None

    def ask(self, packet):
        """The status of the response."""
        self.send(packet)
        command, status, sequence = header(self.receive())
        assert (command, sequence) == (header(packet)[0] | RESPONSE, header(packet)[2])
        return status

    def close(self):
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()


def connect(port, tls=None):
    connected = socket.create_connection(("127.0.0.1", port), timeout=60)
    return Connection(tls.wrap_socket(connected, server_hostname="127.0.0.1") if tls else connected)


def bound(port, system_id=b"acme", tls=None):
    client = connect(port, tls)
    assert client.ask(bind(system_id=system_id)) == 0
    return client


class Centre:
    """It keeps all that it gets, takes every message, and sends the receipts that are wanted."""

    def __init__(self, tls=None):
        self.port, self.received, self.connections = free_port(), [], []
        self.address = f"127.0.0.1:{self.port}"
        # Clear it, and the centre stops before its next response.
        self.working = threading.Event()
        self.working.set()
        self._tls, self._listener = tls, socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.working.set()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for connection in self.connections:
            connection.close()

    def got(self, command):
        return [packet for packet in list(self.received) if header(packet)[0] == command]

    def contents(self, recipient):
        return [each[3] for each in map(fields, self.got(SUBMIT)) if each[1] == recipient]

    def _accept(self):
        with contextlib.suppress(OSError):
            while accepted := self._listener.accept()[0]:
                threading.Thread(target=self._serve, args=[accepted], daemon=True).start()

    def _serve(self, accepted):
        with contextlib.suppress(OSError), accepted:
            if self._tls:
                accepted = self._tls.wrap_socket(accepted, server_side=True)
            with Connection(accepted) as connection:
                self.connections.append(connection)
                while packet := connection.receive():
                    self.received.append(packet)
                    self.working.wait()
                    connection.send(*self._answers(packet))

    def _answers(self, packet):
        command, _, sequence = header(packet)
        number, response = len(self.received), command | RESPONSE
        if command in (1, 2, BIND):
            yield pdu(response, sequence, b"centre\0", 0 if PASSWORD in packet else 0x0E)
        elif command in (SUBMIT, DATA, MULTI):
            yield pdu(response, sequence, b"%d\0" % number + b"\0" * (command == MULTI))
            if command == SUBMIT and fields(packet)[2]:
                yield self._receipt(number, *fields(packet)[:2])
        elif command in (ENQUIRE, UNBIND):
            yield pdu(response, sequence)
        elif not command & RESPONSE:
            yield pdu(NACK, sequence, status=3)

    def _receipt(self, number, sender, recipient):
        text = b"id:%d sub:001 dlvrd:001 submit date:2701011200 done date:2701011200" % number
        tlvs = tlv(0x1E, b"%d\0" % number) + tlv(0x427, b"\2")
        text += b" stat:DELIVRD err:000 text:"
        return message(number, text, DELIVER, recipient, sender, esm_class=4, tlvs=tlvs)
